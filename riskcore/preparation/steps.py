"""The steps that work on a row at a time, and the settings of all preparation."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from typing import Protocol

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.errors import Flag, InputError
from riskcore.inputs.bounds import Bounded
from riskcore.inputs.conditions import Condition, meets, settled
from riskcore.inputs.levels import Levels
from riskcore.inputs.marks import UNRELIABLE, Mark
from riskcore.inputs.schema import Input
from riskcore.inputs.table import Table, find_column
from riskcore.inputs.times import Times, days_between
from riskcore.inputs.values import as_levels
from riskcore.preparation.formula import names_in, parse, with_names
from riskcore.preparation.formula_evaluation import evaluate
from riskcore.preparation.table_steps import Codes, Join, Records, Timed
from riskcore.preparation.visits import Visits
from riskcore.sources.normalisation import name_key, tidy
from riskcore.sources.options import ReadOptions
from riskcore.text import quoted

FOLLOW_UP = "Follow-up (days)"
HAD_EVENT = "Had the event"
MOST_FORMULAS = 200
ORDER_OF_DATES = (
    "Say whether the day",
    Flag("--day-first"),
    " or the month",
    Flag("--month-first"),
    " comes first, or write them as 2024-01-31.",
)


class Step(Protocol):
    @property
    def needs(self) -> tuple[str, ...]:
        """The columns that it reads."""

    @property
    def makes(self) -> tuple[str, ...]:
        """The columns that it adds."""

    def apply(self, table: Table) -> Table:
        """Adds columns or marks rows, each row from its own values. No row is dropped."""


_DOUBTS = (*UNRELIABLE, "unknown_date")  # the marks that pass on to what is worked out


@dataclass(frozen=True)
class Derive:
    """A column that a formula works out."""

    name: str
    formula: str
    unit: str = ""
    replaces: str | None = None  # a column that is no predictor for as long as this formula stands

    def __post_init__(self) -> None:
        if not self.name or self.name != tidy(self.name):
            raise InputError("Give the new column a name, with no spaces around it.")
        try:
            parse(self.formula)
        except InputError as error:
            raise InputError(f"“{self.name}”: ", *error.args) from None

    @property
    def needs(self) -> tuple[str, ...]:
        return names_in(self.formula)

    @property
    def makes(self) -> tuple[str, ...]:
        return (self.name,)

    def apply(self, table: Table) -> Table:
        try:
            result = evaluate(self.formula, table)
        except InputError as error:
            raise InputError(f"“{self.name}”: ", *error.args) from None
        levels = tuple(as_levels(result.values)[1]) if result.kind == "category" else ()
        input = Input(self.name, result.kind, levels=levels, unit=self.unit)
        marked = {code: np.flatnonzero(rows) for code, rows in result.marked.items() if rows.any()}
        marks = [Mark(code, input, rows, None) for code, rows in marked.items()]
        table = table.with_notices(replace(each, column=self.name) for each in result.notices)
        read = [find_column(table, name) for name in self.needs]
        origins = tuple(each for name in read for each in (name, *table.made_from.get(name, ())))
        made_from = table.made_from | {self.name: tuple(dict.fromkeys(origins))}
        return replace(table, made_from=made_from).with_values([(input, result.column, marks)])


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
        start, end, *last_contact = (times_of(table, name) for name in self.needs)
        made: list[tuple[Input, pd.Series | Bounded, tuple[str, ...]]] = []
        if last_contact:
            had_event = Input(HAD_EVENT, "category", levels=("No", "Yes"))
            # A date of the event that cannot be read does not say that there was none.
            seen = last_contact[0].where(~table.marked(find_column(table, self.end), *_DOUBTS))
            codes = np.where(end.missing & seen.missing, -1, ~end.missing)
            happened = pd.Categorical.from_codes(codes, pd.Index(had_event.levels))
            made.append((had_event, pd.Series(happened), self.needs[1:2]))
            end = end.where(~end.missing, seen)
        made.append((Input(FOLLOW_UP, "number"), days_between(start, end), self.needs))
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
        values: Times | Bounded | None = None
        if condition.orders_dates or (input.kind == "date" and condition.value is not None):
            values = times_of(table, input.name)
        elif isinstance(condition.value, float):
            values = table.bounded(input.name)
        elif isinstance(condition.value, str):
            levels = Levels(input.levels or as_levels(table.frame[input.name])[1], input.codes)
            condition = replace(condition, value=levels.find(condition.value) or condition.value)
        if values is None:
            met = meets(table.frame, condition)
        else:
            answers = settled(condition, values)
            met = np.where(np.isnan(answers), condition.or_missing, answers == 1)
            vague = unsettled(table, input.name, np.isnan(answers) & ~values.missing)
            table = replace(table, marks=(*table.marks, *vague))
        return replace(table, outside=table.outside | {self.condition: ~met})


@dataclass(frozen=True)
class Preparation:
    """The settings of all that is done to a table before patients are chosen from it."""

    follow_up: FollowUp | None = None
    keep: tuple[Condition, ...] = ()
    derive: tuple[Derive, ...] = ()
    visits: Visits | None = None
    joins: tuple[Join, ...] = ()
    records: tuple[Records, ...] = ()
    codes: tuple[Codes, ...] = ()
    tables: dict[str, ReadOptions] = field(default_factory=dict)  # how a further table is read

    def __post_init__(self) -> None:
        if len(self.derive) > MOST_FORMULAS:
            raise InputError(f"There are more formulas than the limit of {MOST_FORMULAS}.")
        self.makers()

    @property
    def further(self) -> list[Join]:
        """The steps that read further tables, in the order in which they run."""
        return [*self.joins, *self.records, *self.codes]

    @property
    def quoted(self) -> list[str]:
        """The columns whose values a condition or a formula may quote."""
        return [*(each.column for each in self.keep), *(n for s in self.derive for n in s.needs)]

    def with_further(self, steps: Sequence[Join]) -> "Preparation":
        """Replaces the steps that read further tables."""
        joins = tuple(step for step in steps if type(step) is Join)
        records = tuple(step for step in steps if type(step) is Records)
        codes = tuple(step for step in steps if type(step) is Codes)
        return replace(self, joins=joins, records=records, codes=codes)

    def makers(self) -> list[Step]:
        """The steps that add columns, each after those whose columns it reads."""
        steps: list[Step] = [*filter(None, [self.follow_up]), *self.derive]
        made: dict[str, Step] = {}
        for step in steps:
            for name in step.makes:
                if made.setdefault(name_key(name), step) is not step:
                    raise InputError(f"Two formulas make “{name}”. Give one another name.")
        ordered: list[Step] = []

        def place(step: Step) -> None:
            if step not in ordered:
                for earlier in before[step]:
                    place(earlier)
                ordered.append(step)

        before = {s: [made[k] for k in map(name_key, s.needs) if k in made] for s in steps}
        try:
            TopologicalSorter(before).prepare()
        except CycleError as error:
            names = quoted(dict.fromkeys(step.makes[0] for step in error.args[1]))
            raise InputError(
                f"{names} would be worked out from itself. Give the new column another name."
            ) from None
        for step in steps:
            place(step)
        return ordered

    def leading_to(self, names: Iterable[str], given: Iterable[str] = ()) -> list[Step]:
        """The steps that make these columns, and those before them, short of the columns `given`."""
        stop = set(map(name_key, given))
        wanted = set(map(name_key, names)) - stop
        found = []
        for step in reversed(self.makers()):
            if wanted.intersection(map(name_key, step.makes)):
                wanted |= set(map(name_key, step.needs)) - stop
                found.append(step)
        return found[::-1]

    def sources(self, names: Iterable[str], given: Iterable[str] = ()) -> list[str]:
        """Lists the columns of a file that these columns are, or are worked out from."""
        names, given = list(names), list(given)
        steps = self.leading_to(names, given)
        made = {name_key(name) for step in steps for name in step.makes}
        made -= set(map(name_key, given))
        found = dict.fromkeys([*names, *(name for step in steps for name in step.needs)])
        return [name for name in found if name_key(name) not in made]

    def with_names(self, new_name: Callable[[str], str]) -> "Preparation":
        """Renames the main table's columns in the formulas, the visits and the further tables' steps."""

        def maybe(name: str | None) -> str | None:
            return name and new_name(name)

        def follow(step: Join) -> Join:
            key = new_name(step.needs[0])
            step = replace(step, main_key=None if key == step.key else key)
            return replace(step, origin=maybe(step.origin)) if isinstance(step, Timed) else step

        def rewritten(step: Derive) -> Derive:
            formula = with_names(step.formula, new_name)
            return Derive(new_name(step.name), formula, step.unit, maybe(step.replaces))

        derive, visits = tuple(map(rewritten, self.derive)), self.visits
        visits = visits and replace(visits, time=maybe(visits.time), origin=maybe(visits.origin))
        further = [follow(step) for step in self.further]
        return replace(self, derive=derive, visits=visits).with_further(further)


def _inherited(table: Table, sources: Iterable[str], made: Input) -> list[Mark]:
    """Passes the doubts about some columns on to one that is worked out from them."""
    names = [find_column(table, name) for name in sources]
    doubts = (mark for mark in table.marks if mark.code in _DOUBTS)
    return [replace(mark, input=made) for mark in doubts if mark.input.name in names]


def unsettled(table: Table, name: str, rows: Bools) -> list[Mark]:
    """Marks the rows, if any, in which a column's value is too vague for a comparison."""
    at, column = np.flatnonzero(rows), table.sources.get(name)
    is_written = column and not (table.cells.converted or column.computed)
    texts = column.texts.take(at) if column and is_written else None
    return [Mark("unsettled", table.inputs[name], at, texts)] if len(at) else []


def times_of(table: Table, name: str) -> Times:
    """Gives a column's dates, or says why it was not read as dates."""
    name = find_column(table, name)
    if table.inputs[name].kind != "date":
        asked = any((each.column, each.code) == (name, "date_order") for each in table.suggestions)
        remedy = ORDER_OF_DATES if asked else ("Set its kind to date.",)
        raise InputError(f"The column “{name}” was not read as dates. ", *remedy)
    return table.times[name]
