"""The three documents: the report, the bedside card and a patient's page."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from riskcore.formats.settings import settings_to_json
from riskcore.models.modular.fitting import MODULAR
from riskcore.models.points.fitting import POINTS
from riskcore.models.registry import MODELS
from riskcore.models.tops.fitting import TOPS
from riskcore.report import published_report
from riskcore.report.cautions import EDITED, SIMULATED, cautions, in_brief
from riskcore.report.content import Block, Document, Heading, Items, Section, Text
from riskcore.report.hiding import NOTHING_HIDDEN, Hiding
from riskcore.report.sections import (
    cohort,
    design,
    existing,
    gate,
    measures,
    methods,
    modular,
    patient,
    performance,
    points,
    preparation,
    published,
    risk_chart,
    rules,
    selection,
    specified,
    tree,
    updates,
)
from riskcore.report.wording import worded
from riskcore.study.effects import leaf_effects, leaf_in_words
from riskcore.study.study import Study
from riskcore.study.whatif import Assessment

_EFFECTS_OF_ONE_LEAF = 6
_EFFECTS_OF_EACH_LEAF = 2
_WARNINGS_IN_FRONT = 5


def _title(study: Study, horizon: int = 0) -> str:
    return f"Risk of {study.question.describe(study.question.axis[horizon])}"


def _subtitle(study: Study) -> str:
    source = study.provenance
    how = "trained" if study.is_trained else "a published model that was entered"
    return f"From {source.file_name}, {how} on {source.trained}. Model fingerprint {study.key}."


def marked(document: Document, marks: Sequence[str]) -> Document:
    """Opens a document with the marks of the page that it was made from."""
    first, *rest = document.sections
    first = replace(first, blocks=[Items(marks, "warning"), *first.blocks])
    return replace(document, sections=[first, *rest]) if marks else document


def report(study: Study, hiding: Hiding = NOTHING_HIDDEN) -> Document:
    sections = (_sections if study.is_trained else published_report.sections)(study, hiding)
    return Document(
        _title(study), _subtitle(study), [section for section in sections if section.blocks]
    )


def _sections(study: Study, hiding: Hiding) -> list[Section]:
    warnings = cautions(study, hiding)
    inference = study.summaries.inference
    has_points = POINTS.key in study.models
    settings = json.dumps(
        json.loads(settings_to_json(study.settings.without_cells())), ensure_ascii=False
    )
    return [
        Section("", _first_page(study, warnings, hiding)),
        Section("Patients", _patients(study, warnings[_WARNINGS_IN_FRONT:], hiding), new_page=True),
        Section(
            "The choice of predictors",
            [*selection.conclusion(study), *selection.charts(study), *selection.tables(study)],
        ),
        Section("The risk table's modules", _modules(study, hiding)),
        Section("The Tree of Predictors", _trees(study, hiding)),
        Section("Your regression", specified.blocks(study, inference, hiding) if inference else []),
        Section("The points score", points.card(study, hiding=hiding) if has_points else [], True),
        Section("The published model", published.blocks(study)),
        Section("Performance", _performance(study, hiding)),
        Section("Sites", performance.sites(study, hiding)),
        Section(
            "External validation",
            [
                block
                for each in study.external
                for block in performance.external(study, each, hiding)
            ],
        ),
        Section("The gate", gate.in_full(study, hiding)),
        Section("Limitations", [methods.limitations(study)]),
        Section("Methods", [methods.methods_paragraph(study), methods.tripod_checklist()]),
        Section(
            "Provenance",
            [methods.provenance_table(study), Heading("Settings"), Text(settings, "small")],
        ),
    ]


def _first_page(study: Study, warnings: list[str], hiding: Hiding) -> list[Block]:
    more = len(warnings) - _WARNINGS_IN_FRONT
    summary = (
        f"{cohort.events_in_words(study.description, study.question)}. "
        f"There were {len(study.description.characteristics):,} predictors. "
        + (
            f"Decisions come from: {MODELS[study.chosen].title}."
            if study.gate.plan.approved
            else "No decisions are given."
        )
    )
    evidence = (
        replace(
            updates.before_and_after(study, study.update, study.chosen, hiding),
            title="Before and after recalibration",
        )
        if study.update
        else measures.measures_table(
            study.performance, "Performance", performance.how_validated(study), measures.HEADLINE
        )
    )
    return [
        Text(updates.verdict(study, hiding), "lead"),
        Text(summary),
        *selection.conclusion(study),
        *design.summary(study, hiding),
        *preparation.when_it_applies(study),
        evidence,
        *risk_chart.picture(study, hiding),
        Items(
            [
                *warnings[:_WARNINGS_IN_FRONT],
                *([f"{more} more, under “Patients”."] if more > 0 else []),
            ],
            "warning",
        ),
        Text(
            " ".join(
                [methods.INTENDED_USE, methods.NOT_A_DEVICE, *([hiding.note] if hiding else [])]
            ),
            "small",
        ),
    ]


def _patients(study: Study, warnings: list[str], hiding: Hiding) -> list[Block]:
    described = study.description
    return [
        Items(warnings, "warning"),
        *preparation.steps_table(study),
        cohort.flow_table(described.flow, study.labels, hiding),
        Text(worded(described.sample_size.notice)),
        cohort.characteristics_table(described, study.label, hiding),
        *cohort.missing_data(described, study.label, study.settings.learn_missing, hiding),
        cohort.left_out_table(described.left_out),
        *cohort.labels_table(study.labels),
        Heading("Reading notes"),
        cohort.reading_notes(described.reading, hiding),
    ]


def _modules(study: Study, hiding: Hiding) -> list[Block]:
    return [
        modular.conclusion(study),
        *([Text(EDITED, "warning")] if study.settings.edited_after_results else []),
        *([modular.risk_table(study, hiding)] if risk_chart.is_drawn(study) else []),
        *modular.held_out(study, hiding),
        *modular.survival_curves(study, hiding),
        *rules.diagram(study),
        *(
            rules.truth_table(study, function, hiding)
            for function in study.model(MODULAR).functions
        ),
        *rules.recurrence(study),
    ]


def _trees(study: Study, hiding: Hiding) -> list[Block]:
    blocks: list[Block] = []
    for horizon, trees in enumerate(study.model(TOPS).trees):
        leaves = trees[0].leaves
        blocks += tree.conclusion(study, horizon)
        if len(leaves) > 1:
            blocks += [
                tree.diagram(study, horizon, hiding=hiding),
                tree.leaves_table(study, horizon, hiding),
            ]
        for leaf in leaves if horizon == 0 else ():
            strongest = leaf_effects(study, 0, leaf)[
                : _EFFECTS_OF_ONE_LEAF if len(leaves) == 1 else _EFFECTS_OF_EACH_LEAF
            ]
            blocks += [
                Heading(f"The strongest effects: {leaf_in_words(study, 0, leaf)}"),
                *tree.effects(study, strongest),
            ]
    return blocks


def _performance(study: Study, hiding: Hiding) -> list[Block]:
    blocks: list[Block] = [Text(performance.how_validated(study))]
    for result in study.validation.performances:
        counts = (
            ""
            if result is not study.performance and hiding
            else f"{result.events:,} of {result.patients:,} had the event."
        )
        blocks.append(
            measures.measures_table(
                result, f"For {study.question.describe(result.horizon)}", counts
            )
        )
    primary = study.performance
    return [
        *blocks,
        *performance.curves(primary, hiding),
        performance.differences_table(primary),
        *performance.in_people(primary, study.chosen, primary.threshold, hiding),
        *(performance.breakdown_table(study, each, hiding) for each in study.validation.subgroups),
        *performance.further_checks(study, hiding),
        *existing.in_training(study, hiding),
    ]


def _footnotes(study: Study) -> list[Block]:
    return [
        Items([SIMULATED] if study.provenance.simulated else [], "warning"),
        Text(methods.NOT_A_DEVICE, "small"),
    ]


def bedside_card(study: Study, stopped: bool = False, horizon: int = 0) -> Document:
    """The risk table's page on one sheet. A model that is `stopped` gives no decisions."""
    auc = study.validation.performances[horizon].models[MODULAR.key].auc.text(2)
    blocks = [
        Text("Tick what applies, to see which modules are on. Then find their risk.", "lead"),
        *risk_chart.picture(study, horizon=horizon, stopped=stopped),
        risk_chart.who_decides(study, stopped),
        *preparation.when_it_applies(study),
        *preparation.formulas_in_words(study, list(study.model(MODULAR).inputs)),
        Items(in_brief(study), "warning"),
        Text(
            f"{cohort.events_in_words(study.description, study.question)}. "
            f"The table's cross-validated AUC is {auc}. {methods.NOT_A_DEVICE}",
            "small",
        ),
    ]
    return Document(_title(study, horizon), _subtitle(study), [Section("", blocks)])


