"""The sections of a report on a published model alone. Its only evidence is from local patients."""

from riskcore.report.cautions import cautions
from riskcore.report.content import Block, Items, Section, Text
from riskcore.report.hiding import Hiding
from riskcore.report.sections import (
    cohort,
    gate,
    measures,
    methods,
    performance,
    published,
    updates,
)
from riskcore.study.study import Study


def evidence(study: Study, hiding: Hiding) -> list[Block]:
    """What the patients that it was approved or recalibrated on say, unless a validation says the same."""
    if (update := study.update) is None or (study.external and not study.recalibration):
        return []
    title = "Recalibrated, and held out" if study.recalibration else "As published"
    return [
        *(
            [updates.before_and_after(study, update, study.chosen, hiding)]
            * bool(study.recalibration)
        ),
        measures.measures_table(update.after, title, ""),
        *performance.curves(update.after, hiding),
    ]


def sections(study: Study, hiding: Hiding) -> list[Section]:
    described = study.description
    first: list[Block] = [
        Text(updates.verdict(study), "lead"),
        Items(cautions(study, hiding), "warning"),
        *published.blocks(study),
        Text(" ".join([methods.NOT_A_DEVICE, *([hiding.note] if hiding else [])]), "small"),
    ]
    patients: list[Block] = []
    if study.update:
        patients += [
            Text(f"{cohort.events_in_words(described, study.question)}."),
            cohort.characteristics_table(described, study.label, hiding),
        ]
    return [
        Section("", first),
        Section("Local patients", [*patients, *evidence(study, hiding)]),
        Section(
            "External validation",
            [
                block
                for each in study.external
                for block in performance.external(study, each, hiding)
            ],
        ),
        Section("The gate", gate.in_full(study, hiding) if study.update else []),
        Section("Methods", [methods.methods_paragraph(study)]),
    ]
