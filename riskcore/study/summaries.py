"""Counts and curves that explain the fitted models, kept so that pages need no patients."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.cohort.cohort import Cohort
from riskcore.models.modular.fitting import MODULAR, conflict_graphs
from riskcore.models.modular.model import ModularModel
from riskcore.models.modular.rows import THIN_BELOW
from riskcore.models.protocol import Models, Risks
from riskcore.models.sample import Sample
from riskcore.models.specified.fitting import SPECIFIED
from riskcore.models.specified.inference import Inference, infer
from riskcore.models.tops.fitting import TOPS
from riskcore.models.tops.uncertainty import effect_errors
from riskcore.stats.outcome import TimeToEvent
from riskcore.study.groups import group_values
from riskcore.study.settings import Settings
from riskcore.validation.curves import Band, one_band, risk_bands
from riskcore.validation.observed import Observed
from riskcore.validation.profile import Profile

DRAWN_STATES = 32  # a larger conflict graph is unreadable
CURVE_STEPS = 40


@dataclass(frozen=True)
class NodeSummary:
    """A tree node's patients and their held-out risks, from trees that may have split elsewhere."""

    whole: Band
    bands: tuple[Band, ...]
    errors: Floats | None = None  # in a leaf, of each slot's log odds ratio; format 1 has none


@dataclass(frozen=True)
class RowCurve:
    """A row's observed risk, from time 0 to the last horizon in equal steps."""

    row: int
    risk: Floats  # ends where nobody is still followed
    at_risk: Ints


@dataclass(frozen=True)
class Summaries:
    nodes: tuple[tuple[NodeSummary, ...], ...]  # at each horizon, of its first tree
    conflicts: tuple[Floats | None, ...]  # of each module
    row_curves: tuple[RowCurve, ...]
    inference: Inference | None = None  # of the user's own regression


def summarise(
    cohort: Cohort, profile: Profile, models: Models, held_out: Risks, settings: Settings
) -> Summaries:
    frame = cohort.frame
    tops = TOPS.among(models)
    modular = MODULAR.among(models)
    profile = profile.only(tops.encoding.names)
    positions = tops.encoding.locate(frame)
    nodes = []
    for index, horizon in enumerate(cohort.question.axis):
        tree = tops.trees[index][0]
        observed = Observed(cohort.outcome, horizon, cohort.groups)
        leaf = tree.leaf_of(frame)
        sample = Sample.of(cohort.outcome, horizon, groups=cohort.groups)
        references = {end: group_values(profile, tree, end)[1] for end in tree.leaves}
        errors = effect_errors(tree, tops.encoding, positions, leaf, sample, references)
        summaries = []
        for node in range(len(tree.nodes)):
            rows = np.isin(leaf, [end for end in tree.leaves if node in tree.path(end)])
            inside = observed.take(rows)
            risk = held_out[TOPS.key][rows, index]
            summaries.append(
                NodeSummary(one_band(inside, risk), risk_bands(inside, risk), errors.get(node))
            )
        nodes.append(tuple(summaries))
    graphs = conflict_graphs(modular, frame, Sample.of(cohort.outcome, cohort.question.axis[0]))
    conflicts = tuple(graph if len(graph) <= DRAWN_STATES else None for graph in graphs)
    inference = None
    if SPECIFIED.key in models:
        own = (settings.of(SPECIFIED), SPECIFIED.among(models), settings.seed)
        inference = infer(frame, samples_of(cohort), *own)
    return Summaries(tuple(nodes), conflicts, _row_curves(cohort, modular), inference)


def samples_of(cohort: Cohort) -> list[Sample]:
    return [Sample.of(cohort.outcome, each, groups=cohort.groups) for each in cohort.question.axis]


def curve_times(horizons: tuple[float, ...]) -> Floats:
    return np.linspace(0, max(horizons), CURVE_STEPS + 1)


def _row_curves(cohort: Cohort, modular: ModularModel) -> tuple[RowCurve, ...]:
    if not isinstance(cohort.outcome, TimeToEvent):
        return ()
    row = modular.row_of(cohort.frame)
    times = curve_times(cohort.question.horizons)
    curves = []
    for index in np.flatnonzero(modular.rows.patients >= THIN_BELOW):
        outcome = cohort.outcome.take(row == index)
        at_risk = outcome.unweighted.life.still_followed(times).astype(np.int64)
        curves.append(
            RowCurve(int(index), outcome.curve(times)[: np.count_nonzero(at_risk) + 1], at_risk)
        )
    return tuple(curves)
