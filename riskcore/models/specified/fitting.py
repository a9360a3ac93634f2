"""The user's own regression: logistic or Cox, by maximum likelihood, on the terms that they give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.errors import InputError
from riskcore.inputs.levels import Levels
from riskcore.models.baseline_hazards import Baseline
from riskcore.models.cause_specific import baseline_of
from riskcore.models.sample import Sample
from riskcore.models.specified.blueprint import Blueprint, is_for
from riskcore.models.specified.estimation import (
    Fits,
    Target,
    aliases_where_known,
    fit_all,
    nearly_constant,
    separated_where_known,
)
from riskcore.models.specified.imputation import imputations
from riskcore.models.specified.kind import SpecifiedOptions, check_options, is_asked
from riskcore.models.specified.model import Competing, Equation, SpecifiedModel
from riskcore.models.training_set import TrainingSet
from riskcore.stats.likelihoods import Cox
from riskcore.stats.outcome import CompetingRisks
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.text import quoted


def check_values(frame: pd.DataFrame, samples: Sequence[Sample], options: SpecifiedOptions) -> None:
    """Refuses what does not suit the whole cohort. A fit cannot, since a fold may lack a reference level."""
    check_options(options, list(frame.columns))
    blueprint = _blueprint(frame, samples, options)
    for key, level in options.references.items():
        found = [v for v in blueprint.variables if v.kind == "levels" and is_for(key, v.formula)]
        if not found:
            raise InputError(
                f"“{key}” is a number, so it has no reference level. To take its values as levels, "
                "put it inside category(…)."
            )
        if Levels(found[0].levels).find(level) is None:
            raise InputError(
                f"“{level}” cannot be the reference level of “{key}”. Choose one that {FEWEST_PATIENTS} "
                f"or more patients have: {quoted(found[0].levels[:20])}."
            )


def _blueprint(
    frame: pd.DataFrame, samples: Sequence[Sample], options: SpecifiedOptions
) -> Blueprint:
    if not is_asked(options):
        raise InputError("Your regression has no terms. Give some, such as age + ln(urea) + sex.")
    options = options.spelt_as(list(frame.columns))
    return Blueprint.fit(options.terms, options.references, frame, samples[0])


@dataclass(frozen=True)
class Completed:
    """The training patients' variables: as they were given, and once for each imputation."""

    blueprint: Blueprint
    sample: Sample  # at the longest horizon
    given: Floats
    copies: list[Floats]

    @classmethod
    def of(
        cls, blueprint: Blueprint, frame: pd.DataFrame, samples: Sequence[Sample], seed: int
    ) -> "Completed":
        sample = max(samples, key=lambda each: each.horizon or 0)
        given = blueprint.values(frame)
        copies = imputations(blueprint, frame, given, sample, seed)
        completed = cls(blueprint, sample, given, copies)
        if (vast := np.abs(completed.design) > 1e200).any():
            name = blueprint.column_name(int(vast.any(axis=0).argmax()))
            raise InputError(
                f"The term “{name}” has values that are too large. Divide it, or take its logarithm."
            )
        return completed

    @cached_property
    def design(self) -> Floats:
        """With NaN where a value is missing."""
        return self.blueprint.design(self.given)

    @property
    def complete(self) -> Bools:
        return np.asarray(~np.isnan(self.given).any(axis=1))

    @property
    def imputations(self) -> int:
        return len(self.copies) if len(self.copies) > 1 else 0

    def designs(self) -> Iterator[Floats]:
        return map(self.blueprint.design, self.copies) if self.imputations else iter([self.design])

    def fit(self, target: Target, errors: bool = False) -> Fits:
        left_out = nearly_constant(self.design, target)
        left_out |= aliases_where_known(self.design, list(left_out))
        unbounded: list[int] = []
        for term in self.blueprint.terms:
            if kept := [index for index in self.blueprint.positions(term) if index not in left_out]:
                separated = separated_where_known(self.design[:, kept], target)
                unbounded += compress(kept, separated)
        return fit_all(self.designs, target, left_out, errors, unbounded)


def fit_specified(
    patients: TrainingSet,
    options: SpecifiedOptions,
    seed: int = 0,
) -> SpecifiedModel:
    """Fits the terms. Being missing has no effect unless a term says so, so `learn_missing` plays no part."""
    frame, samples = patients.frame, patients.samples
    blueprint = _blueprint(frame, samples, options)
    completed = Completed.of(blueprint, frame, samples, seed)
    sample, imputed = completed.sample, completed.imputations
    target = Target.of(sample)
    equation = _pooled(completed.fit(target))
    if not isinstance(cox := target.likelihood, Cox):
        return SpecifiedModel(blueprint, "logistic", equation, imputations=imputed)
    # Each imputation gives a baseline for the pooled coefficients, and those are averaged.
    horizons = [each.horizon for each in samples if each.horizon]
    if isinstance(sample.outcome, CompetingRisks):
        rival = _pooled(completed.fit(Target.of(sample, competing=True)))
        by_cause = ([equation.score(design), rival.score(design)] for design in completed.designs())
        found = [baseline_of(sample, scores, horizons) for scores in by_cause]
        baseline = Baseline(np.mean([each.log_hazards for each in found], axis=0), found[0].ends)
        return SpecifiedModel(blueprint, "cox", equation, (), Competing(rival, baseline), imputed)
    scores = map(equation.score, completed.designs())
    each_hazard = [[cox.log_cumulative_hazard(score, h) for h in horizons] for score in scores]
    hazards = np.mean(each_hazard, axis=0)
    return SpecifiedModel(blueprint, "cox", equation, tuple(hazards.tolist()), None, imputed)


def _pooled(fits: Fits) -> Equation:
    return Equation(float(fits.intercepts.mean()), fits.coefficients.mean(axis=0))
