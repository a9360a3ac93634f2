"""Steps between the file and the question. They are stored, and replayed on new files."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.conditions import Condition, meets
from riskcore.cohort.encoding import Encoding
from riskcore.cohort.question import find_column
from riskcore.errors import InputError
from riskcore.reading.table import Column, Table

FOLLOW_UP = "Follow-up (days)"
HAD_EVENT = "Had the event"


@dataclass(frozen=True)
class FollowUp:
    """Days from `start` to `end`. With `last_contact`, `end` is the date of the event, if any."""

    start: str
    end: str
    last_contact: str | None = None

    @property
    def dates(self) -> list[str]:
        return [name for name in (self.start, self.end, self.last_contact) if name]


@dataclass(frozen=True)
class Preparation:
    follow_up: FollowUp | None = None
    keep: tuple[Condition, ...] = ()  # a row is kept if it meets them all


def with_follow_up(table: Table, preparation: Preparation) -> Table:
    step = preparation.follow_up
    if step is None:
        return table
    start, end, *last_contact = (dates_of(table, name) for name in step.dates)
    added: dict[str, pd.Series] = {}
    if last_contact:
        unread = [n for n in table.notes if n.column == step.end and "among the dates" in n.text]
        if unread:  # as missing, these would turn events into survivors
            raise InputError(f"Some event dates cannot be read. Correct them. {unread[0]}")
        happened = end.notna().map({True: "Yes", False: "No"}).astype("category")
        added[HAD_EVENT] = happened.where(end.notna() | last_contact[0].notna())
        end = end.fillna(last_contact[0])
    added[FOLLOW_UP] = pd.to_timedelta(end - start).dt.total_seconds() / 86_400
    if taken := [name for name in added if name in table.frame]:
        raise InputError(f"The file already has a column “{taken[0]}”. Use it, or rename it.")
    columns = [
        Column(name, "number" if name == FOLLOW_UP else "binary", int(values.isna().sum()))
        for name, values in added.items()
    ]
    return replace(
        table,
        frame=pd.concat([table.frame, pd.DataFrame(added)], axis=1),
        columns=(*table.columns, *columns),
    )


def dates_of(table: Table, name: str) -> pd.Series:
    name = find_column(table, name)
    if table.frame[name].dtype.kind != "M":
        questions = "".join(f" {s.note}" for s in table.suggestions if s.note.column == name)
        raise InputError(
            f"The column “{name}” was not read as dates. Set its kind to date.{questions}"
        )
    return table.frame[name]


def kept_by(table: Table, condition: Condition) -> Bools:
    column = find_column(table, condition.column)
    if table.frame[column].dtype.kind == "M" and condition.operator != "missing":
        raise InputError(f"Rows cannot be kept by the dates in “{column}”. Use another column.")
    return np.asarray(meets(table.frame, replace(condition, column=column), Encoding(())))
