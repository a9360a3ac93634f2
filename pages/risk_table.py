"""The risk table and its modules."""

import streamlit as st

from riskcore.models.modular.fitting import MODULAR
from riskcore.report.cautions import EDITED
from riskcore.report.content import Items
from riskcore.report.documents import bedside_card, marked
from riskcore.report.files import pdf_file
from riskcore.report.sections import modular as sections
from riskcore.report.sections.standing import marks, stopped
from riskcore.report.spreadsheets import for_excel, risk_table_numbers, to_csv
from riskcore.ui import downloads, draw, fields, navigation, state

opened = navigation.need_study("This page shows the risk table and its modules.")
project = opened.project
study = opened.study
stops = bool(stopped(opened)) or not study.gate.plan.approved
functions = study.model(MODULAR).functions

draw.show(
    sections.conclusion(study), Items([EDITED] * study.settings.edited_after_results, "warning")
)
draw.show(*([sections.rules_table(study)] if functions else []), sections.risk_table(study))
with st.container(horizontal=True):
    downloads.button(
        project,
        "Table as CSV",
        "risk-table.csv",
        lambda: for_excel(to_csv(risk_table_numbers(study))),
    )
    downloads.button(
        project,
        "Bedside card (PDF)",
        "bedside-card.pdf",
        lambda: pdf_file(marked(bedside_card(study, stopped=stops), marks(opened))),
    )
if study.recalibration:
    draw.say("The results below are from training, before the recalibration.", "small")
draw.show(*sections.held_out(study))

if curves := study.summaries.row_curves:
    order = sections.row_order(study)
    rows = sorted((curve.row for curve in curves), key=order.index)
    chosen = fields.choices(
        "Rows to draw",
        rows,
        state.draft(f"curves:{opened.version.number}", ()),
        lambda row: f"Row {order.index(row) + 1}",
        placeholder="The six largest",
        max_selections=8,
    )
    draw.show(*sections.survival_curves(study, chosen=chosen))

if functions:
    draw.heading("Inside the modules")
    index = fields.one_of(
        "Module", range(len(functions)), "module", lambda i: functions[i].module.name
    )
    draw.show(sections.truth_table(study, functions[index]))
    draw.folded_blocks("Diagram: from conditions to risk", lambda: sections.diagram(study))
    draw.folded_blocks(
        "This module's conflict graph and its cut", lambda: [sections.conflict_graph(study, index)]
    )
    draw.folded_blocks(
        "How often each condition recurs across the folds", lambda: sections.recurrence(study)
    )
with st.container(horizontal=True):
    navigation.next_step("Next: read the tree", "tree")
    navigation.next_step("Edit the modules", "modules", primary=False)
