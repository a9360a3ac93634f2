"""The one place where small counts are hidden: a copy of the study, made for printing.

Every count in the copy is rounded, and so is every share, curve and interval that is made of counts.
What is printed from it cannot hold more than it does, whatever is added up, sorted or drawn.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np

from riskcore.models.specified.inference import Coefficient, Ratio
from riskcore.notices import Notice
from riskcore.report.content.parameters import sample_size
from riskcore.report.explanation import explain_all
from riskcore.stats.rounding import Rounding
from riskcore.study.anonymity import without_identifiers
from riskcore.study.evidence.description import Description
from riskcore.study.evidence.gates import Gate, Referred
from riskcore.study.evidence.summaries import Summaries
from riskcore.study.study import External, Study, Training, Update
from riskcore.validation.characteristics import Characteristic
from riskcore.validation.curves import Band, Decisions
from riskcore.validation.estimates import Estimate
from riskcore.validation.evaluation import Measures
from riskcore.validation.performance import Curves, Performance, Scored
from riskcore.validation.sample_size import SampleSize
from riskcore.validation.subgroups import with_pooled

Part = TypeVar("Part")

COUNTS = ("patients", "events", "complete_cases")  # fields and notices' values, wherever they are
COUNTS_IF_ANY = ("count", "lacking", "rows")  # of these, zero means that there is nothing to say
_SHARES = ("share", "before", "after")  # in notices
_TOO_FEW = "too few patients had the event, or were followed without it"
_EVIDENCE = ("description", "training", "recalibrated_on", "update", "external")


def for_printing(study: Study) -> Study:
    """The study as its manuscript asks to have it printed. A rounded one must not score or be saved."""
    if study.rounding:
        return study
    study = without_identifiers(study)
    if not (rounding := Rounding(study.manuscript.hide_below)):
        return study
    hider = _Hider(rounding)
    planned_on = study.present_performance or (study.training and study.performance)
    gates = {
        key: hider.gate(gate, planned_on) if planned_on else gate
        for key, gate in study.gates.items()
    }
    if study.training:  # what cannot be worked out again once counts are rounded
        described = replace(study.description, deciding_size=sample_size(study))
        validation = replace(study.validation, sites=study.sites and with_pooled(study.sites))
        training = Training(validation, study.summaries)
        study = replace(study, description=described, training=training)
    evidence = {name: hider.rounded(getattr(study, name)) for name in _EVIDENCE}
    models = {each.key: each.rounded(rounding) for each in explain_all(study)}
    return replace(study, **evidence, models=models, gates=gates, rounding=rounding)


def in_brief(rounding: Rounding) -> list[str]:
    """Says how counts were rounded, if they were."""
    text = (
        f"Counts are rounded to the nearest {rounding.step}, and “<{rounding.limit}” stands for 0 to "
        f"{rounding.limit - 1}. Shares and curves follow the rounded counts, and net benefit has fewer digits. "
        "Totals may not add up."
    )
    return [text] if rounding else []


def what_is_not_covered(rounding: Rounding) -> list[str]:
    """Says what the rounding does not hide."""
    text = (
        "The rounding does not cover the models' coefficients, baselines, cut-points and smoothed risks, measures such "
        "as the AUC and O/E, smooth calibration curves, or medians and quartiles. A reader can still learn that a "
        "count is small, or that something occurred at all. "
        "Comparing reports with different rounding, or on overlapping patients, can narrow a count. The "
        "model file, the app's pages and files of patients' risks are exact. Follow your own "
        "institution's rules before release."
    )
    return [text] if rounding else []


@dataclass(frozen=True)
class _Coarse(Estimate):
    decimals: int = 0

    def text(self, digits: int = 3) -> str:
        return super().text(min(digits, self.decimals))


@dataclass(frozen=True)
class _Hider:
    rounding: Rounding

    def rounded(self, part: Part) -> Part:
        """Rounds the counts in a record, in those inside it, and then whatever its own rule adds."""
        if isinstance(part, tuple):
            return tuple(map(self.rounded, part))  # type: ignore[return-value]
        if isinstance(part, dict):
            return {key: self._field(key, each) for key, each in part.items()}  # type: ignore[return-value]
        if not is_dataclass(part) or isinstance(part, type):
            return part
        names = [each.name for each in fields(part)]
        changes = {name: self._field(name, getattr(part, name)) for name in names}
        if rule := _RULES.get(type(part)):
            changes |= rule(self, part, replace(part, **changes))
        return replace(part, **changes)

    def _field(self, name: str, value: Any) -> Any:
        is_count = name in COUNTS or (name in COUNTS_IF_ANY and value)
        if is_count and isinstance(value, int):
            return self.rounding.count(value)
        return self.rounded(value)

    def _rates(self, rates: tuple[float, ...], patients: int) -> tuple[float, ...]:
        return tuple(self.rounding.shares(rates, patients).tolist())

    def notice(self, exact: Notice, new: Notice) -> dict[str, Any]:
        values = dict(new.values)
        for name, value in exact.values.items():
            if name in _SHARES and isinstance(value, float):
                values[name] = round(20 * value) / 20
        if "problem" in values:
            values["problem"] = _TOO_FEW
        return {"values": values}

    def description(self, exact: Description, new: Description) -> dict[str, Any]:
        patients = exact.patients
        if not patients:  # a published model that has met none
            return {"patients": 0, "events": 0}
        shares = exact.profile.shares
        changes: dict[str, Any] = {
            "profile": replace(exact.profile, shares=self.rounding.shares(shares, patients)),
            "characteristics": self._characteristics(exact.characteristics, patients, exact.events),
            "without_event": self.rounding.count(patients - exact.events),
            "unweighted": self._rates(exact.unweighted, patients),
        }
        if self.rounding.is_few(exact.events, patients - exact.events):
            return changes | {"rates": (), "unweighted": (), "competition": None}
        if exact.unweighted:  # its other rates are the population's, and no ratios of counts
            return changes
        rates = self._rates(exact.rates, patients)
        if found := new.competition:
            # The two estimates stay as far apart as they were.
            naive = tuple(np.add(found.if_censored, np.subtract(rates, exact.rates)).tolist())
            competing = self._rates(found.rates, patients)
            changes["competition"] = replace(found, rates=competing, if_censored=naive)
        return changes | {"rates": rates}

    def _characteristics(
        self, exact: tuple[Characteristic, ...], patients: int, events: int
    ) -> tuple[Characteristic, ...]:
        def pair(counts: tuple[int, int]) -> tuple[int, int]:
            return self.rounding.count(counts[0]), self.rounding.count(counts[1])

        def rounded(each: Characteristic) -> Characteristic:
            measured = np.array([patients - events, events]) - each.missing
            without, with_event = (
                None if self.rounding.is_few(count) else quartiles
                for count, quartiles in zip(measured, each.quartiles, strict=True)
            )
            return Characteristic(
                each.column,
                pair(each.missing),
                {level: pair(counts) for level, counts in each.levels.items()},
                (without, with_event),
                (None, None),  # the digits of a mean of whole numbers give away how many there were
                None if self.rounding.is_few(measured.sum()) else each.overall,
                {level: self.rounding.count(each.total(level)) for level in each.counts},
            )

        return tuple(map(rounded, exact))

    def sample_size(self, exact: SampleSize, new: SampleSize) -> dict[str, Any]:
        """The digits of these give the event rate."""
        sizes = {name: getattr(exact, name) for name in ("needed", "unsampled", "for_precision")}
        return {name: size and 50 * -(-size // 50) for name, size in sizes.items()}

    def external(self, exact: External, new: External) -> dict[str, Any]:
        first = exact.performances[0]
        described = self._characteristics(exact.characteristics, first.patients, exact.events or 0)
        return {"shifts": (), "characteristics": described}

    def update(self, exact: Update, new: Update) -> dict[str, Any]:
        patients = exact.after.patients
        changes: dict[str, Any] = {}
        for side in ("answering_before", "answering_after"):
            changes[side] = {
                key: replace(each, referred=float(self.rounding.shares(each.referred, patients)))
                for key, each in getattr(exact, side).items()
            }
        if new.after.problem:
            changes["rates"] = ()
        elif not exact.after.weighted:
            changes["rates"] = self._rates(exact.rates, patients)
        return changes

    def band(self, exact: Band, new: Band) -> dict[str, Any]:
        estimate = np.array([exact.observed, exact.low, exact.high])
        found = self.rounding.rate(estimate, exact.events, exact.patients).tolist()
        return dict(zip(("observed", "low", "high"), found, strict=True))

    def coefficient(self, exact: Coefficient, new: Coefficient) -> dict[str, Any]:
        """An unadjusted ratio and its interval give the four counts behind them."""
        return {"unadjusted": Ratio()}

    def summaries(self, exact: Summaries, new: Summaries) -> dict[str, Any]:
        """The steps of a row's curve are its events, a few at a time."""
        return {"conflicts": (None,) * len(exact.conflicts), "row_curves": ()}

    def _rate(self, exact: Performance, rate: float) -> float:
        return rate if exact.weighted else float(self.rounding.shares(rate, exact.patients))

    def _decimals(self, exact: Performance) -> int:
        """Net benefit and errors count events for each patient. Their last digit must be worth several."""
        several = 0.4 * self.rounding.step * exact.rate / exact.events
        return max(int(-np.log10(several)), 0)

    def performance(self, exact: Performance, new: Performance) -> dict[str, Any]:
        if exact.problem or self.rounding.is_few(exact.events, exact.patients - exact.events):
            none = Estimate(reason=_TOO_FEW)
            blank: dict[str, Any] = {each.name: none for each in fields(Measures)}
            models = dict.fromkeys(exact.models, Scored(**blank, net_benefit=none, curves=None))
            pairs = tuple(replace(d, auc=none, net_benefit=none) for d in exact.differences)
            return {"rate": np.nan, "problem": _TOO_FEW, "models": models, "differences": pairs}

        def benefit(estimate: Estimate) -> Estimate:
            decimals = self._decimals(exact)
            figures = [estimate.value, estimate.low, estimate.high]
            value, low, high = np.round(figures, decimals).tolist()
            return _Coarse(value, low, high, estimate.reason, decimals)

        rate = self._rate(exact, exact.rate)
        models = {
            key: replace(
                new.models[key],
                net_benefit=benefit(scored.net_benefit),
                curves=(drawn := new.models[key].curves) and self._curves(exact, drawn),
                rate=scored.rate and self._rate(exact, scored.rate),
                beats_simple_rules=exact.beats_simple_rules(key),
            )
            for key, scored in exact.models.items()
        }
        pairs = tuple(replace(d, net_benefit=benefit(d.net_benefit)) for d in exact.differences)
        return {"rate": rate, "models": models, "differences": pairs}

    def _curves(self, exact: Performance, curves: Curves) -> Curves:
        sides = np.array([exact.events, exact.patients - exact.events])
        old = curves.decisions
        rate = self._rate(exact, old.rate)
        flagged = np.array([old.caught / old.rate, (old.flagged - old.caught) / (1 - old.rate)])
        flagged = flagged.clip(0, 1)
        caught, false = map(self.rounding.shares, flagged, sides)
        # The curve ends where too few are flagged for its steps to hide them.
        shown = (flagged * sides[:, None] >= self.rounding.limit).any(axis=0)
        shown |= np.isclose(old.thresholds, exact.threshold)
        in_all = rate * caught + (1 - rate) * false
        decisions = Decisions(old.thresholds[shown], in_all[shown], rate * caught[shown], rate)
        is_bar = np.round(curves.histogram * exact.patients) >= self.rounding.limit
        rounded = np.diff(self.rounding.numbers([0, exact.events, exact.patients]) * [0, 1, 1])
        cases, others = curves.effective * (rounded / sides) if curves.effective else (0, 0)
        return replace(
            curves,
            roc=self.rounding.shares(curves.roc, exact.events),
            histogram=self.rounding.shares(curves.histogram, exact.patients) * is_bar,
            decisions=decisions,
            effective=(cases, others) if cases and others else None,
        )

    def gate(self, gate: Gate, exact: Performance) -> Gate:
        """Keeps the band of close calls and the target, and of the replay its end alone."""
        rounding, plan, replay = self.rounding, gate.plan, gate.replay
        assert replay is not None
        decimals = self._decimals(exact)
        names = ("error", "flag_nobody_error", "flag_everybody_error")
        errors: dict[str, Any] = {n: round(getattr(plan, n), decimals) for n in names}
        of_flagged = float(rounding.shares(plan.cut.answered_of_flagged, exact.events))
        cut = replace(plan.cut, answered_of_flagged=of_flagged)
        ended = replace(
            replay,
            steps=rounding.numbers(replay.steps[-1:]).astype(np.int64),
            probability=replay.probability[-1:],
            answered=1 - rounding.shares(1 - replay.answered[-1:], exact.patients),
            error=replay.error[-1:].round(decimals),
            close_calls=float(rounding.shares(replay.close_calls, exact.patients)),
        )

        def referred(each: Referred) -> Referred:
            is_few = rounding.is_few(each.patients, each.patients * each.share)
            share = np.nan if is_few else float(rounding.shares(each.share, each.patients))
            return replace(each, patients=rounding.count(each.patients), share=share)

        planned = replace(plan, cuts=(cut,), chosen_target=plan.target, **errors)
        return Gate(planned, ended, gate.by_date, tuple(map(referred, gate.referred)))


# Each takes a record as it was and with its counts rounded, and gives the other fields to change.
_RULES: dict[type, Callable[[_Hider, Any, Any], dict[str, Any]]] = {
    Notice: _Hider.notice,
    Description: _Hider.description,
    SampleSize: _Hider.sample_size,
    External: _Hider.external,
    Update: _Hider.update,
    Band: _Hider.band,
    Coefficient: _Hider.coefficient,
    Summaries: _Hider.summaries,
    Performance: _Hider.performance,
}
