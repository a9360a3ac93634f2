"""The values that the patients of a tree's leaf can have, and a reference patient among them."""

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.inputs.conditions import meets
from riskcore.models.encoding import Category
from riskcore.models.tops.model import Tree
from riskcore.validation.profile import Profile


def group_values(profile: Profile, tree: Tree, leaf: int) -> tuple[Bools, Floats]:
    """Which slots lie inside the leaf, and each predictor's reference position.

    The reference is the cohort's typical value, unless the path splits on that predictor. It is then
    the median, or the commonest level, of the values that the path lets through.
    """
    encoding = profile.encoding
    inside = np.ones(encoding.starts[-1], dtype=bool)
    reference = encoding.typical_positions
    for node in (tree.nodes[step] for step in tree.path(leaf)):
        if node.condition is None:
            continue
        index = encoding.names.index(node.condition.column)
        predictor = encoding.predictors[index]
        values = predictor.levels if isinstance(predictor, Category) else predictor.knots
        frame = pd.DataFrame({predictor.name: [*values, None]})
        kept = inside[encoding.span(index)]  # a view
        kept[np.r_[: len(values), -1]] &= meets(frame, node.condition) == node.met
        shares = (profile.shares[encoding.span(index)] + 1e-9)[: len(values)] * kept[: len(values)]
        if not shares.any():
            reference[index] = predictor.slots - 1 - (not kept[-1])
        elif isinstance(predictor, Category):
            reference[index] = shares.argmax()
        else:
            reference[index] = np.searchsorted(shares.cumsum(), shares.sum() / 2)
    return inside, reference
