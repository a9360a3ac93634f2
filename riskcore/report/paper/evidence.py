"""The cohorts and tests behind a study, from the most independent to the least."""

from dataclasses import dataclass, replace

from riskcore.models.registry import MODELS
from riskcore.report.content.origin import how_tested, origin_of
from riskcore.stats.outcome import Horizon
from riskcore.study.study import External, Study
from riskcore.validation.performance import Difference, Performance


@dataclass(frozen=True)
class Evidence:
    name: str  # of its line in a table
    where: str  # opens a sentence about it
    performance: Performance  # at the primary horizon
    external: External | None = None
    is_later: bool = False  # whether it is of the later patients of the training file

    def scope(self, study: Study) -> str:
        return scope(study, self.name, self.performance.patients, self.performance.horizon)

    def of_one_model(self, key: str) -> Performance:
        return replace(self.performance, models={key: self.performance.models[key]})


def scope(study: Study, who: str, patients: int, horizon: Horizon) -> str:
    """The sentence with which a table or a figure names its patients and its horizon."""
    unit = study.description.unit
    return f"{who}: {patients:,} {unit}. Outcome: {study.question.describe(horizon)}."


def of_training(study: Study, horizon: int = 0) -> str:
    at = study.question.axis[horizon]
    if not study.training:
        return f"As published, for the paper's patients. Outcome: {study.question.describe(at)}."
    return scope(study, origin_of(study).cohort, study.description.patients, at)


def of_update(study: Study) -> str:
    assert study.update is not None
    after = study.update.after
    return scope(study, "Patients of the update", after.patients, after.horizon)


def of_own_cohort(study: Study) -> str:
    cohort = origin_of(study).cohort
    return scope(study, cohort, study.description.patients, study.question.axis[0])


def of_gate(study: Study) -> str:
    return of_update(study) if study.update else of_training(study)


def of_external(each: External) -> Evidence:
    unchecked = "Overlapping cohort" if each.overlaps else "Unchecked cohort"
    kind = "External cohort" if each.separate else unchecked
    before = ", before recalibration" if each.before_recalibration else ""
    name = f"{kind} “{each.name}”{before}"
    return Evidence(name, f"In the {name[0].lower()}{name[1:]}", each.performances[0], each)


def separate(study: Study) -> list[Evidence]:
    """External validations: those of the risks as they now are, and then the largest. No result plays a part."""

    def rank(each: External) -> tuple[bool, bool, int]:
        first = each.performances[0]
        return bool(first.problem), each.before_recalibration, -first.events

    kept = (each for each in study.external if each.separate)
    return [of_external(each) for each in sorted(kept, key=rank)]


def is_validated(study: Study) -> bool:
    """Whether any separate cohort was large enough to give a result."""
    return any(not each.performance.problem for each in separate(study))


def ahead(study: Study, test: Evidence) -> list[Difference]:
    """The model with the highest AUC in an external cohort, if that is not the deciding one."""
    gains = (each for each in test.performance.differences if each.second == study.chosen)
    found = [each for each in gains if test.external and each.auc.value > 0]
    return sorted(found, key=lambda each: -each.auc.value)[:1]


def ahead_in_words(test: Evidence, found: Difference) -> str:
    rival, model = (MODELS[key].in_a_sentence for key in (found.first, found.second))
    return f"{test.where}, {rival} has a higher AUC than {model}, by {found.auc.text()}."


def internal(study: Study) -> list[Evidence]:
    if not study.training:
        if study.update is None or (separate(study) and not study.recalibration):
            return []
        how = ", recalibrated and held out" if study.recalibration else ""
        return [Evidence(f"Local patients{how}", f"In the local patients{how}", study.update.after)]
    tested = how_tested(study)
    own = Evidence(tested.cohort, tested.where, study.performance)
    later = study.validation.later_patients
    if not later or later.problem:
        return [own]
    who = tested.later
    return [Evidence(f"Later {who}", f"In the later {who}", later, is_later=True), own]


def at_the_threshold(study: Study) -> Evidence | None:
    """The most independent result at the threshold in use. A saved one stays at its own."""
    tests = ranked(study)
    if study.update and study.recalibration:
        name = "Patients of the update"
        tests.append(Evidence(name, "In the patients of the update, held out", study.update.after))
    elif study.update:
        tests.append(Evidence("Local patients", "In the local patients", study.update.after))
    usable = (each for each in tests if not each.performance.problem)
    return next((e for e in usable if e.performance.threshold == study.gate.plan.threshold), None)


def ranked(study: Study) -> list[Evidence]:
    """What cannot be estimated comes last."""
    return sorted([*separate(study), *internal(study)], key=lambda e: bool(e.performance.problem))
