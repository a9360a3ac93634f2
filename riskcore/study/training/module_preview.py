"""What modules would do among the training patients, worked out at once and not validated."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from riskcore.arrays import Bools
from riskcore.cohort.cohort import Cohort
from riskcore.inputs.conditions import Condition, meets, spelt_as_in
from riskcore.inputs.labels import Labels
from riskcore.inputs.phrases import Domain, Phrasing
from riskcore.models.filling import as_typical
from riskcore.models.modular.discovery import discover
from riskcore.models.modular.fitting import fit_functions, with_gaps_as_typical
from riskcore.models.modular.model import ModuleFunction, module_states
from riskcore.models.modular.modules import Module
from riskcore.models.modular.teacher import Teacher
from riskcore.models.options import Method
from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet

_MOST_ROWS = 60_000  # to learn rules from; the counts are of everyone


@dataclass(frozen=True)
class Count:
    patients: int
    events: int
    rate: float  # allows for censoring; NaN if no outcome is known
    weighted: bool = False  # then the rate is the population's


@dataclass(frozen=True)
class ModulePreview:
    function: ModuleFunction
    on: Count
    off: Count
    conditions: tuple[Count, ...]  # those who meet each


@dataclass(frozen=True)
class Previewer:
    """Keeps the smooth model that rules are fitted to, which no edit of the modules changes."""

    cohort: Cohort
    learn_missing: bool
    _fitted: dict[object, tuple[ModuleFunction, ...]] = field(default_factory=dict)

    @cached_property
    def _everyone(self) -> Sample:
        cohort = self.cohort
        return Sample.of(cohort.outcome, cohort.question.axis[0], groups=cohort.groups)

    @cached_property
    def _part(self) -> TrainingSet:
        rows = self._everyone.subsample(_MOST_ROWS, seed=0)
        sample = self._everyone.take(rows)
        return TrainingSet(self.cohort.frame.iloc[rows], [sample], self.learn_missing)

    @cached_property
    def _teacher(self) -> Teacher:
        return Teacher.of(self._part)

    def as_fitted(self, condition: Condition) -> Condition:
        """Says of missing values what training will."""
        is_plain = condition.value is not None and condition.column in self.cohort.predictors
        if self.learn_missing or not is_plain:
            return condition
        return as_typical(spelt_as_in(self.cohort.frame, condition), self._part.encoding)

    def phrasing(self, labels: Labels) -> Phrasing:
        """Words conditions for this cohort."""
        frame, unknown = self.cohort.frame, Domain(None, True)
        return Phrasing(labels, lambda name: Domain.of(frame[name]) if name in frame else unknown)

    def find(self, most: int, seed: int) -> tuple[Module, ...]:
        """Searches for modules, as training would."""
        no_rows = np.zeros(len(self._part.frame), dtype=np.int64)
        return tuple(discover(self._teacher, (), no_rows, most, seed))

    def rules(
        self, modules: tuple[Module, ...], method: Method, seed: int
    ) -> tuple[ModuleFunction, ...]:
        """Fits the modules' functions, and remembers them."""
        if (key := (modules, method, seed)) not in self._fitted:
            spelt = tuple(module.spelt_as_in(self.cohort.frame) for module in modules)
            encoding, frame, (sample,) = self._part.encoding, self._part.seen, self._part.samples
            if not self.learn_missing:
                spelt = tuple(with_gaps_as_typical(module, encoding) for module in spelt)
            states = module_states(frame, spelt)
            functions = fit_functions(states, sample, spelt, method, lambda: self._teacher, seed)
            self._fitted[key] = functions
        return self._fitted[key]

    def of(self, function: ModuleFunction) -> ModulePreview:
        """Counts who has a module on, who has it off, and who meets each condition."""
        frame = self.cohort.frame
        on = function.output[function.module.state_of(frame)]
        each = (self._count(meets(frame, condition)) for condition in function.module.conditions)
        return ModulePreview(function, self._count(on), self._count(~on), tuple(each))

    def _count(self, rows: Bools) -> Count:
        sample = self._everyone
        rate, known = sample.outcome.risk_by_group(sample.horizon, rows * 1, 2, sample.count)
        found = float(rate[1]) if known[1] else np.nan
        return Count(int(rows.sum()), int(sample.y @ rows), found, bool(sample.outcome.sampling))
