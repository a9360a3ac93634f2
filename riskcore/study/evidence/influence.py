"""Which predictors drive the deciding model's risk, and how. It needs no real patient.

Made-up patients are drawn from the cohort's profile, each predictor on its own. So every kind of
model is measured alike, also from a model file and after a recalibration.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.models.encoding import Category, Encoder
from riskcore.models.regression.kind import REGRESSION
from riskcore.study.evidence.effects import by_strength, regression_effects
from riskcore.study.study import Study

_MOST_PATIENTS = 4000
_FEWEST_PATIENTS = 50
_MOST_CELLS = 4_000_000
_MOST_MEASURED = 80
_PATIENTS_OF_A_CURVE = 300
_STEPS_OF_A_CURVE = 60


@dataclass(frozen=True)
class Dependence:
    """The mean risk if every patient had each of these values of one predictor."""

    predictor: Encoder
    values: tuple[float | str, ...]
    risks: Floats


def influences(study: Study) -> dict[str, float]:
    """How far a risk moves, on average, when a value is swapped for another patient's. The largest is first.

    It is empty for a published model that has met no patients.
    """
    names = _candidates(study)
    if not (names and study.description.profile.shares.any()):
        return {}
    cells = (len(names) + 1) * len(study.scorer.predictors)
    size = int(np.clip(_MOST_CELLS // cells, _FEWEST_PATIENTS, _MOST_PATIENTS))
    slots = _drawn(study, size)
    copies = {name: np.tile(each, len(names) + 1) for name, each in slots.items()}
    for place, name in enumerate(names, 1):
        copies[name][place * size : (place + 1) * size] = np.roll(slots[name], 1)
    risks = _risk(study, _patients(study, copies)).reshape(-1, size)
    moved = np.ma.masked_invalid(np.abs(risks[1:] - risks[0])).mean(axis=1).filled(0)
    return {names[at]: float(moved[at]) for at in np.argsort(-moved, kind="stable") if moved[at]}


def by_influence(study: Study) -> list[str]:
    """Every predictor, from the most to the least influential. Those that only other models use are last."""
    return list(dict.fromkeys([*influences(study), *_used(study), *by_strength(study)]))


def dependence(study: Study, name: str, finely: bool = True) -> Dependence:
    """One predictor's effect at the primary horizon. Unless `finely`, a number is tried at its knots alone."""
    predictor = study.description.profile.encoding[name]
    values = _values(predictor)
    if finely and not isinstance(predictor, Category) and not _is_graded(study, predictor):
        values = np.union1d(np.linspace(values[0], values[-1], _STEPS_OF_A_CURVE), values)
    most = _MOST_CELLS // (len(values) * len(study.scorer.predictors))
    size = int(np.clip(most, _FEWEST_PATIENTS, _PATIENTS_OF_A_CURVE))
    slots = {each: np.tile(drawn, len(values)) for each, drawn in _drawn(study, size).items()}
    patients = _patients(study, slots)
    patients[name] = np.repeat(values, size)
    risks = np.ma.masked_invalid(_risk(study, patients).reshape(-1, size)).mean(axis=1)
    return Dependence(predictor, tuple(values.tolist()), risks.filled(np.nan))


def _is_graded(study: Study, predictor: Encoder) -> bool:
    return predictor.slots <= 3 or bool(study.schema[predictor.name].grades)


def _used(study: Study) -> list[str]:
    """The deciding model's inputs, in a rough order that costs nothing to find."""
    own = regression_effects(study) if study.chosen == REGRESSION.key else []
    rough = dict.fromkeys([*(each.predictor.name for each in own), *by_strength(study)])
    inputs = study.models[study.chosen].inputs
    return [name for name in rough if name in inputs]


def _candidates(study: Study) -> list[str]:
    return _used(study)[:_MOST_MEASURED]


def _values(predictor: Encoder) -> np.ndarray:
    if isinstance(predictor, Category):
        return np.array(predictor.levels, dtype=object)
    return np.array(predictor.knots)


def _drawn(study: Study, size: int) -> dict[str, Ints]:
    """Each made-up patient's slot of each predictor, or −1 for a gap. Every slot gets its exact share."""
    profile, random = study.description.profile, np.random.default_rng(0)
    slots = {}
    for index, predictor in enumerate(profile.encoding.predictors):
        shares = profile.shares[profile.encoding.span(index)]
        known = len(_values(predictor))
        # A published model has no risk for a gap.
        shares = np.r_[shares[:known], 0 if study.deciding.is_given else shares[-1]]
        drawn = np.searchsorted(np.cumsum(shares), shares.sum() * (np.arange(size) + 0.5) / size)
        slots[predictor.name] = random.permutation(np.where(drawn < known, drawn, -1))
    return slots


def _patients(study: Study, slots: dict[str, Ints]) -> pd.DataFrame:
    columns = {
        each.name: pd.Categorical.from_codes(slots[each.name], pd.Index(each.levels, dtype=object))
        if isinstance(each, Category)
        else np.r_[each.knots, np.nan][slots[each.name]]
        for each in study.description.profile.encoding.predictors
    }
    return pd.DataFrame(columns, copy=False)


def _risk(study: Study, patients: pd.DataFrame) -> Floats:
    return study.scorer.risk(study.chosen, patients)[:, 0]
