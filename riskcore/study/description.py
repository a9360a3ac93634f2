"""What can be said about a cohort before any model is fitted."""

from dataclasses import dataclass, replace

from riskcore.cohort.cohort import Cohort, Step
from riskcore.cohort.profile import Profile
from riskcore.cohort.values import as_levels
from riskcore.reading.table import Column, Note
from riskcore.validation.characteristics import Characteristic, describe_patients
from riskcore.validation.leaks import Finding, find_leaks
from riskcore.validation.sample_size import SampleSize, check_sample_size


@dataclass(frozen=True)
class Description:
    patients: int
    events: int  # at any time
    rates: tuple[float, ...]  # at each horizon
    in_words: str
    flow: tuple[Step, ...]
    outcome_values: tuple[str, ...]
    other_values: tuple[str, ...]  # those that do not mean the event
    columns: dict[str, Column]  # the predictors and the outcome
    left_out: dict[str, str]
    notes: tuple[Note, ...]
    profile: Profile
    characteristics: tuple[Characteristic, ...]
    sample_size: SampleSize
    findings: tuple[Finding, ...]

    def label(self, name: str) -> str:
        column = self.columns[name]
        return (column.label or name) + (f" ({column.unit})" if column.unit else "")


def describe_cohort(cohort: Cohort, learn_missing: bool) -> Description:
    profile = Profile.of(cohort.frame, learn_missing)
    question = cohort.question
    used = {*cohort.predictors, question.outcome}
    read = {None, *used, *question.roles}
    return Description(
        patients=len(cohort),
        events=int(cohort.outcome.event.sum()),
        rates=tuple(map(cohort.rate, question.axis)),
        in_words=cohort.in_words(),
        flow=cohort.flow,
        outcome_values=tuple(as_levels(cohort.table.frame[question.outcome])[1]),
        other_values=tuple(cohort.censored_values),
        columns={column.name: column for column in cohort.table.columns if column.name in used},
        left_out=cohort.left_out,
        notes=tuple(
            replace(note, examples=()) for note in cohort.table.notes if note.column in read
        ),
        profile=profile,
        characteristics=describe_patients(cohort),
        sample_size=check_sample_size(cohort, profile.encoding),
        findings=tuple(f for f in find_leaks(cohort) if learn_missing or f.remedy != "missingness"),
    )
