"""Counts and curves that explain the fitted models, kept so that pages need no patients."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.cohort.cohort import Cohort
from riskcore.models.modular.fitting import conflict_graphs
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.model import ModularModel
from riskcore.models.modular.rows import THIN_BELOW
from riskcore.models.protocol import Models, Risks
from riskcore.models.sample import Sample
from riskcore.models.specified.inference import Inference
from riskcore.models.tops.kind import TOPS
from riskcore.stats.outcome import TimeToEvent
from riskcore.study.evidence.standard_errors import StandardErrors
from riskcore.validation.curves import Band, one_band, risk_bands
from riskcore.validation.observed import Observed

DRAWN_STATES = 32  # a larger conflict graph is unreadable
_CURVE_STEPS = 40


@dataclass(frozen=True)
class NodeSummary:
    """A tree node's patients and their held-out risks, from trees that may have split elsewhere."""

    whole: Band
    bands: tuple[Band, ...]
    errors: Floats | None = None  # in a leaf, of each slot's log odds ratio; format 1 has none


@dataclass(frozen=True)
class RowCurve:
    """A row's observed risk, from time 0 to the last horizon."""

    row: int
    risk: Floats  # ends where nobody is still followed
    at_risk: Ints


@dataclass(frozen=True)
class Summaries:
    nodes: tuple[tuple[NodeSummary, ...], ...]  # at each horizon, of its first tree
    conflicts: tuple[Floats | None, ...]  # of each module
    row_curves: tuple[RowCurve, ...]
    inference: Inference | None = None  # of the user's own regression
    regression_errors: Floats | None = None  # of each slot's log ratio; format 1 has none
    times: Floats | None = None  # of the rows' curves; format 1 has equal steps alone

    def curve_times(self, horizons: tuple[float, ...]) -> Floats:
        """The times at which the rows' curves have a value."""
        return _equal_steps(horizons) if self.times is None else self.times


def summarise(cohort: Cohort, models: Models, errors: StandardErrors, held_out: Risks) -> Summaries:
    frame = cohort.frame
    tops, modular = TOPS.among(models), MODULAR.among(models)
    nodes = []
    for index, horizon in enumerate(cohort.question.axis):
        tree = tops.trees[index][0]
        observed = Observed(cohort.outcome, horizon, cohort.groups)
        leaf = tree.leaf_of(frame)
        summaries = []
        for node in range(len(tree.nodes)):
            rows = np.isin(leaf, [end for end in tree.leaves if node in tree.path(end)])
            inside, risk = observed.take(rows), held_out[TOPS.key][rows, index]
            whole, bands = one_band(inside, risk), risk_bands(inside, risk)
            summaries.append(NodeSummary(whole, bands, errors.leaves[index].get(node)))
        nodes.append(tuple(summaries))
    graphs = conflict_graphs(modular, frame, Sample.of(cohort.outcome, cohort.question.axis[0]))
    conflicts = tuple(graph if len(graph) <= DRAWN_STATES else None for graph in graphs)
    horizons = cohort.question.horizons
    times = np.union1d(_equal_steps(horizons), round_times(horizons)) if horizons else None
    curves = () if times is None else _row_curves(cohort, modular, times)
    return Summaries(tuple(nodes), conflicts, curves, errors.inference, errors.regression, times)


def samples_of(cohort: Cohort) -> list[Sample]:
    return [Sample.of(cohort.outcome, each, groups=cohort.groups) for each in cohort.question.axis]


def _equal_steps(horizons: tuple[float, ...]) -> Floats:
    return np.linspace(0, max(horizons), _CURVE_STEPS + 1)


def round_times(horizons: tuple[float, ...]) -> list[float]:
    """The times at which to say how many are at risk. The last is the longest horizon.

    >>> round_times((1826.0,)), round_times((1.0, 5.0))
    ([0.0, 500.0, 1000.0, 1500.0, 1826.0], [0.0, 1.0, 2.0, 3.0, 4.0, 5.0])
    """
    end = max(horizons)
    size = 10.0 ** np.floor(np.log10(end / 6))
    step = next(size * each for each in (1, 2, 5, 10) if end <= 6 * size * each)
    return [*(float(f"{time:.6g}") for time in np.arange(0, end - step / 4, step)), end]


def _row_curves(cohort: Cohort, modular: ModularModel, times: Floats) -> tuple[RowCurve, ...]:
    assert isinstance(cohort.outcome, TimeToEvent)
    row = modular.row_of(cohort.frame)
    curves = []
    for index in np.flatnonzero(modular.rows.patients >= THIN_BELOW):
        outcome = cohort.outcome.take(row == index)
        at_risk = outcome.unweighted.life.still_followed(times).astype(np.int64)
        risk = outcome.curve(times)[: np.count_nonzero(at_risk) + 1]
        curves.append(RowCurve(int(index), risk, at_risk))
    return tuple(curves)
