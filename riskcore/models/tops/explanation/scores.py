"""ToPs as tables of scores, from which a reader can work out a risk."""

import numpy as np
import pandas as pd

from riskcore.models.tops.explanation.tree import leaf_name
from riskcore.models.tops.kind import TOPS
from riskcore.report.blocks import Block, Listing, Text
from riskcore.report.content.full_model import CONDITION_COLUMNS, condition_cells, horizon_cells
from riskcore.report.content.slot_scores import (
    LOOK_UP,
    SCORE_COLUMNS,
    TO_RISK,
    recalibration_step,
    score_lines,
    score_text,
    scores_table,
    worked_scores,
)
from riskcore.report.explanation import Printed
from riskcore.stats.links import to_risk
from riskcore.study.evidence.effects import leaf_in_words
from riskcore.study.study import Study


def printed(study: Study, patient: pd.DataFrame) -> Printed:
    """The first tree at the primary horizon, with a patient worked through it."""
    model = study.model(TOPS)
    tree = model.trees[0][0]
    weights = {}
    for leaf in tree.leaves:
        along = zip(tree.path(leaf), tree.nodes[leaf].weights, strict=True)
        weights[leaf] = {step: weight for step, weight in along if weight}
    used = sorted({step for each in weights.values() for step in each})
    names = {step: f"Regression {place}" for place, step in enumerate(used, start=1)}
    learners = dict.fromkeys(TO_RISK[tree.nodes[step].learner] for step in used)
    how = LOOK_UP + (f" Then {next(iter(learners))}." if len(learners) == 1 else "")
    blocks: list[Block] = []
    if len(weights) > 1:
        how = (
            f"Find the patient's group, and take the weighted sum of its regressions' risks. {how}"
        )
        groups = []
        for leaf, each in weights.items():
            risk = " + ".join(f"{weight:.4f} × {names[step]}" for step, weight in each.items())
            groups.append([leaf_name(study, 0, leaf), leaf_in_words(study, 0, leaf), risk])
        note = "A missing value meets a condition only if that says “missing”."
        title = "The groups, and their weights"
        blocks.append(Listing(title, ["Group", "Who", "Risk"], groups, note))
    if model.tilts:
        how += f" Lastly, add {score_text(model.tilts[0])} to the risk's log odds, to reach the population's level."
    for step, name in names.items():
        node = tree.nodes[step]
        title = f"Scores of {name.lower() if len(names) > 1 else 'ToPs'}"
        note = f"Then {TO_RISK[node.learner]}." if len(learners) > 1 else ""
        blocks.append(scores_table(study, title, model.encoding, node.slot_scores, 0, note))
    leaf = int(tree.leaf_of(patient)[0])
    own = weights[leaf]
    columns = {
        names[step] if len(names) > 1 else "Score": (tree.nodes[step].slot_scores, 0.0)
        for step in own
    }
    rows, totals = worked_scores(study, model.encoding, patient, columns)
    scores = zip(own, totals, strict=True)
    risks = [float(to_risk(tree.nodes[step].learner, np.array(score))) for step, score in scores]
    rows.append(["Risk", "", *map(score_text, risks)])
    note = ""
    if len(weights) > 1:
        rows.append(["Weight", "", *map(score_text, own.values())])
        note = f"This patient is in {leaf_name(study, 0, leaf)}."
    example = Listing("The worked example", ["Predictor", "Value", *columns], rows, note)
    last_step = recalibration_step(study, TOPS.key)
    return Printed([Text(how), *blocks, *last_step], [example], from_typical=True)


def tables(study: Study) -> list[Listing]:
    """Each horizon's tree with all its digits. The tables are empty if ToPs is too large."""
    model, horizons = study.model(TOPS), horizon_cells(study)
    nodes, weights, scores = [], [], []
    for horizon, (tree, *_) in zip(horizons, model.trees if model.readable else (), strict=False):
        for index, node in enumerate(tree.nodes):
            parent = "" if node.parent is None else node.parent
            condition = condition_cells(node.condition)
            nodes.append([horizon, index, parent, *condition, int(node.met), node.learner])
            lines = score_lines(model.encoding, node.slot_scores)
            scores += [[horizon, index, *line] for line in lines]
        for leaf in tree.leaves:
            along = zip(tree.path(leaf), tree.nodes[leaf].weights, strict=True)
            weights += [[horizon, leaf, step, weight] for step, weight in along]
    shifts = list(zip(horizons, model.tilts, strict=False))
    columns = ["Horizon", "Node", "Parent", *CONDITION_COLUMNS, "Met", "Learner"]
    return [
        *([Listing("Tree shifts", ["Horizon", "Shift"], shifts)] if shifts else []),
        Listing("Tree nodes", columns, nodes),
        Listing("Path weights", ["Horizon", "Leaf", "Node", "Weight"], weights),
        Listing("Tree scores", ["Horizon", "Node", *SCORE_COLUMNS], scores),
    ]
