"""Which predictors drive the deciding model's risk, and how. It needs no real patient.

Made-up patients are drawn from the cohort's profile, each predictor on its own. So every kind of
model is measured alike, also from a model file and after a recalibration.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.models.encoding import Category, Encoder
from riskcore.models.regression.kind import REGRESSION
from riskcore.study.evidence.effects import by_strength, by_strength_in_regression
from riskcore.study.study import Study, once_a_study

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


@once_a_study
def influences(study: Study) -> dict[str, float]:
    """How far a risk moves, on average, when a value is swapped for another patient's. The largest is first.

    It is empty for a published model that has met no patients.
    """
    names = _used(study)[:_MOST_MEASURED]
    if not (names and study.description.profile.shares.any()):
        return {}
    cells = (len(names) + 1) * len(study.scorer.predictors)
    size = int(np.clip(_MOST_CELLS // cells, _FEWEST_PATIENTS, _MOST_PATIENTS))
    patients = _made_up(study, size)
    rows = np.tile(np.arange(size), len(names) + 1)
    copies = patients.take(rows).reset_index(drop=True)
    for place, name in enumerate(names, 1):
        swapped = rows.copy()
        swapped[place * size : (place + 1) * size] -= 1
        copies[name] = patients[name].array.take(swapped)
    risks = _risk(study, copies).reshape(-1, size)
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
    rows = np.tile(np.arange(size), len(values))
    patients = _made_up(study, size).take(rows).reset_index(drop=True)
    patients[name] = np.repeat(values, size)
    risks = np.ma.masked_invalid(_risk(study, patients).reshape(-1, size)).mean(axis=1)
    return Dependence(predictor, tuple(values.tolist()), risks.filled(np.nan))


def _is_graded(study: Study, predictor: Encoder) -> bool:
    return predictor.slots <= 3 or bool(study.schema[predictor.name].grades)


@once_a_study
def _used(study: Study) -> list[str]:
    """The deciding model's inputs, in a rough order that costs nothing to find."""
    own = by_strength_in_regression(study) if study.chosen == REGRESSION.key else []
    rough = dict.fromkeys([*own, *by_strength(study)])
    inputs = study.models[study.chosen].inputs
    return [name for name in rough if name in inputs]


def _values(predictor: Encoder) -> np.ndarray:
    if isinstance(predictor, Category):
        return np.array(predictor.levels, dtype=object)
    return np.array(predictor.knots)


def _made_up(study: Study, size: int) -> pd.DataFrame:
    """Patients among whom every slot of each predictor has its exact share."""
    profile, random = study.description.profile, np.random.default_rng(0)
    places = np.arange(size) + 0.5
    columns: dict[str, pd.Categorical | Floats] = {}
    for index, each in enumerate(profile.encoding.predictors):
        shares, values = profile.shares[profile.encoding.span(index)], _values(each)
        # A published model has no risk for a gap.
        shares = np.append(shares[: len(values)], 0 if study.deciding.is_given else shares[-1])
        drawn = shares.cumsum().searchsorted(shares.sum() * places / size)
        slots = random.permutation(np.where(drawn < len(values), drawn, -1))
        if isinstance(each, Category):
            columns[each.name] = pd.Categorical.from_codes(slots, pd.Index(values, dtype=object))
        else:
            columns[each.name] = np.append(values, np.nan)[slots]
    return pd.DataFrame(columns)


def _risk(study: Study, patients: pd.DataFrame) -> Floats:
    return study.scorer.risk(study.chosen, patients)[:, 0]
