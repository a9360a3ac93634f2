"""The figures behind the verdict, a fold for each topic."""

from riskcore.messages.notices import worded
from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.blocks import Block, Text
from riskcore.report.content import design, existing, performance, selection, updates
from riskcore.report.content.measures import measures_table
from riskcore.report.content.parameters import sample_size
from riskcore.study.study import Study
from riskcore.ui import navigation, state
from riskcore.ui.results import instability
from riskcore.ui.results.deciding_model import deciding_model_form
from riskcore.ui.widgets import draw, fields


def show(opened: VersionInUse) -> None:
    """Draws the folds that this version has something for."""
    study = opened.study
    draw.heading("The evidence in detail")
    if not study.training:
        if local := updates.local_evidence(study):
            draw.folded_blocks("Every measure, on the local patients", lambda: local)
        for place, saved in enumerate(study.external, 1):
            label = f"Validation {place}: {draw.literal(saved.name)}"
            draw.folded(label, draw.show, *performance.external(study, saved), key=label)
        return
    validation = study.validation
    if update := study.update:
        change = updates.calibration_change(study, update)
        table = updates.before_and_after(study, update, study.chosen)
        draw.folded_blocks("Before and after recalibration", lambda: [table, *change])
        draw.small("The rest is about the models as they were trained.")
    horizon = navigation.choose_horizon(study)
    result = validation.performances[horizon]
    draw.folded_blocks("Every model, by every measure", lambda: _measures(study, horizon))
    draw.folded_blocks("Calibration, decision and ROC curves", lambda: performance.curves(result))
    draw.folded("Let another model make the decisions", deciding_model_form, opened)
    if validation.existing:
        draw.folded_blocks(
            "Against the existing score or model", lambda: existing.in_training(study)
        )
    if validation.selection:
        parts = (selection.conclusion, selection.charts, selection.tables)
        draw.folded_blocks(
            "The choice of predictors", lambda: [b for part in parts for b in part(study)]
        )
    draw.folded("Results by subgroup", _subgroups, opened, horizon)
    if validation.sites:
        draw.folded_blocks("Leaving out one site at a time", lambda: performance.sites(study))
    if checks := performance.further_checks(study):
        label = "Further checks: " + ", ".join(performance.names_of_checks(study))
        draw.folded_blocks(label, lambda: checks)
    draw.folded("How far the risks could move", instability.show, opened)


def _measures(study: Study, horizon: int) -> list[Block]:
    result = study.validation.performances[horizon]
    title = f"{study.question.describe(result.horizon)}: {result.events:,} events in {result.patients:,} patients"
    how = f"{performance.how_validated(study)} {design.what_risks_mean(study)}".strip()
    size = sample_size(study)
    return [
        measures_table(result, f"Predicting {title}", how, explain=True),
        *performance.in_people(result, study.chosen, result.threshold)[1:],
        performance.differences_table(result),
        Text(f"For {study.deciding.in_a_sentence}: {worded(size.notice)}", "small"),
    ]


def _subgroups(opened: VersionInUse, horizon: int) -> None:
    study, patients = opened.study, opened.project.held_out(opened.version)
    column = None
    if patients:
        kinds = patients[0].table.kinds
        names = [n for n, kind in kinds.items() if kind in ("number", "binary", "category")]
        bound = state.draft("subgroup", None)
        column = fields.choice("Another subgroup", names, bound, study.labels, blank="None")
    draw.show(*performance.subgroups(study, patients, horizon, column))
