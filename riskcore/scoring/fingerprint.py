"""Telling scorers apart by what they do, so that no new setting or stored field can part one from its ledger."""

import hashlib
import json
import re

import numpy as np
import pandas as pd

from riskcore.inputs.translation import Translation, wording
from riskcore.scoring.scorer import Scorer
from riskcore.sources.files import cells_of
from riskcore.sources.normalisation import name_key
from riskcore.stats.links import to_scale

_PATIENTS = 200
_SAME_RISK = 0.05  # mean difference, on the logit scale


def _made_up_patients(scorer: Scorer) -> pd.DataFrame:
    random = np.random.default_rng(0)
    patients = {}
    for name in scorer.predictors:
        input = scorer.schema[name]
        low, high = input.usual or (1 * input.open, 100 * input.open)
        numbers = input.grades or np.linspace(low, high, 41).tolist()
        options = [*input.levels, None] if input.kind == "category" else [*numbers, np.nan]
        drawn = random.integers(len(options), size=_PATIENTS)
        patients[name] = pd.Series(options).array.take(drawn)
    return pd.DataFrame(patients)


def _choices(scorer: Scorer) -> list[object]:
    """What turns risks into decisions."""
    plan = scorer.plan
    choices: list[object] = [scorer.deciding, plan.threshold, plan.chosen_target]
    # A model that learns nothing has the same risks before and after patients approve it.
    if len(scorer.models) == 1:
        choices.append(plan.approved)
    return choices + [model.signature for model in scorer.models.values() if model.signature]


def fingerprint(scorer: Scorer) -> str:
    """Hashes the risks of some made-up patients, with the choices that turn risks into decisions."""
    patients = _made_up_patients(scorer)
    risks = {key: scorer.risk(key, patients).round(7).tolist() for key in sorted(scorer.models)}
    return hashlib.sha256(json.dumps([risks, *_choices(scorer)]).encode()).hexdigest()[:12]


def words_of(scorer: Scorer) -> str:
    """The names and labels in which a ledger has a scorer's patients."""
    names = scorer.with_sources(set(scorer.predictors)) & scorer.schema.inputs.keys()
    return repr(wording(scorer.schema, names))


def reworded(key: str, scorer: Scorer) -> str:
    """A key for a scorer whose own is taken by one with other names or labels."""
    return hashlib.sha256((key + words_of(scorer)).encode()).hexdigest()[:12]


def behave_alike(one: Scorer, other: Scorer) -> bool:
    """Compares two scorers on the same made-up patients, since their schemas may differ in detail."""

    def shape(scorer: Scorer) -> object:
        choices = re.sub(r"[][]", "", name_key(repr(_choices(scorer))))  # an equation has names
        return choices, set(map(name_key, scorer.predictors)), set(scorer.models), scorer.horizons

    if shape(one) != shape(other):
        return False
    cells = cells_of(_made_up_patients(one), converted=True)
    first, second = (each.score(cells).risks for each in (one, other))
    return all(np.allclose(first[k], second[k], rtol=0, atol=1e-6, equal_nan=True) for k in first)


def share_a_decider(one: Scorer, other: Scorer) -> bool:
    """Whether the model that decides in either gives all but the same risks in both, under any names."""
    if one.horizons[0] != other.horizons[0]:
        return False
    patients = _made_up_patients(one)
    translation = Translation(one.schema, other.schema)
    rows = patients.astype(object).where(patients.notna(), None).to_dict("records")
    translated = pd.DataFrame([translation.values({str(k): row[k] for k in row}) for row in rows])
    theirs = _made_up_patients(other).assign(**{str(k): v for k, v in translated.items()})
    first = one.score(cells_of(patients, converted=True)).risks
    second = other.score(cells_of(theirs, converted=True)).risks
    for key in {one.deciding, other.deciding} & first.keys() & second.keys():
        a, b = (to_scale(risks[key][:, 0], "logit") for risks in (first, second))
        a, b = (each[~np.isnan(a + b)] for each in (a, b))
        if len(a) and np.ptp(a) > _SAME_RISK > np.abs(a - b).mean():
            return True
    return False
