"""Which model to use, if any, and why."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from riskcore.models.registry import BASELINE, MODELS, RECALIBRATED
from riskcore.notices import Notice
from riskcore.validation.existing_score import ScoreComparison
from riskcore.validation.performance import Performance, Scored
from riskcore.validation.subgroups import Breakdown
from riskcore.validation.transportability import Transportability, clearly_off, fails_later

_TOLERATED_LOSS = 0.01  # of AUC


@dataclass(frozen=True)
class Verdict:
    """The recommended model, if there is one, and the notices that say why."""

    recommended: str | None
    notices: tuple[Notice, ...]
    fallback: str | None = None  # decides, where nothing that can is recommended

    @property
    def deciding(self) -> str:
        """The model whose risk makes the decision."""
        return self.fallback or self.recommended or BASELINE


def reach_verdict(
    performance: Performance,
    existing: Sequence[ScoreComparison] = (),
    later: Performance | None = None,
    sites: Breakdown | None = None,
) -> Verdict:
    """Chooses among the fitted models, and then asks whether that is worth leaving an existing one for."""
    theirs = {each.key for each in existing}
    ours = {name: scored for name, scored in performance.models.items() if name not in theirs}
    performance = replace(performance, models=ours)
    useful = [name for name in ours if _is_useful(performance, name)]
    own = _among_ours(performance)
    sound = _sound(useful, Transportability(performance, later, sites))
    if own.recommended and own.recommended not in sound:
        own = _in_place_of(own.recommended, performance, sound)
    return _against_existing(own, performance, sound, existing)


def _sound(useful: list[str], elsewhere: Transportability) -> list[str]:
    """Drops the models that fail on the later patients, or do worse elsewhere than a simpler one."""
    sound: list[str] = []
    for name in sorted(useful, key=lambda name: MODELS[name].complexity):
        fails = fails_later(elsewhere.later, name)
        if not fails and not any(elsewhere.does_worse(name, simpler) for simpler in sound):
            sound.append(name)
    return sound


def _in_place_of(first: str, performance: Performance, sound: list[str]) -> Verdict:
    """The verdict where the `first` choice of cross-validation does not hold elsewhere."""
    if not sound:
        return Verdict(None, (Notice("none_holds_later"),), first)
    name = _choose(performance, sound)[0]
    scored = performance.models[name]
    values = {"model": name, "auc": scored.auc.text(2), "rivals": first}
    use = Notice("use_holds_elsewhere", values={**values})
    return Verdict(name, (use, *_calibration_warning(scored)))


def _against_existing(
    own: Verdict, performance: Performance, useful: list[str], existing: Sequence[ScoreComparison]
) -> Verdict:
    found = [(each, _finding_on(each, own.recommended, useful)) for each in existing]
    if kept := _best_kept(found):
        return _keeping(own, *kept)
    beaten = [each for each, code in found if code == "beaten"]
    winners = [name for name in useful if all(_beats(name, each) for each in beaten)]
    if winners and own.recommended not in winners:
        best = max(winners, key=lambda name: performance.models[name].auc.value)
        scored = performance.models[best]
        use = Notice("use_over_existing", values={"model": best, "auc": scored.auc.text(2)})
        own = Verdict(best, (use, *_calibration_warning(scored)))
    said = (_about(each, f"existing_{code}", own.recommended) for each, code in found)
    return replace(own, notices=(*own.notices, *said))


def _best_kept(found: list[tuple[ScoreComparison, str]]) -> tuple[ScoreComparison, str] | None:
    kept = (pair for pair in found if pair[1].startswith("keep"))
    return max(kept, key=lambda pair: pair[0].auc.value, default=None)


def _best_form(existing: ScoreComparison) -> str:
    """Whether it gives the better decisions as it stands, or recalibrated."""
    assert existing.performance is not None
    models = existing.performance.models
    forms = [key for key in (existing.key, existing.key + RECALIBRATED) if key in models]
    return max(forms, key=lambda key: models[key].net_benefit.value)


def _beats(name: str, existing: ScoreComparison) -> bool:
    assert existing.performance is not None
    benefit = existing.performance.difference(name, _best_form(existing)).net_benefit
    return existing.gains[name].low > 0 and benefit.value >= 0


def _finding_on(existing: ScoreComparison, rival: str | None, useful: list[str]) -> str:
    """A new model has to earn its place, so the existing one stays while the data cannot tell."""
    assert existing.performance is not None
    if existing.performance.problem:
        return "too_few"
    ranks = existing.auc.low > 0.5
    if rival is None:
        decides = existing.performance.beats_simple_rules(_best_form(existing))
        return "keep_alone" if ranks and decides else "useless"
    if ranks and existing.gains[rival].high < 0:
        return "keep_better"
    if ranks and all(existing.gains[name].high < _TOLERATED_LOSS for name in useful):
        return "keep_as_good"
    if any(_beats(name, existing) for name in useful):
        return "beaten"
    if not ranks:
        return "useless"
    ranks_worse = existing.gains[rival].low > 0
    return "keep_for_its_decisions" if ranks_worse else "keep_for_want_of_evidence"


def _about(existing: ScoreComparison, code: str, rival: str | None) -> Notice:
    values = {"kind": existing.key, "name": existing.column, "auc": existing.auc.text(2)}
    if rival:
        values |= {"model": rival, "gain": existing.gains[rival].text(3)}
    return Notice(code, count=existing.patients, values={**values})


def _keeping(own: Verdict, existing: ScoreComparison, code: str) -> Verdict:
    assert existing.performance is not None
    key = existing.key
    said = [_about(existing, code, own.recommended)]
    said += [Notice("existing_lacking", count=existing.lacking)] if existing.lacking else []
    faults = []
    if given := existing.performance.models.get(key):
        faults = _calibration_warning(given)
        if faults or not existing.performance.beats_simple_rules(key):
            faults.append(Notice("recalibrate_first"))
    if key in MODELS and not faults:
        return Verdict(key, tuple(said))
    waiting = "decides_meanwhile" if key in MODELS else "score_cannot_decide"
    until = Notice(waiting, values={"model": own.deciding})
    return Verdict(key if key in MODELS else None, (*said, *faults, until), own.deciding)


def _among_ours(performance: Performance) -> Verdict:
    if performance.problem:
        return Verdict(None, (Notice("not_estimable", values={"problem": performance.problem}),))
    models = performance.models
    simplest_first = sorted(models, key=lambda name: MODELS[name].complexity)
    useful = [name for name in simplest_first if _is_useful(performance, name)]
    if not useful:
        ranks = any(scored.auc.low > 0.5 for scored in models.values())
        code = "none_decides" if ranks else "none_ranks"
        return Verdict(None, (Notice(code, values={"threshold": performance.threshold}),))
    name, code, rivals = _choose(performance, useful)
    auc = models[name].auc.text(2)
    notice = Notice(code, values={"model": name, "auc": auc, "rivals": tuple(rivals)})
    return Verdict(name, (notice, *_calibration_warning(models[name])))


def _is_useful(performance: Performance, name: str) -> bool:
    return performance.models[name].auc.low > 0.5 and performance.beats_simple_rules(name)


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
    faults = []
    for estimate, codes in (
        (scored.oe_ratio, {1: "risks_low", -1: "risks_high"}),
        (scored.calibration_slope, {1: "risks_timid", -1: "risks_extreme"}),
    ):
        if side := clearly_off(estimate):
            faults.append(Notice(codes[side], values={"value": estimate.value}))
    return faults


def judge_chosen(
    performance: Performance,
    name: str,
    approved: bool = True,
    existing: Sequence[ScoreComparison] = (),
) -> Verdict:
    """Says whether the model that was chosen still holds on new patients. Unapproved, it decides nothing."""
    if performance.problem:
        return reach_verdict(performance)
    scored = performance.models[name]
    if not scored.auc.estimable:
        notice = Notice("not_judged", values={"model": name, "problem": scored.auc.reason})
        return Verdict(None, (notice,))
    useful = _is_useful(performance, name)
    if useful:
        code = "holds" if approved else "ranks"
    else:
        code = "no_better_decisions" if scored.auc.low > 0.5 else "no_better_than_chance"
    notice = Notice(code, values={"model": name, "auc": scored.auc.text(2)})
    said = [notice, *_calibration_warning(scored)]
    found = [(each, _finding_on(each, name, [name])) for each in existing if name in each.gains]
    if kept := _best_kept(found):
        said.append(_about(*kept, name))
    else:
        said += (_about(each, f"existing_{code}", name) for each, code in found)
    return Verdict(name if useful else None, tuple(said))
