"""The steps of preparation, and the one function that applies them."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import pandas as pd

from riskcore.errors import InputError
from riskcore.inputs.conditions import Condition, meets
from riskcore.inputs.levels import Levels
from riskcore.inputs.marks import UNRELIABLE, Mark
from riskcore.inputs.schema import Input
from riskcore.inputs.table import Table, find_column
from riskcore.inputs.values import as_levels
from riskcore.reading.words import name_key

FOLLOW_UP = "Follow-up (days)"
HAD_EVENT = "Had the event"


class Step(Protocol):
    @property
    def needs(self) -> tuple[str, ...]:
        """The columns that it reads."""

    @property
    def makes(self) -> tuple[str, ...]:
        """The columns that it adds."""

    def apply(self, table: Table) -> Table:
        """Adds columns or marks rows, each row from its own values. No row is dropped."""


@dataclass(frozen=True)
class FollowUp:
    """Days from `start` to `end`. With `last_contact`, `end` is the date of the event, if any."""

    start: str
    end: str
    last_contact: str | None = None

    @property
    def needs(self) -> tuple[str, ...]:
        return tuple(name for name in (self.start, self.end, self.last_contact) if name)

    @property
    def makes(self) -> tuple[str, ...]:
        return (HAD_EVENT, FOLLOW_UP) if self.last_contact else (FOLLOW_UP,)

    def apply(self, table: Table) -> Table:
        start, end, *last_contact = (dates_of(table, name) for name in self.needs)
        made: list[tuple[Input, pd.Series, tuple[str, ...]]] = []
        if last_contact:
            happened = end.notna().map({True: "Yes", False: "No"}).astype("category")
            happened = happened.where(end.notna() | last_contact[0].notna())
            made.append(
                (Input(HAD_EVENT, "category", levels=("No", "Yes")), happened, self.needs[1:2])
            )
            end = end.fillna(last_contact[0])
        days = pd.to_timedelta(end - start).dt.total_seconds() / 86_400
        made.append((Input(FOLLOW_UP, "number"), days, self.needs))
        return table.with_values(
            (input, values, _inherited(table, sources, input))
            for input, values, sources in made
            if input.name not in table.frame
        )


@dataclass(frozen=True)
class Keep:
    """Marks the rows that do not meet a condition. Cohorts leave them out, but they are still scored."""

    condition: Condition
    makes = ()

    @property
    def needs(self) -> tuple[str, ...]:
        return (self.condition.column,)

    def apply(self, table: Table) -> Table:
        condition = replace(self.condition, column=find_column(table, self.condition.column))
        input = table.inputs[condition.column]
        if input.kind == "date" and condition.value is not None:
            raise InputError(
                f"Rows cannot be kept by the dates in “{input.name}”. Use another column."
            )
        if isinstance(condition.value, str):
            level = Levels(input.levels or as_levels(table.frame[input.name])[1], input.codes).find(
                condition.value
            )
            condition = replace(condition, value=level or condition.value)
        return replace(
            table, outside=table.outside | {self.condition: ~meets(table.frame, condition)}
        )


@dataclass(frozen=True)
class Preparation:
    follow_up: FollowUp | None = None
    keep: tuple[Condition, ...] = ()

    @property
    def steps(self) -> list[Step]:
        return [*filter(None, [self.follow_up]), *map(Keep, self.keep)]

    def sources(self, names: Iterable[str]) -> list[str]:
        """Lists the columns of a file that these columns are, or are worked out from."""
        found = list(names)
        for step in reversed(self.steps):
            if any(name in step.makes for name in found):
                found = [*(name for name in found if name not in step.makes), *step.needs]
        return list(dict.fromkeys(found))

    def apply(self, table: Table, wanted: Container[str] | None = None) -> Table:
        """Applies the steps in order.

        A new file comes with the columns that are `wanted`. It may already have one that a step
        makes, and a step is passed over if the file lacks its columns.
        """
        for step in self.steps:
            if wanted is None:
                if taken := [name for name in step.makes if name in table.frame]:
                    raise InputError(
                        f"The file already has a column “{taken[0]}”. Use it, or rename it."
                    )
            elif not _is_due(step, table, wanted):
                continue
            table = step.apply(table)
        return table


def _is_due(step: Step, table: Table, wanted: Container[str]) -> bool:
    lacking = any(name in wanted and name not in table.frame for name in step.makes)
    return (lacking or not step.makes) and set(map(name_key, step.needs)) <= set(
        map(name_key, table.inputs)
    )


def _inherited(table: Table, sources: Iterable[str], made: Input) -> list[Mark]:
    """Passes the doubts about some columns on to one that is worked out from them."""
    names = [find_column(table, name) for name in sources]
    return [
        replace(mark, input=made)
        for mark in table.marks
        if mark.input.name in names and mark.code in UNRELIABLE
    ]


def dates_of(table: Table, name: str) -> pd.Series:
    name = find_column(table, name)
    if table.inputs[name].kind != "date":
        asked = any(
            each.notice.column == name and each.notice.code == "date_order"
            for each in table.suggestions
        )
        remedy = (
            "Say whether the day or the month comes first, or write them as 2024-01-31."
            if asked
            else "Set its kind to date."
        )
        raise InputError(f"The column “{name}” was not read as dates. {remedy}")
    return table.frame[name]
