"""Which model to use, if any, in plain words."""

from dataclasses import dataclass

from riskcore.validation.estimates import Estimate
from riskcore.validation.performance import Performance, Scored

MODELS = {"tops": "ToPs", "modular": "Risk table", "regression": "Regression"}
IN_A_SENTENCE = {"tops": "ToPs", "modular": "the risk table", "regression": "plain regression"}
_SIMPLEST_FIRST = ("modular", "regression", "tops")
_TOLERATED_LOSS = 0.01  # of AUC


@dataclass(frozen=True)
class Verdict:
    recommended: str | None
    text: str


def reach_verdict(performance: Performance) -> Verdict:
    if performance.problem:
        return Verdict(None, f"The models' performance is not estimable: {performance.problem}.")
    models = performance.models
    useful = [name for name in _SIMPLEST_FIRST if _is_useful(performance, name)]
    if not useful:
        if any(scored.auc.low > 0.5 for scored in models.values()):
            why = (
                f"at a threshold of {100 * performance.threshold:g}%, none gives better decisions "
                "than flagging everybody or nobody"
            )
        else:
            why = "none ranks patients clearly better than chance"
        return Verdict(None, f"No model is useful here: {why}.")
    name, why = _choose(performance, useful)
    text = f"Use {IN_A_SENTENCE[name]}, with an AUC of {models[name].auc.text(2)}: {why}."
    return Verdict(name, " ".join([text, *_calibration_warning(models[name])]))


def _is_useful(performance: Performance, name: str) -> bool:
    scored = performance.models[name]
    return scored.auc.low > 0.5 and scored.net_benefit.value > max(performance.flag_all, 0) + 1e-12


def _choose(performance: Performance, useful: list[str]) -> tuple[str, str]:
    def beats(first: str, second: str) -> bool:
        difference = performance.difference(first, second)
        return difference.auc.low > 0 and difference.net_benefit.value >= 0

    def does_as_well(simpler: str, other: str) -> bool:
        return performance.difference(simpler, other).auc.low > -_TOLERATED_LOSS

    def listed(names: list[str]) -> str:
        return " and ".join(IN_A_SENTENCE[name] for name in names)

    if len(useful) == 1:
        return useful[
            0
        ], "it alone beats chance and gives better decisions than flagging everybody or nobody"
    for index, name in enumerate(useful[:-1]):
        rivals = useful[index + 1 :]
        if any(beats(simpler, name) for simpler in useful[:index]):
            continue
        if all(beats(name, rival) for rival in rivals):
            return name, f"it beats {listed(rivals)}, and is simpler"
        if all(does_as_well(name, rival) for rival in rivals):
            return name, f"it does as well as {listed(rivals)}, and is simpler"
    default = "regression" if "regression" in useful else useful[0]
    if winners := [name for name in useful if name != default and beats(name, default)]:
        best = max(winners, key=lambda name: performance.models[name].auc.value)
        return best, f"it beats {listed([default])}"
    return default, "these data cannot tell whether another model is better"


def _calibration_warning(scored: Scored) -> list[str]:
    def off(estimate: Estimate) -> int:
        """Clearly by a fifth or more, or by a half however uncertain."""
        if estimate.value < 2 / 3 or (estimate.value < 0.8 and estimate.high < 1):
            return -1
        return int(estimate.value > 1.5 or (estimate.value > 1.25 and estimate.low > 1))

    faults = []
    if side := off(scored.oe_ratio):
        faults.append(
            f"too {'low' if side > 0 else 'high'} on average (O/E {scored.oe_ratio.value:.2f})"
        )
    if side := off(scored.calibration_slope):
        faults.append(
            f"too {'timid' if side > 0 else 'extreme'} (slope {scored.calibration_slope.value:.2f})"
        )
    return [f"It is poorly calibrated: its risks are {' and '.join(faults)}."] if faults else []


def judge_chosen(performance: Performance, name: str) -> Verdict:
    """On new patients the question is whether the model that was chosen still holds."""
    if performance.problem:
        return reach_verdict(performance)
    scored = performance.models[name]
    if _is_useful(performance, name):
        finding = "is useful"
    elif scored.auc.low > 0.5:
        finding = "gives no better decisions than flagging everybody or nobody"
    else:
        finding = "is not useful: it does not rank patients clearly better than chance"
    text = (
        f"On these patients {IN_A_SENTENCE[name]} {finding}, with an AUC of {scored.auc.text(2)}."
    )
    return Verdict(
        name if finding == "is useful" else None, " ".join([text, *_calibration_warning(scored)])
    )
