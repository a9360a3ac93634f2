"""The warnings that go with a study's results."""

from riskcore.cohort.question import Question
from riskcore.study.description import Description
from riskcore.study.study import Study
from riskcore.validation.verdict import MODELS

EDITED = (
    "The modules were edited after results had been seen, so the risk table's validation is "
    "optimistic. Confirm it on new patients."
)
SIMULATED = "These patients are simulated. The results say nothing about real ones."


def competing_events(question: Question, other_values: tuple[str, ...]) -> list[str]:
    if question.time is None or len(other_values) < 2:
        return []
    listed = " and ".join(f"“{value}”" for value in other_values)
    return [
        f"In “{question.outcome}”, {listed} count as censored. If one of them is an event that "
        "competes with yours, such as a transplant or another cause of death, the risks are overstated."
    ]


def cohort_cautions(cohort: Description, question: Question) -> list[str]:
    open_questions = [str(note) for note in cohort.notes if note.is_question]
    return [
        *(finding.text for finding in cohort.findings if finding.remedy != "none"),
        *([] if cohort.sample_size.grade == "enough" else [str(cohort.sample_size)]),
        *competing_events(question, cohort.other_values),
        *open_questions,
    ]


def cautions(study: Study) -> list[str]:
    found = [SIMULATED] if study.provenance.simulated else []
    if study.recalibrated_on:
        found.append(
            f"The risks were recalibrated on {study.recalibrated_on}. The cross-validated results "
            "describe the models before that."
        )
    if study.settings.edited_after_results:
        found.append(EDITED)
    if blind := study.validation.without_missingness:
        figures = ", ".join(
            f"{MODELS[name]} {scored.auc.value:.3f}" for name, scored in blind.models.items()
        )
        found.append(
            "The AUCs are optimistic, because missing values alone predict the outcome. When the "
            f"models do not learn from missingness, they are: {figures}."
        )
    return [*found, *cohort_cautions(study.cohort, study.question), *study.validation.skipped]
