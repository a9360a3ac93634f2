"""The warnings that go with a study's results: its limits, and the answers that may flatter it."""

from collections.abc import Iterable

from riskcore.cohort.design import open_values, prevention
from riskcore.cohort.question import Question
from riskcore.messages.notices import all_worded, worded
from riskcore.models.registry import MODELS
from riskcore.notice_types import Type
from riskcore.notices import UNSETTLED, Notice
from riskcore.report.content.conclusion import faults_elsewhere, of_size, verdict_of
from riskcore.report.explanation import explain_all
from riskcore.study.evidence.description import Description
from riskcore.study.study import Study

_FLATTERY = 0.005  # of AUC
_MOST_IN_BRIEF = 5
EDITED = (
    "The modules were edited after results had been seen, so the risk table's validation is "
    "optimistic. Confirm it on new patients."
)
SIMULATED = "These patients are simulated. The results say nothing about real ones."


def competing_events(question: Question, other_values: tuple[str, ...]) -> list[Notice]:
    """What is not known of competing events. Only an earlier release left several values in doubt."""
    if other_values[1:] and open_values(question, other_values) and not question.competing:
        code = "several_censored" if question.time else "several_non_events"
        return [Notice(code, question.outcome, values={"values": other_values})]
    codes = {"unrecorded": "competing_unrecorded", "unanswered": "competing_unknown"}
    found = codes.get(prevention(question, other_values)) if question.time else None
    return [Notice(found)] if found else []


def is_a_warning(found: Notice) -> bool:
    """Whether a reader of the results must know of it. What was settled safely need not stand beside them."""
    flatters = found.answer in ("include", "learn") or (found.code == "last_visit" and found.answer)
    return bool(flatters) or found.type is Type.LIMIT or found.answer == UNSETTLED


def limits(description: Description, question: Question) -> list[Notice]:
    """The cohort's own, apart from its size."""
    unsettled = (each for each in description.reading if each.answer == UNSETTLED)
    found = filter(is_a_warning, description.findings)
    return [*found, *competing_events(question, description.other_values), *unsettled]


def cautions(study: Study, model: str = "", said: Iterable[Notice] = ()) -> list[str]:
    """`model` is the one in view, if that is not the deciding one. What is `said` nearby is left out."""
    model = model or study.chosen
    found = [SIMULATED] if study.provenance.simulated else []
    if study.recalibrated_on and model in study.recalibration:
        step = study.recalibration[model][0]
        text = (
            f"The risks were recalibrated on {worded(study.recalibrated_on)}, for {MODELS[model].title} with "
            f"intercept {step.intercept:z.2f} and slope {step.slope:.2f}."
        )
        if study.training:
            text += " The cross-validated results describe the models before that."
        found.append(text)
    if not study.training:
        known = competing_events(study.question, ()) if study.question.preventable else []
        return found + all_worded(known)
    found += (caution for each in explain_all(study) for caution in each.cautions())
    found += _flattered_by_missingness(study)
    own = limits(study.description, study.question)
    notices = [*faults_elsewhere(study, model), *of_size(study), *own, *study.validation.skipped]
    said = list(said)
    return found + all_worded(study.labels.notice(each) for each in notices if each not in said)


def beside_the_verdict(study: Study) -> list[str]:
    """The cautions that the verdict does not already give."""
    return cautions(study, said=verdict_of(study))


def by_place(study: Study, on_data: bool) -> tuple[list[str], list[str]]:
    """Parts the cautions beside the verdict into those of the results, and those that are `on_data` already."""
    said = [] if study.update else verdict_of(study)
    there: list[Notice] = []
    if on_data and study.training:
        there = [each for each in limits(study.description, study.question) if not each.answer]
        there += of_size(study) if study.description.sample_size.grade != "enough" else []
    results = [each for each in cautions(study, said=[*said, *there]) if each != SIMULATED]
    return results, all_worded(study.labels.notice(each) for each in there if each not in said)


def of_another_model(study: Study, model: str) -> list[str]:
    """The cautions about a model that the deciding one does not share."""
    shared = cautions(study)
    return [each for each in cautions(study, model) if each not in shared]


def in_brief(study: Study, model: str) -> list[str]:
    """The first warnings, for one model's card."""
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
