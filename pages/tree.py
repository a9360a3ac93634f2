"""The Tree of Predictors, and what each leaf's model does."""

import streamlit as st

from riskcore.models.tops.explanation import tree
from riskcore.models.tops.kind import TOPS
from riskcore.study.evidence.effects import leaf_effects, leaf_in_words
from riskcore.ui import navigation, state
from riskcore.ui.widgets import draw, fields

study = navigation.need_model("This page draws the Tree of Predictors.", TOPS).study
conclusion = st.container()
horizon = navigation.choose_horizon(study)
with conclusion:
    draw.show(*tree.conclusion(study, horizon))

leaves = study.model(TOPS).trees[horizon][0].leaves
leaf = leaves[0]
if len(leaves) > 1:
    picture = st.container()
    draw.show(tree.leaves_table(study, horizon))
    leaf = fields.one_of(
        "Look at a group",
        leaves,
        "leaf",
        lambda x: f"{tree.leaf_name(study, horizon, x)}: {leaf_in_words(study, horizon, x)}",
    )
    with picture:
        draw.show(tree.diagram(study, horizon, leaf))
who, *detail = tree.leaf_detail(study, horizon, leaf)
draw.show(who)
draw.folded_blocks("Weights along its path, and its calibration", lambda: detail)

draw.heading("Each predictor's effect")
effects = {effect.predictor.name: effect for effect in leaf_effects(study, horizon, leaf)}
label = "Predictors to draw, strongest first"
bound = state.draft(f"effects:{study.key}", tuple(effects)[:4])
names = fields.choices(label, list(effects), bound, study.label, max_selections=20)
if names or not effects:
    draw.show(*tree.effects(study, [effects[name] for name in names]))
navigation.next_step("Next: try a patient", "patient")
