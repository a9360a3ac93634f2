"""Telling scorers apart by what they do, so that no new setting or stored field can part one from its ledger."""

import hashlib
import json

import numpy as np
import pandas as pd

from riskcore.reading.files import cells_of
from riskcore.scoring.scorer import Scorer

_PATIENTS = 200


def _made_up_patients(scorer: Scorer) -> pd.DataFrame:
    random = np.random.default_rng(0)
    patients = {}
    for name in scorer.predictors:
        input = scorer.schema[name]
        low, high = input.usual or (0, 0)
        numbers = input.grades or np.linspace(low, high, 41).tolist()
        options = [*input.levels, None] if input.kind == "category" else [*numbers, np.nan]
        patients[name] = pd.Series(options).array.take(
            random.integers(len(options), size=_PATIENTS)
        )
    return pd.DataFrame(patients)


def _choices(scorer: Scorer) -> list[object]:
    """What turns risks into decisions."""
    return [scorer.deciding, scorer.plan.threshold, scorer.plan.chosen_target]


def fingerprint(scorer: Scorer) -> str:
    """Hashes the risks of some made-up patients, with the choices that turn risks into decisions."""
    patients = _made_up_patients(scorer)
    risks = {key: scorer.risk(key, patients).round(7).tolist() for key in sorted(scorer.models)}
    return hashlib.sha256(json.dumps([risks, *_choices(scorer)]).encode()).hexdigest()[:12]


def behave_alike(one: Scorer, other: Scorer) -> bool:
    """Compares two scorers on the same made-up patients, since their schemas may differ in detail."""
    shapes = [
        (_choices(each), set(each.predictors), set(each.models), each.horizons)
        for each in (one, other)
    ]
    if shapes[0] != shapes[1]:
        return False
    cells = cells_of(_made_up_patients(one), converted=True)
    first, second = (each.score(cells).risks for each in (one, other))
    return all(np.allclose(first[key], second[key], rtol=0, atol=1e-6) for key in first)