def points_card(study: Study, stopped: bool = False) -> Document:
    events = f"{cohort.events_in_words(study.description, study.question)}. "
    blocks = [
        *points.in_use(study, stopped),
        *preparation.when_it_applies(study),
        *preparation.formulas_in_words(study, list(study.models[points.key_in(study)].inputs)),
        Items(in_brief(study), "warning"),
        Text(events * study.has_met_patients + methods.NOT_A_DEVICE, "small"),
    ]
    return Document(_title(study), _subtitle(study), [Section("", blocks)])


def patient_page(
    study: Study, version: int, assessment: Assessment, pinned: Assessment | None = None
) -> Document:
    blocks = [
        Text(
            "Patient: ______________________________      Clinician: ______________________________"
        ),
        *patient.headline(study, assessment),
        *patient.pictures(study, assessment),
        *patient.why(study, assessment),
        patient.risks_table(study, assessment),
        *([patient.comparison(study, pinned, assessment)] if pinned else []),
        *([rules.rules_table(study, assessment.outputs)] if study.is_trained else []),
        patient.inputs_in_words(study, assessment),
        *preparation.when_it_applies(study),
        *_footnotes(study),
    ]
    return Document(
        _title(study),
        f"Assessed on {date.today().isoformat()}, with version {version}. {_subtitle(study)}",
        [Section("", blocks)],
    )
