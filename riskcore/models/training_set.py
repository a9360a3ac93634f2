"""The patients of one fit, with the work on them that several models need.

Each fold makes its own from its training rows, so nothing that is shared has seen a held-out patient.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from riskcore.arrays import Floats, Ints
from riskcore.models.additive import Additive, fit_additive
from riskcore.models.basis import dense_width
from riskcore.models.encoding import Encoding, of_rows
from riskcore.models.filling import to_learn_from
from riskcore.models.sample import Sample

_MOST_ROWS = 120_000
_MOST_CELLS = 12_000_000
_ROWS_HOWEVER_WIDE = 30_000


def most_rows(encoding: Encoding) -> int:
    """How many rows the additive learner is fitted to, at most."""
    return min(_MOST_ROWS, max(_MOST_CELLS // dense_width(encoding), _ROWS_HOWEVER_WIDE))


@dataclass(frozen=True, eq=False)
class TrainingSet:
    frame: pd.DataFrame  # the predictors
    samples: Sequence[Sample]  # the same patients at each horizon
    learn_missing: bool = True
    _additive: dict[int, tuple[Ints, Additive]] = field(default_factory=dict, init=False)
    _fewer: dict[frozenset[str], "TrainingSet"] = field(default_factory=dict, init=False)

    def only(self, columns: Sequence[str]) -> "TrainingSet":
        """The same patients, with these predictors alone."""
        if (key := frozenset(columns)) == set(self.frame.columns):
            return self
        return self._fewer.setdefault(key, replace(self, frame=self.frame[list(columns)]))

    @cached_property
    def _prepared(self) -> tuple[Encoding, pd.DataFrame]:
        return to_learn_from(self.frame, self.samples[0], self.learn_missing)

    @property
    def encoding(self) -> Encoding:
        return self._prepared[0]

    @property
    def seen(self) -> pd.DataFrame:
        """The predictors as a model may see them: with their gaps filled, unless those may be learnt."""
        return self._prepared[1]

    @cached_property
    def positions(self) -> Floats:
        """Where each value that is `seen` stands among its predictor's slots."""
        return self.encoding.locate(self.seen)

    def additive(self, horizon: int = 0) -> tuple[Ints, Additive]:
        """The rows that the additive learner takes at the horizon with this index, and its fit to them."""
        if horizon not in self._additive:
            sample = self.samples[horizon]
            rows = sample.subsample(most_rows(self.encoding), seed=0)
            fit = fit_additive(self.encoding, of_rows(self.positions, rows), sample.take(rows))
            self._additive[horizon] = rows, fit
        return self._additive[horizon]
