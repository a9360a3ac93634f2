"""Each predictor's effect within a leaf, from the model alone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from riskcore.arrays import Bools, Floats
from riskcore.inputs.conditions import opposite
from riskcore.models.encoding import Category, Encoder, look_up
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.regression.kind import REGRESSION
from riskcore.models.tops.kind import TOPS
from riskcore.models.tops.model import Node
from riskcore.stats.links import to_risk
from riskcore.stats.proportions import Z
from riskcore.stats.survival import ratio
from riskcore.study.evidence.leaf_groups import group_values
from riskcore.study.study import Study, once_a_study
from riskcore.validation.profile import Profile


@dataclass(frozen=True)
class Effect:
    """Odds ratios against a value inside the leaf, in a patient of the leaf who is otherwise typical."""

    predictor: Encoder
    reference: float | str
    values: tuple[float | str, ...]  # the knots or levels that occur in the leaf
    odds_ratios: Floats
    interval: tuple[Floats, Floats] | None  # 95%
    when_missing: float | None
    strength: float  # the standard deviation of the log odds ratio over the cohort
    recorded: float  # the share of the cohort that has a value


def node_in_words(study: Study, node: Node) -> str:
    """The condition that leads to a node."""
    if node.condition is None:
        return ""
    return study.phrasing.words(node.condition if node.met else opposite(node.condition))


def leaf_in_words(study: Study, horizon: int, node: int) -> str:
    """All the conditions that lead to a node."""
    tree = study.model(TOPS).trees[horizon][0]
    parts = [node_in_words(study, tree.nodes[step]) for step in tree.path(node)[1:]]
    return ", and ".join(parts) or "all patients"


def leaf_effects(study: Study, horizon: int, leaf: int) -> list[Effect]:
    """Works out each predictor's effect within a leaf, the strongest first."""
    return _of_leaf(study, horizon, leaf).effects()


def regression_effects(study: Study) -> list[Effect]:
    """The baseline's odds or hazard ratios against the typical patient, the strongest first."""
    return _of_regression(study).effects()


def by_strength_in_regression(study: Study) -> list[str]:
    """The predictors of `regression_effects`, in its order."""
    ratios = _of_regression(study)
    return [ratios.profile.encoding.names[index] for index in ratios.strengths()]


@once_a_study
def by_strength(study: Study) -> list[str]:
    """The predictors, from the strongest to the weakest in ToPs at the primary horizon."""
    if not study.training:
        return list(study.model(PUBLISHED).definition.columns)
    tree = study.model(TOPS).trees[0][0]
    total = dict.fromkeys(study.description.profile.encoding.names, 0.0)
    for leaf in tree.leaves:
        patients = study.summaries.nodes[0][leaf].whole.patients
        for index, strength in _of_leaf(study, 0, leaf).strengths().items():
            total[study.tree_profile.encoding.names[index]] += strength * patients
    for node in tree.nodes:
        if node.condition:
            total[node.condition.column] = np.inf
    return sorted(total, key=lambda name: -total[name])


@dataclass(frozen=True)
class _Ratios:
    """The log ratio of every slot, against its predictor's `reference` position."""

    profile: Profile
    logs: Floats
    errors: Floats | None
    inside: Bools  # the slots that occur
    reference: Floats

    def strengths(self) -> dict[int, float]:
        """By the index of each predictor that takes two values or more, the strongest first."""
        encoding, shares = self.profile.encoding, self.profile.shares
        firsts, gaps = encoding.starts[:-1], encoding.starts[1:] - 1
        has_missing = np.array([each.has_missing for each in encoding.predictors], dtype=bool)
        counted = self.inside.copy()
        counted[gaps] &= has_missing
        counted[gaps[[isinstance(each, Category) for each in encoding.predictors]] - 1] = False
        weights, logs = shares * counted, self.logs.copy()
        varies = (np.add.reduceat(counted, firsts) > 1) & (np.add.reduceat(weights, firsts) > 0)
        # A gap with no effect of its own counts as typical, so a predictor that few have is weak.
        typical = look_up(logs, firsts + encoding.typical_positions)
        plain = gaps[~has_missing]
        weights[plain], logs[plain] = shares[plain], typical[~has_missing]

        def mean(values: Floats) -> Floats:
            return ratio(*(np.add.reduceat(x, firsts) for x in (weights * values, weights)))

        spread = np.sqrt(mean((logs - np.repeat(mean(logs), np.diff(encoding.starts))) ** 2))
        order = np.argsort(-spread, kind="stable")
        return {index: float(spread[index]) for index in order[varies[order]].tolist()}

    def effects(self) -> list[Effect]:
        return [self._effect(*each) for each in self.strengths().items()]

    def _effect(self, index: int, strength: float) -> Effect:
        predictor, span = self.profile.encoding.predictors[index], self.profile.encoding.span(index)
        change, inside, at = self.logs[span], self.inside[span], self.reference[index]
        values = predictor.levels if isinstance(predictor, Category) else predictor.knots
        shown = np.flatnonzero(inside[: len(values)])
        interval = None
        if self.errors is not None:
            margin = Z * self.errors[span][shown]
            interval = np.exp(change[shown] - margin), np.exp(change[shown] + margin)
        return Effect(
            predictor,
            values[int(at)] if at.is_integer() else predictor.typical or 0.0,
            tuple(values[i] for i in shown),
            np.exp(change[shown]),
            interval,
            float(np.exp(change[-1])) if predictor.has_missing and inside[-1] else None,
            strength,
            float(1 - self.profile.shares[span][-1]),
        )


def _of_leaf(study: Study, horizon: int, leaf: int) -> _Ratios:
    profile = study.tree_profile
    tree = study.model(TOPS).trees[horizon][0]
    encoding = profile.encoding
    inside, reference = group_values(profile, tree, leaf)
    errors = study.summaries.nodes[horizon][leaf].errors
    # Changing one input changes each regression's score by that input's own table.
    shifted = []
    for node in (tree.nodes[step] for step in tree.path(leaf)):
        changes, usual = encoding.against(node.slot_scores, reference)
        shifted.append(to_risk(node.learner, usual + np.r_[changes, 0]))
    log_odds = logit(np.array(tree.nodes[leaf].weights) @ shifted)
    return _Ratios(profile, log_odds[:-1] - log_odds[-1], errors, inside, reference)


def _of_regression(study: Study) -> _Ratios:
    model = study.model(REGRESSION)
    reference = model.encoding.typical_positions
    scores = model.encoding.against(model.slot_scores, reference)[0]
    inside = np.ones(len(scores), dtype=bool)
    errors = study.summaries.regression_errors
    return _Ratios(study.tree_profile, scores, errors, inside, reference)
