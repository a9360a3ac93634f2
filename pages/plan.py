"""How many patients a study needs. It takes no data."""

import streamlit as st

from riskcore.editing.planning import read_plan
from riskcore.report.blocks import Text
from riskcore.report.content.size import plan_chart, planned
from riskcore.ui import navigation, state
from riskcore.ui.widgets import draw, fields

draw.say("Work out how many patients it takes to develop a model, or to validate one.")
texts: dict[str, str] = {}


def row(**asked: tuple[str, str]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name, (label, example) in asked.items():
            bound = state.draft(f"plan:{name}", "")
            texts[name] = fields.text(label, bound, placeholder=example, width=250)


row(
    risk=("Patients who have the event (%)", "Such as 12"),
    parameters=("Parameters of all candidate predictors", "Empty for a validation alone"),
    patients=("Patients that you have", "Optional"),
)
row(auc=("Expected AUC", "From earlier studies"), r2=("Or expected Cox–Snell R²", "Optional"))
if fields.tick("The outcome has follow-up times", state.draft("plan:timed", False)):
    draw.small("The percentage above is then the risk by the horizon.")
    row(
        horizon=("Horizon", "Such as 5"),
        follow_up=("Mean follow-up, in the same unit", "Such as 3.5"),
    )
if not texts["risk"].strip():
    draw.note("Start with the percentage of patients who have the event.")
    navigation.stop()
plan = read_plan(texts)
blocks = planned(plan)
draw.show(*(each for each in blocks if isinstance(each, Text)))
draw.chart(plan_chart(plan), titled=False)
draw.folded_blocks(
    "How that is worked out", lambda: [each for each in blocks if not isinstance(each, Text)]
)
