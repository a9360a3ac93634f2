"""Edits to what is predicted, from which columns, and for which rows."""

from collections.abc import Sequence
from dataclasses import replace

from riskcore.cohort.excluded_columns import check_may_predict, excluded, held_back
from riskcore.cohort.question import event_levels
from riskcore.editing import typed
from riskcore.editing.competing import check_unit, without_second_column
from riskcore.editing.earlier_questions import (
    holding_back,
    leaving,
    with_meaning,
    with_outcome,
    with_time,
)
from riskcore.editing.edit import Edit, of_question, with_preparation, with_question
from riskcore.editing.references import ROLE_NAMES
from riskcore.errors import InputError
from riskcore.inputs.conditions import Condition
from riskcore.inputs.levels import yes_or_no
from riskcore.inputs.table import Table
from riskcore.inputs.values import as_levels
from riskcore.preparation.non_predictors import without_replacing
from riskcore.preparation.steps import FOLLOW_UP, HAD_EVENT, FollowUp, times_of
from riskcore.sources.units import DAYS_IN
from riskcore.study.settings import Settings
from riskcore.text import counted, number_text, quoted


def roles_in(table: Table, settings: Settings) -> dict[str, str]:
    """Gives each column its role, or else "predictor" or "excluded"."""
    question = settings.question
    held = held_back(table, question, settings.preparation).keys() - set(question.include)
    out = {*excluded(table, question, settings.preparation), *held}
    return {
        name: question.roles.get(name) or ("excluded" if name in out else "predictor")
        for name in table.inputs
    }


def set_role(table: Table, name: str, role: str, is_doubted: bool = False) -> Edit:
    """Gives a column its one role. Its exclusion stays on record while it has another.

    A column that `is_doubted` was left out by the checks, which making it a predictor overrules.
    """
    _check_role(table, name, role)
    events = _likely_events(table, name) if role == "outcome" else ()

    def change(old: Settings) -> Settings:
        if old.question.roles.get(name) == role:
            return old
        old = _parted(old, role)
        if (had := old.question.roles.get(name)) == role:
            return old
        old = _without(old, had) if had else old
        if role == "outcome":
            return with_outcome(old, name, events)
        if role == "time":
            unit = table.inputs[name].unit
            return with_time(old, name, unit if unit in DAYS_IN else "")
        if role not in ("predictor", "excluded"):
            return with_question(old, **{role: name})
        is_held = name in held_back(table, old.question, old.preparation)
        if role == "predictor":
            return _including(old, name, is_held or is_doubted)
        if is_held and (had or name in old.question.include):  # it goes back to how it started
            return with_question(old, include=_but(old.question.include, name))
        # If the user has overruled the checks, that holds again once the column is a predictor.
        return with_question(old, exclude=(*_but(old.question.exclude, name), name))

    labels = {"excluded": f"Excluded “{name}”", "predictor": f"Made “{name}” a predictor"}
    label = labels.get(role) or f"Made “{name}” the {ROLE_NAMES[role]}"
    # Follow-up in another unit fits no horizon until that is changed too.
    return Edit(label, change, may_leave_no_cohort=role in ("outcome", "time"))


def _check_role(table: Table, name: str, role: str) -> None:
    numeric = table.frame[name].dtype.kind == "f"
    if role in ("time", "score", "weight") and not numeric:
        raise InputError(f"“{name}” does not hold numbers, so it cannot be the {ROLE_NAMES[role]}.")
    if role == "date" and not numeric:
        times_of(table, name)
    if role == "predictor":
        check_may_predict(table, name)
        if table.kinds[name] == "empty":
            raise InputError(f"“{name}” is empty.")
        if table.kinds[name] == "date":
            raise InputError(
                f"“{name}” holds dates, which cannot be predictors. Use a number, such as an age."
            )


def _but(names: Sequence[str], name: str) -> tuple[str, ...]:
    return tuple(other for other in names if other != name)


def _including(old: Settings, name: str, overrules: bool) -> Settings:
    question = replace(old.question, exclude=_but(old.question.exclude, name))
    if overrules and name not in question.include:
        question = replace(question, include=(*question.include, name))
    return replace(old, question=question, preparation=without_replacing(old.preparation, [name]))


def _without(old: Settings, role: str) -> Settings:
    if role in ("outcome", "time"):
        return with_outcome(old, "") if role == "outcome" else with_time(old, None)
    return with_question(old, **{role: None})


