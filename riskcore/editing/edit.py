"""An edit, and the checks that it passes before it is saved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from riskcore.cohort.cohort import Cohort
from riskcore.editing.earlier_questions import gone_back, without_idle_dates
from riskcore.editing.references import fitted_to
from riskcore.errors import InputError
from riskcore.inputs.table import Table
from riskcore.models.protocol import ModelKind
from riskcore.study.settings import Settings


@dataclass(frozen=True)
class Edit:
    """A named change to the settings."""

    label: str  # for the history, such as "Excluded “age”"
    change: Callable[[Settings], Settings]
    # A question is put together in steps, of which some leave nothing to train on yet.
    may_leave_no_cohort: bool = False


class NeedsConfirming(InputError):
    """The edit can be made, but the user has not seen all that it would do."""


class CohortSource(Protocol):
    """One file of patients, as any settings would read it."""

    def table(self, settings: Settings) -> Table:
        """The file's converted columns."""

    def prepared(self, settings: Settings) -> Table:
        """The table after its formulas and visits."""

    def cohort(self, settings: Settings) -> Cohort:
        """The patients and predictors that the question selects."""


def checked(
    edit: Edit, before: Settings, source: CohortSource, confirmed: bool = False
) -> Settings:
    """Gives the settings after an edit, or refuses one that would break or drop what worked."""
    asked = edit.change(before)
    if asked == before:
        return before
    table = source.table(asked)
    after, lost = fitted_to(table, asked)
    dropped = len(after.preparation.derive) < len(asked.preparation.derive)
    if dropped and not set(asked.preparation.derive) <= set(before.preparation.derive):
        source.prepared(asked)  # a new formula that names no column is a slip, and this says where
    then = ""
    if back := gone_back(asked, after):
        after = fitted_to(table, back)[0]
        if (question := after.question).is_complete:
            then = f" The outcome would again be “{question.describe(question.axis[0])}”."
    if lost and not confirmed:
        raise NeedsConfirming(f"That would drop {listed(lost)}.{then}")
    after = without_idle_dates(table, before, after)
    if (problem := _refusal(source.prepared, after)) and not _refusal(source.prepared, before):
        raise InputError(problem)
    if after.question.is_complete and not (edit.may_leave_no_cohort or lost):
        problem = problem_with(after, source)
        if problem and not problem_with(before, source):
            raise InputError(problem)
    return after


def _refusal(work: Callable[[Settings], object], settings: Settings) -> str:
    try:
        work(settings)
    except InputError as error:
        return error.without_flags
    return ""


def problem_with(settings: Settings, source: CohortSource) -> str:
    """Says why no cohort can be made, if that is so. A question that is half asked has no problem yet."""
    return _refusal(source.cohort, settings) if settings.question.is_complete else ""


def listed(things: Sequence[str], most: int = 12) -> str:
    """Joins things with semicolons, and counts those past the `most`."""
    more = len(things) - most
    return "; ".join(things[:most]) + (f"; and {more} more" if more > 0 else "")


def with_preparation(old: Settings, **parts: Any) -> Settings:
    """Sets fields of the settings' preparation."""
    return replace(old, preparation=replace(old.preparation, **parts))


def with_question(old: Settings, **parts: Any) -> Settings:
    """Sets fields of the settings' question."""
    return replace(old, question=replace(old.question, **parts))


def of_settings(label: str, **values: Any) -> Edit:
    """An edit that sets fields of the settings."""
    return Edit(label, lambda old: replace(old, **values))


def of_question(label: str, **values: Any) -> Edit:
    """An edit that sets fields of the question."""
    return Edit(label, lambda old: with_question(old, **values))


def of_model(label: str, kind: ModelKind[Any, Any], **values: Any) -> Edit:
    """An edit that sets fields of one model's options."""
    return Edit(label, lambda old: old.with_options(kind, replace(old.of(kind), **values)))
