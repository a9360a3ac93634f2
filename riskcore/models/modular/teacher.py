"""The smooth model whose risks stand in for the outcomes while modules are chosen."""

from dataclasses import dataclass

import pandas as pd
from scipy.special import expit

from riskcore.arrays import Floats
from riskcore.models.additive import fit_additive
from riskcore.models.encoding import Encoding
from riskcore.models.sample import Sample

HALF_TRUST_AT = 3000  # patients of the rarer class, with whom the outcomes count as much as it does
_MOST_ROWS = 60_000


@dataclass(frozen=True)
class Teacher:
    encoding: Encoding
    positions: Floats
    risk: Floats

    @classmethod
    def fit(cls, frame: pd.DataFrame, sample: Sample, learn_missing: bool) -> "Teacher":
        encoding = Encoding.fit(frame, sample.count, learn_missing)
        positions = encoding.locate(frame)
        rows = sample.subsample(_MOST_ROWS, seed=0)
        additive = fit_additive(encoding, positions[rows], sample.take(rows))
        slot_scores = additive.basis.slot_scores(additive.coefficients)
        return cls(encoding, positions, expit(encoding.score(slot_scores, positions)))
