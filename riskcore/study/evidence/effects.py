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
from riskcore.study.evidence.leaf_groups import group_values
from riskcore.study.study import Study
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
    return _effects(profile, log_odds[:-1] - log_odds[-1], errors, inside, reference)


def regression_effects(study: Study) -> list[Effect]:
    """The baseline's odds or hazard ratios against the typical patient, the strongest first."""
    model = study.model(REGRESSION)
    reference = model.encoding.typical_positions
    scores = model.encoding.against(model.slot_scores, reference)[0]
    inside = np.ones(len(scores), dtype=bool)
    errors = study.summaries.regression_errors
    return _effects(study.tree_profile, scores, errors, inside, reference)


def _effects(
    profile: Profile, log_ratios: Floats, errors: Floats | None, inside: Bools, reference: Floats
) -> list[Effect]:
    encoding = profile.encoding
    effects = []
    for index, predictor in enumerate(encoding.predictors):
        span = encoding.span(index)
        change = log_ratios[span]
        shares = profile.shares[span]
        values = predictor.levels if isinstance(predictor, Category) else predictor.knots
        shown = np.flatnonzero(inside[span][: len(values)])
        with_missing = predictor.has_missing and inside[span][-1]
        slots = np.r_[shown, [predictor.slots - 1] * int(with_missing)].astype(int)
        if len(slots) < 2 or not shares[slots].any():
            continue
        at = reference[index]
        # A gap with no effect of its own counts as typical, so a predictor that few have is weak.
        spread = np.r_[change[slots], look_up(change, np.array([predictor.typical_position]))]
        weights = np.r_[shares[slots], shares[-1] * (not predictor.has_missing)]
        interval = None
        if errors is not None:
            margin = Z * errors[span][shown]
            interval = np.exp(change[shown] - margin), np.exp(change[shown] + margin)
        effect = Effect(
            predictor,
            values[int(at)] if at.is_integer() else predictor.typical or 0.0,
            tuple(values[i] for i in shown),
            np.exp(change[shown]),
            interval,
            float(np.exp(change[-1])) if with_missing else None,
            float(np.sqrt(np.cov(spread, aweights=weights, ddof=0))),
            float(1 - shares[-1]),
        )
        effects.append(effect)
    return sorted(effects, key=lambda effect: -effect.strength)


def by_strength(study: Study) -> list[str]:
    """The predictors, from the strongest to the weakest in ToPs at the primary horizon."""
    if not study.training:
        return list(study.model(PUBLISHED).definition.columns)
    tree = study.model(TOPS).trees[0][0]
    total = dict.fromkeys(study.description.profile.encoding.names, 0.0)
    for leaf in tree.leaves:
        patients = study.summaries.nodes[0][leaf].whole.patients
        for effect in leaf_effects(study, 0, leaf):
            total[effect.predictor.name] += effect.strength * patients
    for node in tree.nodes:
        if node.condition:
            total[node.condition.column] = np.inf
    return sorted(total, key=lambda name: -total[name])
