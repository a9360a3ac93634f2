"""Which inputs that were not entered could change a patient's decision."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.models.encoding import Category
from riskcore.study.form_inputs import Value, typical_values, worked_out
from riskcore.study.study import Study
from riskcore.study.whatif import Assessment, following, varied_patients

_MOST_TRIED = 200  # inputs, so that a wide model still answers at once
_STEPS = 21


@dataclass(frozen=True)
class OpenInput:
    """An input that was not entered, and the risks that its usual values would give."""

    name: str
    lowest: float
    highest: float
    crosses: bool  # whether one of them is on the other side of the threshold
    share: float  # roughly, of the patients whose value would change the decision


@dataclass(frozen=True)
class _Trial:
    name: str
    values: list[Value]
    shares: Floats


def open_inputs(study: Study, patient: Assessment, ranking: list[str]) -> list[OpenInput]:
    """Tries each input alone, over its usual values. The likeliest to change the decision come first."""
    trials = list({each.name: each for each in _trials(study, patient.entered, ranking)}.values())
    risk = patient.risks[study.chosen][:1]
    if not (trials := trials[:_MOST_TRIED]) or np.isnan(risk).any():
        return []
    entered = {**worked_out(study, patient.entered, partly=True), **patient.entered}
    now = varied_patients(study, entered, {}, 1).iloc[0]
    ends = np.cumsum([0, *(len(each.values) for each in trials)])
    varied: dict[str, list[Value]] = {}
    for trial, start in zip(trials, ends, strict=False):
        for name, values in following(study, entered, trial.name, trial.values).items():
            if name in now:
                column = varied.setdefault(
                    name, [None if pd.isna(now[name]) else now[name]] * ends[-1]
                )
                column[start : start + len(values)] = values
    risks = study.scorer.risk(study.chosen, varied_patients(study, entered, varied, ends[-1]))[:, 0]
    plan = replace(study.gate.plan, approved=True)
    present, decisions = plan.decide(risk)[0][0], plan.decide(risks)[0]
    found = []
    for trial, start, end in zip(trials, ends, ends[1:], strict=False):
        then = risks[start:end]
        if (changes := (decisions[start:end] != present) & ~np.isnan(then)).any():
            low, high = float(np.nanmin(then)), float(np.nanmax(then))
            crosses = low < plan.threshold <= high
            found.append(OpenInput(trial.name, low, high, crosses, float(trial.shares @ changes)))
    return sorted(found, key=lambda each: (not each.crosses, -each.share))


def _trials(study: Study, entered: Mapping[str, Value], ranking: list[str]) -> Iterator[_Trial]:
    """A formula's sources are tried in its place, unless one of them has no usual values, as a date has none."""
    profile, typical = study.description.profile, typical_values(study)
    used = study.models[study.chosen].inputs
    for name in (each for each in ranking if each in used and each not in entered):
        sources = [each for each in study.scorer.behind.get(name, [name]) if each not in entered]
        for each in sources if typical.keys() >= set(sources) else [name]:
            if each in profile.encoding.names:
                predictor = profile.encoding[each]
                usual = predictor.levels if isinstance(predictor, Category) else predictor.knots
                span = profile.encoding.span(profile.encoding.names.index(each))
                yield _Trial(each, list(usual), profile.shares[span][: len(usual)])
            else:
                input = study.schema[each]
                low, high = input.usual or (0, 0)
                usual = input.levels or input.grades or np.linspace(low, high, _STEPS).tolist()
                yield _Trial(each, list(usual), np.full(len(usual), 1 / len(usual)))
