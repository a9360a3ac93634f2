"""Edits that say what can prevent the event. One from a second column becomes two formulas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from riskcore.cohort.design import open_values
from riskcore.cohort.question import NO_OUTCOME, Question, event_levels
from riskcore.editing.earlier_questions import (
    holding_back,
    latest,
    leaving,
    with_meaning,
    with_preventable,
)
from riskcore.editing.edit import Edit, with_preparation
from riskcore.errors import Flag, InputError
from riskcore.inputs.labels import Labels
from riskcore.inputs.table import Table, find_column, has_column
from riskcore.inputs.values import as_levels
from riskcore.preparation.first_event import (
    COMPETING,
    EVENT,
    FIRST,
    FIRST_TIME,
    NEITHER,
    UNKNOWN,
    FirstEvent,
    holds_times,
    is_any,
)
from riskcore.preparation.formula import as_name, as_text
from riskcore.preparation.formula_evaluation import evaluate
from riskcore.preparation.steps import HAD_EVENT, Derive
from riskcore.sources.units import DAYS_IN, in_unit
from riskcore.study.settings import Settings
from riskcore.text import number_text, quoted


def set_competing(values: Sequence[str]) -> Edit:
    """Sets the outcome's values that mean a competing event."""
    label = f"Set the competing event to {quoted(values) or 'nothing'}"

    def change(old: Settings) -> Settings:
        if both := [value for value in values if value in old.question.events]:
            raise InputError(
                f"The value “{both[0]}” is both the event and a competing event. Keep one."
            )
        return with_meaning(old, "competing", values)

    return Edit(label, change)


def set_preventable(answer: bool | None) -> Edit:
    """Records whether something can prevent the event. Unless it can, there is no competing one."""

    def change(old: Settings) -> Settings:
        return with_preventable(old if answer else without_second_column(old), answer)

    return Edit(f"Said that {'something' if answer else 'nothing'} can prevent the event", change)


@dataclass(frozen=True)
class SecondColumn:
    """Where a competing event is recorded. With no `values`, it happened if the column is filled in."""

    column: str
    values: tuple[str, ...] = ()
    time: str | None = None  # None: the column if it has no values, or else the follow-up time
    origin: str | None = None  # the date at which follow-up starts, if the time is a date


def from_second_column(table: Table, settings: Settings, second: SecondColumn) -> Edit:
    """Makes the outcome whichever event came first."""
    asked = settings.question
    if not (asked.outcome and asked.events and asked.time):
        remedy = ". Choose the outcome, its event and that first."
        raise InputError("A competing event needs a follow-up time", Flag("--time"), remedy)
    column = find_column(table, second.column)
    outcome, time = find_column(table, asked.outcome), find_column(table, asked.time)
    own = as_name(time)
    if column in (outcome, time):
        raise InputError(f"“{column}” is the outcome or its time. Choose another column.")
    if table.inputs[time].kind != "number":
        raise InputError(
            f"“{asked.time}” does not hold numbers, so it cannot be the follow-up time. If it holds "
            "dates, work the follow-up out from them first."
        )
    happened = _happened(table, column, second.values)
    timing = second.time or (None if second.values else column)
    when = _when(table, settings, timing, second.origin) if timing else own
    events = event_levels(table, outcome, asked.events)
    ended = is_any(outcome, [*events, *asked.competing])
    # A date of the event that is blank means no event, even with no date of last contact.
    free = (f"missing({as_name(outcome)}) or " if outcome == HAD_EVENT else "") + f"not ({ended})"
    earlier = f"not missing({when}) and {when} < {own}"
    first = f"{happened} and ({free}{f' or {earlier}' if when != own else ''})"
    last = as_text(NEITHER)
    if unknown := _unknown_values(table, replace(asked, outcome=outcome, events=events)):
        first += f" and not ({is_any(outcome, unknown)})"
        last = f"if({is_any(outcome, unknown)}, {as_text(UNKNOWN)}, {last})"
    branches = [(first, COMPETING), (is_any(outcome, events), EVENT)]
    branches += [(is_any(outcome, asked.competing), COMPETING)] if asked.competing else []
    suffixes = ("" if number == 1 else f" {number}" for number in count(1))
    names = (FIRST, FIRST_TIME)
    suffix = next(s for s in suffixes if not any(has_column(table, name + s) for name in names))
    tests = "".join(f"{test}, {as_text(value)}, " for test, value in branches)
    steps = (
        Derive(FIRST + suffix, f"if({tests}{last})"),
        Derive(FIRST_TIME + suffix, f"if({first}, {when}, {own})"),
    )

    if not (evaluate(first, table).values == 1).any():
        raise InputError(
            f"“{column}” comes first in no patient, so it cannot be a competing event."
        )
    named = f"{column} = {' or '.join(second.values)}" if second.values else column
    question = replace(
        asked,
        outcome=steps[0].name,
        time=steps[1].name,
        events=(EVENT,),
        event_name=asked.labelled(Labels.of(table.inputs, settings.reading)).describe(None),
        competing=(COMPETING,),
        competing_name=f"{asked.competing_in_words} or {named}" if asked.competing else named,
        preventable=True,
        no_events=(),
        unknown=(UNKNOWN,) if unknown else (),
    )

    def change(old: Settings) -> Settings:
        derive = (*old.preparation.derive, *steps)
        return leaving(old, with_preparation(replace(old, question=question), derive=derive))

    return Edit(f"Took the competing event from “{column}”", change)


