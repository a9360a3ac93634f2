"""What the user wants to predict, and from what."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from riskcore.arrays import Bools
from riskcore.errors import InputError
from riskcore.inputs.labels import Labels
from riskcore.inputs.levels import Levels, says_yes
from riskcore.inputs.table import Table, find_column
from riskcore.inputs.values import as_levels, level_positions
from riskcore.stats.outcome import Horizon
from riskcore.text import number_text, quoted

MOST_OUTCOME_VALUES = 10
MOST_HORIZONS = 6
ROLES = ("outcome", "time", "patient", "site", "date", "score")  # fields that name one column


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
        """The columns that are no predictors, each with the field that names it."""
        return {column: role for role in ROLES[::-1] if (column := getattr(self, role))}

    @property
    def is_complete(self) -> bool:
        return bool(self.outcome and self.events and bool(self.time) == bool(self.horizons))

    def labelled(self, labels: Labels) -> "Question":
        """Words the event with the outcome's label, unless the user has named it."""
        if self.event_name or labels(self.outcome) == self.outcome:
            return self
        return replace(self, event_name=replace(self, outcome=labels(self.outcome)).describe(None))

    def span(self, horizon: Horizon) -> str:
        return f"{number_text(horizon)} {self.time_unit}".strip() if horizon else ""

    def describe(self, horizon: Horizon) -> str:
        """Names what is predicted, such as "death within 90 days"."""
        plain = len(self.events) == 1 and says_yes(self.events[0])
        coded = self.outcome if plain else f"{self.outcome} = {' or '.join(self.events)}"
        name = self.event_name or coded
        by = "within" if self.time_unit else "by time"
        return f"{name} {by} {self.span(horizon)}" if horizon else name


def is_event(table: Table, question: Question) -> Bools:
    positions = level_positions(table.frame[question.outcome], question.events)
    return (positions >= 0) & (positions < len(question.events))


def event_levels(table: Table, name: str, events: Sequence[str]) -> tuple[str, ...]:
    """Finds the levels that the user means. A code stands for its label, so the meaning is stored."""
    _, levels = as_levels(table.frame[name])
    if len(levels) > MOST_OUTCOME_VALUES:
        raise InputError(
            f"The outcome “{name}” has {len(levels):,} different values, too many to be an event. "
            f"Choose a yes/no column, or one with at most {MOST_OUTCOME_VALUES} values."
        )
    if not events:
        raise InputError(f"Choose the value of “{name}” that means the event.")
    known = Levels(levels, table.inputs[name].codes)
    found = [known.find(event) or event for event in events]
    if absent := [event for event in found if event not in levels]:
        raise InputError(
            f"No patient has the value “{absent[0]}” in “{name}”, so the outcome has only one "
            f"class. Choose among its values: {quoted(levels) or 'none'}."
        )
    return tuple(dict.fromkeys(found))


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


def no_event_for(events: Sequence[str]) -> str:
    """Makes up a value for the censored, where every training patient had the event."""
    partner = {"1": "0", "Yes": "No", "yes": "no"}.get(events[0])
    return partner if partner and len(events) == 1 else "No event"
