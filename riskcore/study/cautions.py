"""The warnings that go with a study's results."""

from riskcore.cohort.question import Question
from riskcore.study.description import Description
from riskcore.study.study import Study
from riskcore.validation.subgroups import pool_sites
from riskcore.validation.verdict import MODELS

_NOTABLE_LOSS = 0.03  # of AUC
EDITED = (
    "The modules were edited after results had been seen, so the risk table's validation is "
    "optimistic. Confirm it on new patients."
)
SIMULATED = "These patients are simulated. The results say nothing about real ones."


def competing_events(question: Question, other_values: tuple[str, ...]) -> list[str]:
    if len(other_values) < 2:
        return []
    listed = " and ".join(f"“{value}”" for value in other_values)
    if question.time is None:
        return [f"In “{question.outcome}”, {listed} all count as no event."]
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
        step = study.recalibration[study.chosen][0]
        found.append(
            f"The risks were recalibrated on {study.recalibrated_on}, for {MODELS[study.chosen]} with "
            f"intercept {step.intercept:z.2f} and slope {step.slope:.2f}. The cross-validated results "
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
    found += _at_other_sites(study)
    return [*found, *cohort_cautions(study.cohort, study.question), *study.validation.skipped]


def _at_other_sites(study: Study) -> list[str]:
    """Cross-validation mixes the sites, and so can credit a model for merely telling them apart."""
    if study.validation.sites is None:
        return []
    away = pool_sites(study.validation.sites, study.chosen, "auc").mean
    mixed = study.performance.models[study.chosen].auc
    if not mixed.value - away.value > _NOTABLE_LOSS:
        return []
    return [
        f"{MODELS[study.chosen]} does worse at a site that it has not seen: the AUC there is {away.text(2)}, "
        f"against {mixed.value:.2f} in cross-validation. Expect the lower figure in another hospital."
    ]
