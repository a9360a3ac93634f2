"""A published model at work. It learns nothing, and assumes nothing about a value that is lacking."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.inputs.bounds import Bounded
from riskcore.inputs.levels import Levels
from riskcore.inputs.values import as_levels
from riskcore.models.formulas import Source, sources_in, work_out
from riskcore.models.protocol import Model
from riskcore.models.published.definition import Definition
from riskcore.notices import Notice
from riskcore.preparation.formula import FormulaNode, parse
from riskcore.stats.outcome import Horizon

_TELLING = 20  # patients, among whom a level is expected


@dataclass(frozen=True)
class PublishedModel(Model):
    definition: Definition
    sources: tuple[Source, ...]
    places: tuple[int, ...]  # of each of the study's horizons among the definition's

    def __post_init__(self) -> None:
        own = max(len(self.definition.horizons), 1)
        named = tuple(source.name for source in self.sources)
        if named != self.definition.columns or not all(0 <= at < own for at in self.places):
            raise ValueError("the published model is malformed")

    @classmethod
    def alone(cls, definition: Definition) -> "PublishedModel":
        """The model with the paper's own columns and horizons."""
        return cls(definition, definition.sources, tuple(range(max(len(definition.horizons), 1))))

    @property
    def inputs(self) -> set[str]:
        return set(self.definition.columns)

    @property
    def signature(self) -> str:
        given = self.definition
        return repr(("".join(given.equation.split()), given.baseline_survival, given.risks))

    def value(self, frame: pd.DataFrame, formula: str = "") -> Floats:
        """Works out the equation, or a part of it."""
        found = work_out(formula or self.definition.equation, frame, self.sources)
        return found.values.to_numpy(float)

    def predict(self, frame: pd.DataFrame) -> Floats:
        return self.definition.risks_of(self.value(frame))[:, list(self.places)]

    def unsettled(
        self, frame: pd.DataFrame, vague: Mapping[str, Bounded]
    ) -> Iterator[tuple[str, Bools]]:
        yield from work_out(self.definition.equation, frame, self.sources, vague).unsettled.items()

    @property
    def terms(self) -> list[str]:
        """The equation's added terms."""
        return _terms(self.definition.equation, parse(self.definition.equation))

    def parts(self, patient: pd.DataFrame) -> list[tuple[str, float]]:
        """What each term comes to for one patient."""
        return [(text, float(self.value(patient, text)[0])) for text in self.terms]

    def absent_levels(self, frame: pd.DataFrame) -> dict[str, list[str]]:
        """For each column, the levels that the equation names and none of these patients has."""
        found = {}
        for source in self.sources:
            if source.levels is not None:
                present = as_levels(frame[source.name])[1]
                known = Levels([*source.levels, *present])
                named = self.definition.named_levels.get(source.name, ())
                found[source.name] = [each for each in named if known.find(each) not in present]
        return {name: levels for name, levels in found.items() if levels}

    def _lumped(self, frame: pd.DataFrame) -> Iterator[Notice]:
        """Several levels count as the reference, and nobody has said that the paper meant that."""
        for name, named in self.definition.named_levels.items():
            listed = self.definition.described(name).levels
            rows, present = as_levels(frame[name])
            counts = np.bincount(rows[rows >= 0], minlength=len(present))
            known = Levels([*named, *listed])
            telling = (present[index] for index in np.flatnonzero(counts >= _TELLING))
            others = tuple(level for level in telling if known.find(level) is None)
            if len(others) > (0 if listed else 1):
                yield Notice("levels_lumped", name, values={"levels": others})

    def remarks(self, frame: pd.DataFrame) -> list[Notice]:
        absent = [
            Notice("level_absent", name, values={"levels": tuple(levels)})
            for name, levels in self.absent_levels(frame).items()
            if frame[name].count() >= _TELLING
        ]
        return [*absent, *self._lumped(frame)]


def _terms(equation: str, whole: FormulaNode) -> list[str]:
    """Cuts at the outermost signs. A node's own span would leave out the brackets around it."""
    is_bracketed = equation[: whole.start].strip()
    if whole.word != "sum" or whole.kind != "chain" or is_bracketed:
        return [equation.strip()]
    gaps = ((before.end, after.start) for before, after in pairwise(whole.parts))
    cuts = [max(equation.rfind(sign, start, end) for sign in "+-−") for start, end in gaps]
    return [equation[start:end].strip() for start, end in pairwise([0, *cuts, len(equation)])]


def bound_to(
    definition: Definition, frame: pd.DataFrame, horizons: tuple[Horizon, ...]
) -> PublishedModel:
    """Lets a definition read a cohort's columns, and answer its horizons."""
    sources = sources_in(frame, definition.columns)
    return PublishedModel(definition, sources, definition.places_of(horizons))
