"""Each predictor's effect within a leaf, from the model alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from riskcore.arrays import Floats
from riskcore.inputs.conditions import describe, meets
from riskcore.models.encoding import Category, Encoder
from riskcore.models.tops.fitting import TOPS
from riskcore.stats.links import to_risk
from riskcore.study.study import Study


@dataclass(frozen=True)
class Effect:
    """Odds ratios against the predictor's typical value, with all else typical."""

    predictor: Encoder
    values: tuple[float | str, ...]  # the knots or levels that occur in the leaf
    odds_ratios: Floats
    when_missing: float | None
    strength: float  # the standard deviation of the log odds ratio over the cohort


def leaf_in_words(study: Study, horizon: int, node: int) -> str:
    tree = study.model(TOPS).trees[horizon][0]
    steps = [tree.nodes[step] for step in tree.path(node)]
    parts = [
        describe(
            study.labels.condition(step.condition),
            step.met,
            or_missing=study.description.has_gaps(step.condition.column),
        )
        for step in steps
        if step.condition
    ]
    return ", and ".join(parts) or "all patients"


def leaf_effects(study: Study, horizon: int, leaf: int) -> list[Effect]:
    """Works out each predictor's effect within a leaf, the strongest first."""
    profile = study.description.profile
    tree = study.model(TOPS).trees[horizon][0]
    encoding = profile.encoding
    path = [tree.nodes[step] for step in tree.path(leaf)]
    typical = np.array(
        [[predictor.typical_position for predictor in encoding.predictors]], dtype=float
    )
    # Changing one input changes each regression's score by that input's own table.
    shifted = []
    for node in path:
        at_typical = [
            encoding.effect(index, node.slot_scores, typical)[0] for index in range(typical.size)
        ]
        score = node.slot_scores - np.repeat(at_typical, np.diff(encoding.starts)) + sum(at_typical)
        shifted.append(to_risk(node.learner, np.r_[score, sum(at_typical)]))
    log_odds = logit(np.array(tree.nodes[leaf].weights) @ shifted)
    effects = []
    for index, predictor in enumerate(encoding.predictors):
        change = log_odds[encoding.span(index)] - log_odds[-1]
        shares = profile.shares[encoding.span(index)]
        values = predictor.levels if isinstance(predictor, Category) else predictor.knots
        frame = pd.DataFrame({predictor.name: [*values, None]})
        inside = np.ones(len(values) + 1, dtype=bool)
        for node in path:
            if node.condition and node.condition.column == predictor.name:
                inside &= meets(frame, node.condition) == node.met
        slots = np.r_[np.arange(len(values)), predictor.slots - 1][inside]
        if len(slots) < 2 or not shares[slots].any():
            continue
        shown = np.flatnonzero(inside[:-1])
        when_missing = float(np.exp(change[-1])) if predictor.has_missing and inside[-1] else None
        strength = float(np.sqrt(np.cov(change[slots], aweights=shares[slots], ddof=0)))
        effects.append(
            Effect(
                predictor,
                tuple(values[i] for i in shown),
                np.exp(change[shown]),
                when_missing,
                strength,
            )
        )
    return sorted(effects, key=lambda effect: -effect.strength)


def by_influence(study: Study) -> list[str]:
    """The predictors, from the most to the least influential in ToPs at the primary horizon."""
    tree = study.model(TOPS).trees[0][0]
    total = dict.fromkeys(study.description.profile.encoding.names, 0.0)
    for leaf in tree.leaves:
        for effect in leaf_effects(study, 0, leaf):
            total[effect.predictor.name] += (
                effect.strength * study.summaries.nodes[0][leaf].whole.patients
            )
    for node in tree.nodes:
        if node.condition:
            total[node.condition.column] = np.inf
    return sorted(total, key=lambda name: -total[name])
