"""The Tree of Predictors, and what each leaf's model does."""

import streamlit as st

from riskcore.models.tops.explanation import tree
from riskcore.models.tops.kind import TOPS
from riskcore.report.blocks import Text
from riskcore.study.evidence.effects import leaf_effects, leaf_in_words
from riskcore.study.evidence.influence import by_influence
from riskcore.ui import navigation, state
from riskcore.ui.widgets import draw, fields

opened = navigation.need_model("This page draws the Tree of Predictors.", TOPS)
study = opened.study
navigation.onward("Next: try a patient", "patient")
conclusion = st.container(key="verdict")
horizon = navigation.choose_horizon(study)
leaves = study.model(TOPS).trees[horizon][0].leaves
how = "A Tree of Predictors (ToPs) splits the patients only where the predictors act differently."
with conclusion:
    said = f"{how} {tree.closest_split(study, horizon)}".strip()
    draw.show(*tree.conclusion(study, horizon), Text(said, "small"))

leaf = leaves[0]
if len(leaves) > 1:
    picture = st.container()
    leaf = fields.one_of(
        "Look at a group",
        leaves,
        "leaf",
        lambda x: f"{tree.leaf_name(study, horizon, x)}: {leaf_in_words(study, horizon, x)}",
    )
    with picture:
        draw.show(tree.diagram(study, horizon, leaf))

effects = {effect.predictor.name: effect for effect in leaf_effects(study, horizon, leaf)}
if len(leaves) == 1 and not horizon and study.chosen == TOPS.key:  # in the order of Results
    ranking = by_influence(study)
    effects = {name: effects[name] for name in ranking if name in effects}
charts = st.container()
label = "Predictors to draw, strongest first"
bound = state.draft(f"effects:{study.key}", tuple(effects)[:4])
names = fields.choices(label, list(effects), bound, study.label, max_selections=20)
if names or not effects:
    with charts:
        draw.show(*tree.effects(study, [effects[name] for name in names]))
if len(leaves) > 1:
    draw.folded_blocks("The groups in figures", lambda: [tree.leaves_table(study, horizon)])
label = "This group's patients, the weights along its path, and its calibration"
draw.folded_blocks(label, lambda: tree.leaf_detail(study, horizon, leaf))
