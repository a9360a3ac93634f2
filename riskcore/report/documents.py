"""The report and a patient's page, and what a model's own card shares with them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from riskcore.report import disclosure
from riskcore.report.blocks import Document, Items, Section, Text
from riskcore.report.content import methods, patient, preparation
from riskcore.report.content.cautions import SIMULATED
from riskcore.report.content.origin import origin_of
from riskcore.report.disclosure import for_printing
from riskcore.report.explanation import explain_all
from riskcore.report.paper import outline as paper
from riskcore.study.study import Study
from riskcore.study.whatif import Assessment


def title_of(study: Study, horizon: int = 0) -> str:
    """Names the risk that a document is about."""
    return f"Risk of {study.question.describe(study.question.axis[horizon])}"


def subtitle_of(study: Study) -> str:
    """Says where the model came from."""
    source = study.provenance
    how = origin_of(study).made_in_full
    return f"From {source.file_name}, {how} on {source.trained}. Model fingerprint {study.key}."


def marked(document: Document, marks: Sequence[str]) -> Document:
    """Opens a document with the marks of the page that it was made from."""
    first, *rest = document.sections
    first = replace(first, blocks=[Items(marks, "warning"), *first.blocks])
    return replace(document, sections=[first, *rest]) if marks else document


def report(study: Study, with_supplement: bool = False) -> Document:
    """The report, with counts hidden as its manuscript asks."""
    study = for_printing(study)
    title = " ".join(study.manuscript.paragraphs("title")) or title_of(study)
    return Document(title, subtitle_of(study), paper.sections(study, with_supplement))


def small_print(study: Study, *said: str) -> Text:
    """Ends a one-page document."""
    parts = [*said, *disclosure.in_brief(study.rounding), methods.NOT_A_DEVICE]
    return Text(" ".join(parts), "small")


def patient_page(
    study: Study, version: int, assessment: Assessment, pinned: Assessment | None = None
) -> Document:
    """One patient's risk and decision on one sheet."""
    study = for_printing(study)
    line = "_" * 30
    blocks = [
        Text(f"Patient: {line}      Clinician: {line}"),
        *patient.headline(study, assessment),
        *patient.pictures(study, assessment),
        *patient.why(study, assessment),
        patient.risks_table(study, assessment),
        *([patient.comparison(study, pinned, assessment)] if pinned else []),
        *(block for each in explain_all(study) for block in each.record_of(assessment)),
        patient.inputs_in_words(study, assessment),
        *preparation.when_it_applies(study),
        Items([SIMULATED] if study.provenance.simulated else [], "warning"),
        small_print(study),
    ]
    assessed = f"Assessed on {date.today().isoformat()}, with version {version}."
    return Document(title_of(study), f"{assessed} {subtitle_of(study)}", [Section("", blocks)])
