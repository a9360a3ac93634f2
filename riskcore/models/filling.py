"""Filling the training patients' gaps, so that no model can tell a filled value from a measured one.

One value for all gaps, such as the median, would mark those patients, and a curve or a split would
find the mark. So each gap takes the value of a *donor*, a measured patient who is alike. Only training
draws: a new patient's gap takes the typical value.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.inputs.conditions import Condition, meets
from riskcore.models.encoding import Category, Encoding
from riskcore.models.sample import Sample

_MOST_ROWS = 5000  # from which to learn who is alike
_MOST_HELPERS = 8  # other predictors that it goes by
_NEAREST = 5  # donors on each side, of which one is drawn
_RIDGE = 10.0  # in patients


def to_learn_from(
    frame: pd.DataFrame, sample: Sample, learn_missing: bool
) -> tuple[Encoding, pd.DataFrame]:
    """The encoding of the measured values, and the patients. They keep their gaps if those may be learnt."""
    encoding = Encoding.fit(frame, sample.count, learn_missing, sample.outcome.share)
    if learn_missing or not (gaps := frame[encoding.names].isna().to_numpy()).any():
        return encoding, frame
    return encoding, _filled(frame, encoding, sample, gaps)


def as_typical(condition: Condition, encoding: Encoding) -> Condition:
    """Lets a missing value meet a comparison just if the typical value does."""
    typical = pd.DataFrame({condition.column: [encoding[condition.column].typical]})
    operator: Any = condition.comparison
    if meets(typical, replace(condition, operator=operator))[0]:
        operator += " or missing"
    return replace(condition, operator=operator)


def _filled(frame: pd.DataFrame, encoding: Encoding, sample: Sample, gaps: Bools) -> pd.DataFrame:
    values = _standardised(encoding, frame, gaps)
    y = np.where(sample.weight > 0, sample.y, sample.rate)
    outcome = (y - y.mean()) / (y.std() or 1)
    random = np.random.default_rng(0)
    part = random.permutation(len(frame))[:_MOST_ROWS]
    whole = np.flatnonzero(~gaps.any(axis=0))
    columns = {name: frame[name].array for name in encoding.names}
    for index in np.argsort(gaps.sum(axis=0), kind="stable"):
        lacks, own = gaps[:, index], values[:, index]
        if lacks.all() or not lacks.any():
            continue
        measured = part[~lacks[part]]
        likeness = np.abs(own[measured] @ values[measured])
        helpers = values[:, whole[np.argsort(-likeness[whole], kind="stable")[:_MOST_HELPERS]]]
        by_predictors = _donors(_expected(own, helpers, measured), lacks, random)
        by_outcome_too = _donors(_expected(own, np.c_[helpers, outcome], measured), lacks, random)
        # Matching on the outcome keeps the column's effect whole. Where few were measured, it would
        # also multiply their luck, so it is done for only as large a share as was measured.
        donor = np.arange(len(frame))
        matched = random.random(lacks.sum()) > lacks.mean()
        donor[lacks] = np.where(matched, by_outcome_too, by_predictors)
        values[:, index] = own[donor]
        whole = np.append(whole, index)
        name = encoding.names[index]
        columns[name] = columns[name].take(donor)
    return pd.DataFrame(columns)


def _standardised(encoding: Encoding, frame: pd.DataFrame, gaps: Bools) -> Floats:
    """Numbers on their percentile scale, and categories as whether they have the typical level."""
    values = encoding.locate(frame)
    for column, lacks, predictor in zip(values.T, gaps.T, encoding.predictors, strict=True):
        if isinstance(predictor, Category):
            column[:] = column == predictor.typical_position
        if len(measured := column[~lacks]):
            column[:] = (column - measured.mean()) / (measured.std() or 1)
    return values


def _expected(own: Floats, design: Floats, measured: Ints) -> Floats:
    """What a ridge regression on the measured patients expects each patient's value to be."""
    x = design[measured] - design[measured].sum(axis=0) / max(len(measured), 1)
    return design @ np.linalg.solve(x.T @ x + _RIDGE * np.eye(x.shape[1]), x.T @ own[measured])


def _donors(expected: Floats, lacks: Bools, random: np.random.Generator) -> Ints:
    """For each gap, one of the measured patients who were expected to have nearly the same value."""
    pool = random.permutation(np.flatnonzero(~lacks))
    pool = pool[np.argsort(expected[pool], kind="stable")]
    low = np.searchsorted(expected[pool], expected[lacks], "left") - _NEAREST
    high = np.searchsorted(expected[pool], expected[lacks], "right") + _NEAREST
    return pool[random.integers(low.clip(0), high.clip(max=len(pool)))]
