"""The three documents: the report, the bedside card and a patient's page."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from riskcore.models.modular.explanation import risk_chart, rules
from riskcore.models.modular.kind import MODULAR
from riskcore.models.points import explanation
from riskcore.report import disclosure
from riskcore.report.blocks import Block, Document, Items, Section, Text
from riskcore.report.content import cohort, methods, patient, preparation
from riskcore.report.content.cautions import SIMULATED, in_brief
from riskcore.report.disclosure import for_printing
from riskcore.report.paper import outline as paper
from riskcore.study.study import Study
from riskcore.study.whatif import Assessment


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


def report(study: Study) -> Document:
    study = for_printing(study)
    title = " ".join(study.manuscript.paragraphs("title")) or _title(study)
    return Document(title, _subtitle(study), paper.sections(study))


def _small_print(study: Study, *said: str) -> Text:
    return Text(
        " ".join([*said, *disclosure.in_brief(study.rounding), methods.NOT_A_DEVICE]), "small"
    )


def _footnotes(study: Study) -> list[Block]:
    return [
        Items([SIMULATED] if study.provenance.simulated else [], "warning"),
        _small_print(study),
    ]


def bedside_card(study: Study, stopped: bool = False, horizon: int = 0) -> Document:
    """The risk table's page on one sheet. A model that is `stopped` gives no decisions."""
    study = for_printing(study)
    auc = study.validation.performances[horizon].models[MODULAR.key].auc.text(2)
    blocks = [
        Text("Tick what applies, to see which modules are on. Then find their risk.", "lead"),
        *risk_chart.picture(study, horizon=horizon, stopped=stopped),
        risk_chart.who_decides(study, stopped, horizon),
        *preparation.when_it_applies(study),
        *preparation.formulas_in_words(study, list(study.model(MODULAR).inputs)),
        Items(in_brief(study, MODULAR.key), "warning"),
        _small_print(
            study,
            f"{cohort.events_in_words(study.description, study.question)}.",
            f"The table's cross-validated AUC is {auc}.",
        ),
    ]
    return Document(_title(study, horizon), _subtitle(study), [Section("", blocks)])


def points_card(study: Study, stopped: bool = False) -> Document:
    study = for_printing(study)
    events = f"{cohort.events_in_words(study.description, study.question)}."
    blocks = [
        *explanation.in_use(study, stopped),
        *preparation.when_it_applies(study),
        *preparation.formulas_in_words(study, list(study.models[explanation.key_in(study)].inputs)),
        Items(in_brief(study, explanation.key_in(study)), "warning"),
        _small_print(study, *([events] if study.has_met_patients else [])),
    ]
    return Document(_title(study), _subtitle(study), [Section("", blocks)])


def patient_page(
    study: Study, version: int, assessment: Assessment, pinned: Assessment | None = None
) -> Document:
    study = for_printing(study)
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
