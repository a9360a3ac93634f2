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
        draw.show(
            *performance.external(study, saved), key=f"{saved.name}:{saved.before_recalibration}"
        )
    navigation.next_step("Validate it on local patients", "new_data")
    navigation.stop()

validation = study.validation
draw.say(updates.verdict(study) if study.update else paragraph(verdict_of(study)), "lead")
draw.show(Items(warnings[:3], "warning"))
if meaning := design.what_risks_mean(study):
    draw.say(meaning, "small")
if warnings[3:]:
    draw.folded_blocks(
        counted(len(warnings) - 3, "more warning"), lambda: [Items(warnings[3:], "warning")]
    )
if study.update:
    draw.show(updates.before_and_after(study, study.update, study.chosen))
    draw.show(*updates.calibration_change(study, study.update))
    draw.heading("The models as they were trained")
horizon = navigation.choose_horizon(study)
result = validation.performances[horizon]
title = f"{study.question.describe(result.horizon)}: {result.events:,} events in {result.patients:,} patients"
draw.show(
    measures_table(result, f"Predicting {title}", performance.how_validated(study), explain=True)
)
curves = performance.curves(result)
draw.show(*curves[:2])
draw.folded_blocks(
    "ROC curve, distribution of risks, and differences between models",
    lambda: [*curves[2:], performance.differences_table(result)],
)

if validation.existing:
    draw.show(*existing.in_training(study), key="existing")
if validation.selection:
    draw.heading("The choice of predictors")
    draw.show(*selection.conclusion(study), *selection.charts(study))
    draw.folded_blocks("The choice in figures", lambda: selection.tables(study))

draw.heading("What a threshold means in people")
if drawn := result.models[study.chosen].curves:
    threshold = fields.one_of(
        "Flag patients whose risk is at least",
        drawn.decisions.thresholds.tolist(),
        f"explored:{opened.version.number}",
        lambda p: f"{100 * p:.4g}%",
        result.threshold,
        look="slider",
    )
    draw.show(*performance.in_people(result, study.chosen, threshold))
    if threshold != study.gate.plan.threshold:
        draw.say(
            f"This only explores. Decisions use {100 * study.gate.plan.threshold:g}%; to change that, set "
            "it on the Data page and train again.",
            "small",
        )

instability.show(opened)

if fold := draw.opened_fold("Results by subgroup"):
    with fold:
        patients = project.held_out(opened.version)
        column = None
        if patients:
            kinds = patients[0].table.kinds
            column = fields.choice(
                "Another subgroup",
                [name for name, kind in kinds.items() if kind in ("number", "binary", "category")],
                state.draft("subgroup", None),
                study.labels,
                blank="None",
            )
        draw.show(*performance.subgroups(study, patients, horizon, column))
if validation.sites:
    draw.folded_blocks("Leaving out one site at a time", lambda: performance.sites(study))
if checks := performance.further_checks(study):
    draw.folded_blocks(
        "Further checks: " + ", ".join(performance.names_of_checks(study)), lambda: checks
    )
deciding_model_form(opened)
navigation.next_step("Next: read the risk table", "risk_table")
