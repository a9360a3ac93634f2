"""Choosing few predictors within a fit, and what the folds say about how many are needed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from riskcore.arrays import Bools, Floats
from riskcore.models.additive import Additive, fit_additive
from riskcore.models.encoding import Encoding
from riskcore.models.selection import additive_on, choose_predictors
from riskcore.models.training_set import TrainingSet
from riskcore.study.settings import Settings
from riskcore.validation import measures
from riskcore.validation.estimates import Estimate
from riskcore.validation.evaluation import averaged
from riskcore.validation.observed import Observed

_MOST_SIZES = 12  # up to the number asked for
_MOST_ROWS = 30_000  # for the curve's fits


@dataclass(frozen=True)
class Size:
    """The held-out performance of an additive model with so many predictors."""

    predictors: int
    auc: Estimate
    loss: Estimate  # of AUC, against all the predictors


@dataclass(frozen=True)
class Selection:
    chosen: tuple[str, ...]  # from all patients, in the order of choice
    forced: tuple[str, ...]
    candidates: int
    shares: dict[str, float]  # of the folds that chose each predictor
    sizes: tuple[Size, ...]


def chosen_for(patients: TrainingSet, settings: Settings) -> list[str]:
    if (most := settings.max_predictors) is None:
        return list(patients.frame.columns)
    return choose_predictors(patients, most, settings.forced_in)


def sizes_to_try(most: int, candidates: int) -> list[int]:
    """Runs a little past the number asked for, to show what more would give, and ends with all."""
    up_to = np.linspace(1, most, _MOST_SIZES).round().astype(int).tolist()
    sizes = {*up_to, most + 1, most + 2, round(1.5 * most), 2 * most}
    return [*sorted(size for size in sizes if size < candidates), candidates]


def risks_by_size(
    patients: TrainingSet, test: pd.DataFrame, chosen: list[str], settings: Settings
) -> Floats:
    """The test patients' risks, one column for each of `sizes_to_try`."""
    sizes = sizes_to_try(settings.max_predictors or len(chosen), patients.frame.shape[1])
    order = choose_predictors(patients, max([len(chosen), *sizes[:-1]]), chosen)
    whole, sample = patients.encoding, patients.samples[0]
    rows = sample.subsample(_MOST_ROWS, settings.seed)
    part = sample.take(rows)

    def risk(fit: Additive) -> Floats:
        encoding, scores = fit.basis.encoding, fit.basis.slot_scores(fit.coefficients)
        return expit(encoding.score(scores, encoding.locate(test)) + sample.tilt)

    seen = patients.seen[order].iloc[rows]
    encodings = (Encoding(tuple(whole[name] for name in sorted(order[:n]))) for n in sizes[:-1])
    fewer = [risk(fit_additive(each, each.locate(seen), part)) for each in encodings]
    return np.column_stack([*fewer, risk(additive_on(patients, rows))])


def summarise_choice(
    observed: Observed,
    settings: Settings,
    candidates: int,
    final: Sequence[str],
    in_folds: Sequence[Sequence[str]],
    curves: Sequence[tuple[Bools, Floats]],
) -> Selection:
    """`curves` has each fold's test patients, with their `risks_by_size`."""
    sizes = sizes_to_try(settings.max_predictors or candidates, candidates)
    risks = np.zeros((len(observed), len(sizes)))
    for tested, risk in curves:
        risks[tested] = risk
    aucs = [averaged(measures.auc, observed, [risk]) for risk in risks.T]
    names = dict.fromkeys([*final, *(name for fold in in_folds for name in fold)])
    shares = {name: float(np.mean([name in fold for fold in in_folds])) for name in names}
    shares = dict(sorted(shares.items(), key=lambda pair: (pair[0] not in final, -pair[1])))
    results = tuple(
        Size(size, auc.estimate(observed.groups), (aucs[-1] - auc).estimate(observed.groups))
        for size, auc in zip(sizes, aucs, strict=True)
    )
    return Selection(tuple(final), tuple(settings.forced_in), candidates, shares, results)
