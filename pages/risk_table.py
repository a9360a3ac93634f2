"""The risk table and its modules."""

import streamlit as st

from riskcore.models.modular.explanation import risk_chart, rules, table
from riskcore.models.modular.explanation.handouts import bedside_card, risk_table_numbers
from riskcore.models.modular.kind import MODULAR
from riskcore.report.blocks import Items
from riskcore.report.content.cautions import in_brief
from riskcore.report.content.version import marks, stopped
from riskcore.report.documents import marked
from riskcore.report.files import pdf_file
from riskcore.ui import navigation, state
from riskcore.ui.report import manuscript
from riskcore.ui.risk_table import chart
from riskcore.ui.widgets import downloads, draw, fields

opened = navigation.need_model("This page shows the risk table and its modules.", MODULAR)
project = opened.project
study = opened.study
stops = bool(stopped(opened))
functions = study.model(MODULAR).functions

conclusion = st.container()
horizon = 0
if risk_chart.is_drawn(study):
    horizon = navigation.choose_horizon(study)
    navigation.fragment(lambda: chart.chart(study, horizon, stops))()
else:
    draw.show(*risk_chart.picture(study))
with conclusion:
    draw.show(table.conclusion(study, horizon))
cautions = Items(in_brief(study, MODULAR.key), "warning")
draw.show(risk_chart.who_decides(study, stops, horizon), cautions)
with st.container(horizontal=True):
    downloads.button(
        project,
        "Bedside card (PDF)",
        "bedside-card.pdf",
        lambda: pdf_file(marked(bedside_card(study, stops, horizon), marks(opened))),
    )
    downloads.table(project, "Table", "risk-table", lambda typed: risk_table_numbers(study, typed))
manuscript.hiding_remark()
if risk_chart.is_drawn(study):
    draw.folded_blocks("The rows as a list, with counts", lambda: [table.risk_table(study)])
if functions:
    label = "Each module's truth table"
    draw.folded_blocks(label, lambda: [rules.truth_table(study, each) for each in functions])
if study.recalibration:
    draw.small("The results below are from training, before the recalibration.")
draw.show(*table.held_out(study, horizon=horizon))

if curves := study.summaries.row_curves:
    order = table.row_order(study)
    rows = sorted((curve.row for curve in curves), key=order.index)
    names = {row: f"Row {order.index(row) + 1}" for row in rows}
    bound = state.draft(f"curves:{opened.version.number}", ())
    chosen = fields.choices(
        "Rows to draw", names, bound, placeholder="The six largest", max_selections=8
    )
    draw.show(*table.survival_curves(study, chosen=chosen))

if functions:
    draw.heading("Inside the modules")
    draw.folded_blocks("Diagram: from conditions to risk", lambda: rules.diagram(study))
    if fold := draw.opened_fold("A module's conflict graph and its cut"):
        with fold:
            modules = {index: each.module.name for index, each in enumerate(functions)}
            index = fields.one_of("Module", modules, "module")
            graph = rules.conflict_graph(study, index)
            draw.show(graph, rules.truth_table(study, functions[index]))
    label = "How often each condition recurs across the folds"
    draw.folded_blocks(label, lambda: rules.recurrence(study))
with st.container(horizontal=True):
    navigation.next_step("Next: read the tree", "tree")
    navigation.next_step("Edit or rename the modules", "modules", primary=False)
