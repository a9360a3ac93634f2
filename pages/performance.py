"""The verdict, and the evidence for it."""

from riskcore.messages.notices import paragraph
from riskcore.report.blocks import Items, Text
from riskcore.report.content import design, existing, performance, selection, updates
from riskcore.report.content.cautions import beside_the_verdict, cautions
from riskcore.report.content.conclusion import verdict_of
from riskcore.report.content.measures import measures_table
from riskcore.text import counted
from riskcore.ui import navigation, state
from riskcore.ui.performance import instability
from riskcore.ui.performance.deciding_model import deciding_model_form
from riskcore.ui.widgets import draw, fields

opened = navigation.need_study("This page says how well the models work, and which to use.")
project = opened.project
study = opened.study
warnings = cautions(study) if study.update else beside_the_verdict(study)

if not study.training:
    draw.show(Text(updates.verdict(study), "lead"), Items(warnings, "warning"))
    draw.show(*updates.local_evidence(study))
    for saved in study.external:
        key = f"{saved.name}:{saved.before_recalibration}"
        draw.show(*performance.external(study, saved), key=key)
    navigation.next_step("Validate it on local patients", "new_data")
    navigation.stop()

validation = study.validation
draw.lead(updates.verdict(study) if study.update else paragraph(verdict_of(study)))
draw.show(Items(warnings[:3], "warning"))
if meaning := design.what_risks_mean(study):
    draw.small(meaning)
if more := warnings[3:]:
    draw.folded_blocks(counted(len(more), "more warning"), lambda: [Items(more, "warning")])
if study.update:
    draw.show(updates.before_and_after(study, study.update, study.chosen))
    draw.show(*updates.calibration_change(study, study.update))
    draw.heading("The models as they were trained")
horizon = navigation.choose_horizon(study)
result = validation.performances[horizon]
title = f"{study.question.describe(result.horizon)}: {result.events:,} events in {result.patients:,} patients"
how = performance.how_validated(study)
draw.show(measures_table(result, f"Predicting {title}", how, explain=True))
curves = performance.curves(result)
draw.show(*curves[:2])
label = "ROC curve, distribution of risks, and differences between models"
draw.folded_blocks(label, lambda: [*curves[2:], performance.differences_table(result)])

if validation.existing:
    draw.show(*existing.in_training(study), key="existing")
if validation.selection:
    draw.heading("The choice of predictors")
    draw.show(*selection.conclusion(study), *selection.charts(study))
    draw.folded_blocks("The choice in figures", lambda: selection.tables(study))

draw.heading("What a threshold means in people")
if drawn := result.models[study.chosen].curves:
    label = "Flag patients whose risk is at least"
    stops = {risk: f"{100 * risk:.4g}%" for risk in drawn.decisions.thresholds.tolist()}
    draft = f"explored:{opened.version.number}"
    threshold = fields.one_of(label, stops, draft, default=result.threshold, look="slider")
    draw.show(*performance.in_people(result, study.chosen, threshold))
    if threshold != study.gate.plan.threshold:
        draw.small(
            f"This only explores. Decisions use {100 * study.gate.plan.threshold:g}%; to change that, set "
            "it on the Data page and train again."
        )

instability.show(opened)

if fold := draw.opened_fold("Results by subgroup"):
    with fold:
        patients = project.held_out(opened.version)
        column = None
        if patients:
            kinds = patients[0].table.kinds
            names = [n for n, kind in kinds.items() if kind in ("number", "binary", "category")]
            bound = state.draft("subgroup", None)
            column = fields.choice("Another subgroup", names, bound, study.labels, blank="None")
        draw.show(*performance.subgroups(study, patients, horizon, column))
if validation.sites:
    draw.folded_blocks("Leaving out one site at a time", lambda: performance.sites(study))
if checks := performance.further_checks(study):
    label = "Further checks: " + ", ".join(performance.names_of_checks(study))
    draw.folded_blocks(label, lambda: checks)
deciding_model_form(opened)
navigation.next_step("Next: read the risk table", "risk_table")
