"""The risk table and its modules."""

import streamlit as st

from riskcore.models.modular.explanation import risk_chart, rules, table
from riskcore.models.modular.explanation.handouts import bedside_card, risk_table_numbers
from riskcore.models.modular.kind import MODULAR
from riskcore.report.blocks import Items, Text
from riskcore.report.content.cautions import of_another_model
from riskcore.report.content.version import marks, stopped
from riskcore.report.documents import marked
from riskcore.report.files import pdf_file
from riskcore.ui import navigation, state
from riskcore.ui.report import manuscript
from riskcore.ui.risk_table import chart
from riskcore.ui.widgets import downloads, draw, fields

HOW_TO_USE = (
    "A module is a checklist that is on or off. Tick a patient's lines to find their square."
)

opened = navigation.need_model("This page shows the risk table and its modules.", MODULAR)
project = opened.project
study = opened.study
stops = bool(stopped(opened))
functions = study.model(MODULAR).functions

navigation.onward("Edit or rename the modules", "modules", primary=False)
navigation.onward("Next: read the tree", "tree")
conclusion = st.container(key="verdict")
horizon = 0
if risk_chart.is_drawn(study):
    horizon = navigation.choose_horizon(study)
    navigation.fragment(lambda: chart.chart(study, horizon, stops))()
else:
    draw.show(*risk_chart.picture(study))
with conclusion:
    how = HOW_TO_USE if risk_chart.is_drawn(study) else ""
    decides = risk_chart.who_decides(study, stops, horizon).text
    draw.show(table.conclusion(study, horizon), Text(f"{how} {decides}".strip(), "small"))
draw.show(Items(of_another_model(study, MODULAR.key), "warning"))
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
if fold := draw.opened_fold("Do its risks come true?"):
    with fold:
        if study.recalibration:
            draw.small("These results are from training, before the recalibration.")
        draw.show(*table.held_out(study, horizon))
if (curves := study.summaries.row_curves) and (fold := draw.opened_fold("Risk over time, by row")):
    with fold:
        rows = sorted((curve.row for curve in curves), key=table.row_order(study).index)
        names = {row: table.row_name(study, row) for row in rows}
        bound = state.draft(f"curves:{opened.version.number}", ())
        chosen = fields.choices(
            "Rows to draw", names, bound, placeholder="The six largest", max_selections=8
        )
        draw.show(*table.survival_curves(study, chosen=chosen))

if functions:
    draw.folded_blocks("Diagram: from conditions to risk", lambda: rules.diagram(study))
    if fold := draw.opened_fold("A module's conflict graph and its cut"):
        with fold:
            modules = {index: each.module.name for index, each in enumerate(functions)}
            index = fields.one_of("Module", modules, "module")
            graph = rules.conflict_graph(study, index)
            draw.show(graph, rules.truth_table(study, functions[index]))
    label = "How often each condition recurs across the folds"
    draw.folded_blocks(label, lambda: rules.recurrence(study))
