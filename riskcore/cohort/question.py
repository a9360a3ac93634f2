"""What the user wants to predict, and from what."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.values import as_levels, level_text, match_levels, number_text
from riskcore.errors import InputError
from riskcore.reading.files import match_names
from riskcore.reading.table import Table
from riskcore.stats.outcome import Horizon

MOST_OUTCOME_VALUES = 10
MOST_HORIZONS = 6


@dataclass(frozen=True)
class Question:
    outcome: str = ""
    events: tuple[str, ...] = ()  # the outcome's values that mean the event
    event_name: str = ""  # such as "death", for sentences
    time: str | None = None
    time_unit: str = ""
    horizons: tuple[float, ...] = ()  # the first is primary
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()  # used although they look like identifiers
    patient: str | None = None
    site: str | None = None
    date: str | None = None
    score: str | None = None  # an existing score, to compare with
    subgroups: tuple[str, ...] = ()
    threshold: float | None = None  # None takes the cohort's event rate, rounded

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise InputError(
                f"The threshold {self.threshold:g} is not a risk between 0 and 1. For 10%, give 0.1."
            )
        if len(set(self.horizons)) < len(self.horizons) or len(self.horizons) > MOST_HORIZONS:
            raise InputError(f"Give at most {MOST_HORIZONS} horizons, and each only once.")

    @property
    def axis(self) -> tuple[Horizon, ...]:
        """The horizons, of which a yes/no outcome has one."""
        return self.horizons or (None,)

    @property
    def roles(self) -> dict[str, str]:
        """The columns that are no predictors, each with what it is instead."""
        named = {
            "the existing score": self.score,
            "the date": self.date,
            "the site": self.site,
            "the patient identifier": self.patient,
            "the follow-up time": self.time,
            "the outcome": self.outcome,
        }
        return {column: role for role, column in named.items() if column}

    def span(self, horizon: Horizon) -> str:
        return "" if horizon is None else f"{number_text(horizon)} {self.time_unit}".strip()

    def describe(self, horizon: Horizon) -> str:
        """Such as "death within 90 days"."""
        plain = len(self.events) == 1 and self.events[0].lower() in ("1", "yes", "true")
        coded = self.outcome if plain else f"{self.outcome} = {' or '.join(self.events)}"
        name = self.event_name or coded
        if horizon is None:
            return name
        return f"{name} {'within' if self.time_unit else 'by time'} {self.span(horizon)}"


def find_column(table: Table, name: str) -> str:
    """The table's own spelling of a name that may differ in letter case or spaces."""
    names = list(table.frame.columns)
    matched = match_names(names, [name])
    if name in matched:
        return names[matched.index(name)]
    similar = get_close_matches(name, names, 3, 0.5) or names[:8]
    listed = ", ".join(f"“{other}”" for other in similar)
    raise InputError(f"There is no column “{name}”. Correct the name; the file has {listed}.")


def event_levels(table: Table, column: str, events: Sequence[str]) -> list[str]:
    """The events as the table spells them. A value label's code will do."""
    codes = table.column(column).codes
    return [level_text(codes.get(level_text(event), event)) for event in events]


def is_event(table: Table, column: str, events: Sequence[str]) -> Bools:
    wanted = event_levels(table, column, events)
    codes, levels = as_levels(table.frame[column])
    chosen = [index for event in wanted if (index := _position(event, levels)) is not None]
    return np.isin(codes, chosen)


def check_events(table: Table, question: Question) -> None:
    """For a cohort to learn from. A cohort to validate on may well have no events."""
    name = question.outcome
    _, levels = as_levels(table.frame[name])
    if len(levels) > MOST_OUTCOME_VALUES:
        raise InputError(
            f"The outcome “{name}” has {len(levels):,} different values, too many to be an event. "
            f"Choose a yes/no column, or one with at most {MOST_OUTCOME_VALUES} values."
        )
    if not question.events:
        raise InputError(f"Choose the value of “{name}” that means the event.")
    for event in event_levels(table, name, question.events):
        if _position(event, levels) is None:
            listed = ", ".join(f"“{level}”" for level in levels) or "none"
            raise InputError(
                f"No patient has the value “{event}” in “{name}”, so the outcome has only one "
                f"class. Choose among its values: {listed}."
            )


def _position(event: str, levels: list[str]) -> int | None:
    found = int(match_levels(pd.Series([event]), levels)[0])
    return found if 0 <= found < len(levels) else None


def find_columns(table: Table, pasted: str) -> tuple[list[str], list[str]]:
    """The columns that a pasted list names, and the names that match none.

    A piece is divided further only if it is no name as it stands, since names may hold commas.
    """
    found = []
    unknown = []

    def take(piece: str, separators: tuple[str, ...]) -> None:
        for name in (piece.strip(), piece.strip(" \"'`“”‘’[](),;")):
            with suppress(InputError):
                found.append(find_column(table, name))
                return
        if separators:
            for part in re.split(separators[0], piece):
                take(part, separators[1:])
        elif name not in ("", "-", "*", "•"):
            unknown.append(name)

    take(pasted, (r"[\r\n\t]+", r"[,;]", r"\s+"))
    return list(dict.fromkeys(found)), unknown
