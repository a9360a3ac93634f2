"""Which model to use, if any, and why."""

from dataclasses import dataclass

from riskcore.models.registry import BASELINE, MODELS
from riskcore.notices import Notice
from riskcore.validation.estimates import Estimate
from riskcore.validation.performance import Performance, Scored

_TOLERATED_LOSS = 0.01  # of AUC


@dataclass(frozen=True)
class Verdict:
    recommended: str | None
    notices: tuple[Notice, ...]


def reach_verdict(performance: Performance) -> Verdict:
    if performance.problem:
        return Verdict(None, (Notice("not_estimable", values={"problem": performance.problem}),))
    models = performance.models
    simplest_first = sorted(models, key=lambda name: MODELS[name].complexity)
    useful = [name for name in simplest_first if _is_useful(performance, name)]
    if not useful:
        code = (
            "none_decides"
            if any(scored.auc.low > 0.5 for scored in models.values())
            else "none_ranks"
        )
        return Verdict(None, (Notice(code, values={"threshold": performance.threshold}),))
    name, code, rivals = _choose(performance, useful)
    notice = Notice(
        code, values={"model": name, "auc": models[name].auc.text(2), "rivals": tuple(rivals)}
    )
    return Verdict(name, (notice, *_calibration_warning(models[name])))


def _is_useful(performance: Performance, name: str) -> bool:
    scored = performance.models[name]
    return scored.auc.low > 0.5 and scored.net_benefit.value > max(performance.flag_all, 0) + 1e-12


def _choose(performance: Performance, useful: list[str]) -> tuple[str, str, list[str]]:
    """Picks a model, with a code for the reason and the rivals that the reason names."""

    def beats(first: str, second: str) -> bool:
        difference = performance.difference(first, second)
        return difference.auc.low > 0 and difference.net_benefit.value >= 0

    def does_as_well(simpler: str, other: str) -> bool:
        return performance.difference(simpler, other).auc.low > -_TOLERATED_LOSS

    if len(useful) == 1:
        return useful[0], "use_alone", []
    for index, name in enumerate(useful[:-1]):
        rivals = useful[index + 1 :]
        if any(beats(simpler, name) for simpler in useful[:index]):
            continue
        if all(beats(name, rival) for rival in rivals):
            return name, "use_better_and_simpler", rivals
        if all(does_as_well(name, rival) for rival in rivals):
            return name, "use_simpler", rivals
    default = BASELINE if BASELINE in useful else useful[0]
    if winners := [name for name in useful if name != default and beats(name, default)]:
        best = max(winners, key=lambda name: performance.models[name].auc.value)
        return best, "use_better", [default]
    return default, "use_for_want_of_evidence", []


def _calibration_warning(scored: Scored) -> list[Notice]:
    def off(estimate: Estimate) -> int:
        """−1 or 1 if a ratio is clearly a fifth off, or a half however uncertain; else 0."""
        if estimate.value < 2 / 3 or (estimate.value < 0.8 and estimate.high < 1):
            return -1
        return int(estimate.value > 1.5 or (estimate.value > 1.25 and estimate.low > 1))

    faults = []
    for estimate, codes in (
        (scored.oe_ratio, {1: "risks_low", -1: "risks_high"}),
        (scored.calibration_slope, {1: "risks_timid", -1: "risks_extreme"}),
    ):
        if side := off(estimate):
            faults.append(Notice(codes[side], values={"value": estimate.value}))
    return faults


def judge_chosen(performance: Performance, name: str, approved: bool = True) -> Verdict:
    """Says whether the model that was chosen still holds on new patients. Unapproved, it decides nothing."""
    if performance.problem:
        return reach_verdict(performance)
    scored = performance.models[name]
    useful = _is_useful(performance, name)
    code = (
        ("holds" if approved else "ranks")
        if useful
        else "no_better_decisions"
        if scored.auc.low > 0.5
        else "no_better_than_chance"
    )
    notice = Notice(code, values={"model": name, "auc": scored.auc.text(2)})
    return Verdict(name if useful else None, (notice, *_calibration_warning(scored)))
