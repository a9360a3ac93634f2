"""The warnings that go with a study's results."""

from dataclasses import replace

from riskcore.cohort.question import Question
from riskcore.models.registry import MODELS
from riskcore.notices import Notice
from riskcore.report.sections.rules import without_effect
from riskcore.report.wording import all_worded, worded
from riskcore.study.description import Description
from riskcore.study.spending import sample_size
from riskcore.study.study import Study
from riskcore.validation.subgroups import pool_sites

_NOTABLE_LOSS = 0.03  # of AUC
_FLATTERY = 0.005
_MOST_IN_BRIEF = 5
EDITED = (
    "The modules were edited after results had been seen, so the risk table's validation is "
    "optimistic. Confirm it on new patients."
)
SIMULATED = "These patients are simulated. The results say nothing about real ones."


def competing_events(question: Question, other_values: tuple[str, ...]) -> list[Notice]:
    if question.competing or (question.time and question.preventable is not None):
        return [Notice("competing_unrecorded")] * bool(
            question.preventable and not question.competing
        )
    code = "several_censored" if question.time else "several_non_events"
    return (
        [Notice(code, question.outcome, values={"values": other_values})]
        if other_values[1:]
        else []
    )


def of_the_cohort(description: Description, question: Question) -> list[Notice]:
    return [
        *(finding for finding in description.findings if finding.code != "few_copies"),
        *([] if description.sample_size.grade == "enough" else [description.sample_size.notice]),
        *competing_events(question, description.other_values),
        *(notice for notice in description.reading if notice.is_question),
    ]


def cautions(study: Study, model: str = "") -> list[str]:
    """`model` is the one in view, if that is not the deciding one."""
    model = model or study.chosen
    found = [SIMULATED] if study.provenance.simulated else []
    if study.recalibrated_on and model in study.recalibration:
        step = study.recalibration[model][0]
        found.append(
            f"The risks were recalibrated on {worded(study.recalibrated_on)}, for "
            f"{MODELS[model].title} with "
            f"intercept {step.intercept:z.2f} and slope {step.slope:.2f}."
            + " The cross-validated results describe the models before that."
            * study.is_trained
        )
    if not study.is_trained:
        return found + all_worded(competing_events(study.question, ()))
    if study.settings.edited_after_results:
        found.append(EDITED)
    found += without_effect(study) + _flattered_by_missingness(study)
    found += _at_other_sites(study)
    described = replace(study.description, sample_size=sample_size(study))
    notices = [*of_the_cohort(described, study.question), *study.validation.skipped]
    return found + all_worded(map(study.labels.notice, notices))


def in_brief(study: Study, model: str) -> list[str]:
    """The first warnings, for one model's page and its card."""
    found = cautions(study, model)
    more = len(found) - _MOST_IN_BRIEF
    return found if more <= 1 else [*found[:_MOST_IN_BRIEF], f"{more} more are in the report."]


def _flattered_by_missingness(study: Study) -> list[str]:
    """Names the models that do worse when they may not learn from which values are missing."""
    if (blind := study.validation.without_missingness) is None:
        return []
    flattered = [
        f"{MODELS[name].in_a_sentence} ({full:.3f}, against {scored.auc.value:.3f} without)"
        for name, scored in blind.models.items()
        if (full := study.performance.models[name].auc.value) - scored.auc.value >= _FLATTERY
    ]
    if not flattered:
        return []
    return [
        f"Learning from which values are missing raises the AUC of {', '.join(flattered)}. "
        "That gain is optimistic wherever tests are recorded differently."
    ]


def _at_other_sites(study: Study) -> list[str]:
    """Warns if the model does worse at unseen sites. Cross-validation mixes sites, and hides that."""
    if study.validation.sites is None:
        return []
    away = pool_sites(study.validation.sites, study.chosen, "auc").mean
    mixed = study.performance.models[study.chosen].auc
    if not mixed.value - away.value > _NOTABLE_LOSS:
        return []
    return [
        f"{MODELS[study.chosen].title} does worse at a site that it has not seen: the AUC there is {away.text(2)}, "
        f"against {mixed.value:.2f} in cross-validation. Expect the lower figure in another hospital."
    ]