def _parted(settings: Settings, role: str) -> Settings:
    """The first event and its time go together, so a change of either takes both back."""
    return without_second_column(settings) if role in ("outcome", "time") else settings


def no_column_as(role: str) -> Edit:
    """Takes a role from the column that has it."""
    label = f"Chose no {ROLE_NAMES[role]}"
    return Edit(label, lambda old: _without(_parted(old, role), role), role == "time")


def _likely_events(table: Table, name: str) -> tuple[str, ...]:
    levels = as_levels(table.frame[name])[1]
    event_levels(table, name, levels)  # refuses a column with too many values
    plain = len(levels) == 2 and "2" not in levels
    return tuple(level for level, yes in yes_or_no(levels).items() if yes and plain)


def set_events(events: Sequence[str]) -> Edit:
    """Sets the outcome's values that mean the event."""

    def change(old: Settings) -> Settings:
        return with_meaning(old, "events", events)

    return Edit(f"Set the event to {quoted(events) or 'nothing'}", change, may_leave_no_cohort=True)


def set_time_unit(unit: str | None) -> Edit:
    """Sets the unit of follow-up."""

    def change(old: Settings) -> Settings:
        check_unit(old, unit or "")
        return replace(old, question=replace(old.question, time_unit=unit or ""))

    return Edit("Changed the unit of time", change)


def set_prevalence(text: str) -> Edit:
    """Sets the typed prevalence of a case-control sample. A blank removes it."""
    if prevalence := typed.prevalence(text):
        return of_question(f"Set the prevalence to {100 * prevalence:g}%", prevalence=prevalence)
    removal = of_question("Removed the prevalence", prevalence=prevalence)
    return replace(removal, may_leave_no_cohort=True)


def set_horizons(text: str) -> Edit:
    """Sets the typed horizons."""
    horizons = typed.numbers(text)
    if not horizons or min(horizons) <= 0:
        raise InputError("Type one or more times above 0, such as: 365, 90.")
    label = f"Set the horizons to {', '.join(map(number_text, horizons))}"
    return of_question(label, horizons=horizons)


def set_threshold(text: str) -> Edit:
    """Sets the typed percentage as the threshold. A blank makes it automatic."""
    if not text.strip():
        return of_question("Made the threshold automatic", threshold=None)
    threshold = typed.threshold(text)
    return of_question(f"Set the threshold to {100 * threshold:g}%", threshold=threshold)


def exclude(names: Sequence[str]) -> Edit:
    """Leaves columns out of the predictors."""

    def change(old: Settings) -> Settings:
        return with_question(old, exclude=tuple(dict.fromkeys([*old.question.exclude, *names])))

    what = quoted(names) if len(names) < 4 else counted(len(names), "column")
    return Edit(f"Excluded {what}", change)


def keep_only(condition: Condition) -> Edit:
    """Adds a condition that rows must meet."""

    def change(old: Settings) -> Settings:
        if condition in old.preparation.keep:
            raise InputError(f"Only rows with {condition} are kept already.")
        return with_preparation(old, keep=(*old.preparation.keep, condition))

    return Edit(f"Kept only rows with {condition}", change)


def stop_keeping(condition: Condition) -> Edit:
    """Removes a condition on rows."""

    def change(old: Settings) -> Settings:
        return with_preparation(old, keep=tuple(c for c in old.preparation.keep if c != condition))

    return Edit(f"Stopped keeping only rows with {condition}", change, may_leave_no_cohort=True)


def follow_up_from(table: Table, step: FollowUp) -> Edit:
    """Works follow-up out from dates and, with a last contact, the outcome too."""
    if len(set(step.needs)) < len(step.needs):
        raise InputError("Choose a different column for each date.")
    step.apply(table)

    def change(old: Settings) -> Settings:
        old = without_second_column(old)
        question = replace(old.question.with_time(FOLLOW_UP), time_unit="days")
        if old.question.time_unit not in ("", "days"):
            question = replace(question, horizons=())
        if step.last_contact:
            question = replace(question.with_outcome(HAD_EVENT), events=("Yes",))
        return leaving(old, with_preparation(replace(old, question=question), follow_up=step))

    return Edit(f"Worked out follow-up from {quoted(step.needs)}", change, may_leave_no_cohort=True)


def no_follow_up() -> Edit:
    """Stops working follow-up out from dates."""
    label = "Removed the follow-up from dates"
    return Edit(label, lambda old: holding_back(old, with_preparation(old, follow_up=None)))