def _unknown_values(table: Table, asked: Question) -> list[str]:
    """The outcome's values that leave a patient out. The formulas would hide one that has no meaning yet."""
    asked = replace(asked, no_events=tuple(table.as_levels_of(asked.outcome, asked.no_events)))
    unknown = table.as_levels_of(asked.outcome, asked.unknown)
    said = (*asked.events, *table.as_levels_of(asked.outcome, asked.competing), *unknown)
    levels = as_levels(table.frame[asked.outcome])[1]
    if unclear := open_values(asked, [level for level in levels if level not in said]):
        raise InputError(
            f"First say what {quoted(unclear)} in “{asked.outcome}” means: the event",
            Flag("--event"),
            ", no event",
            Flag("--no-event"),
            ", or that it is unknown",
            Flag("--unknown"),
            ".",
        )
    return [value for value in unknown if value in levels]


def _happened(table: Table, column: str, values: Sequence[str]) -> str:
    filled = f"not missing({as_name(column)})"
    if not values:
        if not holds_times(table, column) or table.frame[column].notna().all():
            raise InputError(
                f"Say which value of “{column}” means the competing event",
                Flag("--competing"),
                ". Only a time or a date that is blank for the other patients needs none.",
            )
        return filled
    levels = as_levels(table.frame[column])[1]
    found = table.as_levels_of(column, values)
    if absent := [value for value in found if value not in levels]:
        raise InputError(
            f"No patient has the value “{absent[0]}” in “{column}”. Choose among {quoted(levels[:10])}."
        )
    return f"{filled} and ({is_any(column, found)})"


def _when(table: Table, settings: Settings, name: str, origin: str | None) -> str:
    """Gives a formula for the competing event's time, in the follow-up's unit."""
    question = settings.question
    input = table.inputs[find_column(table, name)]
    unit = question.time_unit or table.inputs[find_column(table, str(question.time))].unit
    if input.kind == "number":
        factor = in_unit(1, input.unit, unit) or 1
        return as_name(input.name) + (f" * {number_text(factor)}" if factor != 1 else "")
    if input.kind != "date":
        raise InputError(f"“{input.name}” was read as neither times nor dates. Check its values.")
    if not (origin := origin or settings.recipe.origin):
        problem = f"“{input.name}” holds dates, so say at which date follow-up starts"
        raise InputError(problem, Flag("--competing-origin"), ".")
    if unit not in DAYS_IN:
        problem = f"“{input.name}” holds dates, so state the unit of “{question.time}”"
        raise InputError(problem, Flag("--time-unit"), ".")
    span = f"days({as_name(find_column(table, origin))}, {as_name(input.name)})"
    return span + (f" / {number_text(DAYS_IN[unit])}" if unit != "days" else "")


def _behind(settings: Settings) -> FirstEvent | None:
    question = settings.question
    return FirstEvent.behind(settings.preparation, question.outcome, question.time)


def _before(settings: Settings) -> Question | None:
    if (made := _behind(settings)) is None:
        return None
    asked = settings.question
    earlier = replace(asked, outcome=made.outcome, time=made.time, events=made.events)
    earlier = replace(earlier, competing=made.competing, competing_name="")
    if was := latest(settings, outcome=made.outcome, time=made.time):
        said = {part: getattr(was, part) for part in NO_OUTCOME}
        if asked.event_name != was.next_name and asked.events == (EVENT,):  # named since
            said["event_name"] = asked.event_name
        return replace(earlier, **said)
    unnamed = replace(earlier, event_name="")
    return unnamed if unnamed.describe(None) == asked.event_name else earlier


def check_unit(settings: Settings, unit: str) -> None:
    """Refuses another unit of time than the one that the competing event's time was converted to."""
    made = _behind(settings)
    if made and made.converts and unit != settings.question.time_unit:
        present = settings.question.time_unit or "the unit of follow-up"
        raise InputError(
            f"The time of the competing event was converted to {present}. "
            "Stop using the other column, change the unit, and then use it again."
        )


def has_second_column(settings: Settings) -> bool:
    """Whether the competing event comes from another column than the outcome."""
    return _before(settings) is not None


def without_second_column(settings: Settings) -> Settings:
    """Goes back to the outcome and the follow-up time that the first events were worked out from.

    The other column and its time stay held back.
    """
    while earlier := _before(settings):
        made = (settings.question.outcome, settings.question.time)
        derive = tuple(step for step in settings.preparation.derive if step.name not in made)
        bare = with_preparation(replace(settings, question=earlier), derive=derive)
        settings = holding_back(settings, bare)
    return settings


NO_SECOND_COLUMN = Edit(
    "Stopped taking the competing event from another column", without_second_column
)
