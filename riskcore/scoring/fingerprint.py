"""Telling scorers apart by what they do, so that no new setting or stored field can part one from its ledger."""

import hashlib
import json

import numpy as np
import pandas as pd

from riskcore.scoring.scorer import Scorer

_PATIENTS = 200


def fingerprint(scorer: Scorer) -> str:
    """Hashes the risks of some made-up patients, with the choices that turn risks into decisions."""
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
    frame = pd.DataFrame(patients)
    risks = {key: scorer.risk(key, frame).round(7).tolist() for key in sorted(scorer.models)}
    plan = scorer.plan
    return hashlib.sha256(
        json.dumps([risks, scorer.deciding, plan.threshold, plan.chosen_target]).encode()
    ).hexdigest()[:12]
