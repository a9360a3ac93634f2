"""What the user wants to predict, and from what."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from riskcore.arrays import Bools
from riskcore.errors import Flag, InputError
from riskcore.inputs.labels import Labels
from riskcore.inputs.levels import same_word, says_yes
from riskcore.inputs.table import Table, find_column
from riskcore.inputs.values import as_levels, is_among
from riskcore.sources.normalisation import name_key
from riskcore.stats.outcome import Horizon
from riskcore.stats.sampling import check_prevalence
from riskcore.text import quoted, span_text

MOST_OUTCOME_VALUES = 10
MOST_HORIZONS = 6
# The fields that name one column.
ROLES = ("outcome", "time", "patient", "site", "date", "score", "weight")
MEANINGS = ("events", "competing", "no_events", "unknown")  # fields that list the outcome's values
# What goes when the column of the follow-up time does, or that of the outcome, or some of its values.
NO_TIME: dict[str, Any] = {"horizons": (), "competing": (), "competing_name": ""}
NO_OUTCOME: dict[str, Any] = {"outcome": "", "event_name": "", "competing_name": ""}
NO_OUTCOME |= dict.fromkeys(MEANINGS, ()) | {"prevalence": None, "preventable": None}
# With one of these, a column's name is not that of its last word's event.
_QUALIFYING = {"or", "and", "no", "non", "not", "nor", "never", "without", "free", "from", "of"}
_QUALIFYING |= {"vs", "versus", "absent", "before", "after", "until", "to"}
_OF_THE_VALUES: dict[str, dict[str, Any]] = {
    "events": {"event_name": "", "prevalence": None},
    "competing": {"competing_name": ""},
}


@dataclass(frozen=True)
class Question:
    """The outcome, its horizons and the threshold, and the role of each column."""

    outcome: str = ""
    events: tuple[str, ...] = ()  # the outcome's values that mean the event
    event_name: str = ""  # such as "death", for sentences
    time: str | None = None
    time_unit: str = ""
    horizons: tuple[float, ...] = ()  # the first is primary
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()  # used although they start out excluded
    patient: str | None = None
    site: str | None = None
    date: str | None = None
    score: str | None = None  # an existing score, to compare with
    subgroups: tuple[str, ...] = ()
    threshold: float | None = None  # None takes the cohort's event rate, rounded
    # The threshold that riskcore took, if nobody gave one. It changes no result.
    default_threshold: float | None = field(default=None, compare=False, kw_only=True)
    competing: tuple[str, ...] = ()  # the outcome's values that mean a competing event
    competing_name: str = ""
    preventable: bool | None = None  # the answer to whether something can prevent the event
    prevalence: float | None = None  # in the population that a case-control sample is from
    weight: str | None = None  # the column of sampling weights
    no_events: tuple[str, ...] = ()  # the outcome's values that were said to mean no event
    unknown: tuple[str, ...] = ()  # those that mean that the outcome is not known
    earlier_outcomes: tuple[
        str, ...
    ] = ()  # columns that were the outcome, its time or a part of one

    def __post_init__(self) -> None:
        if self.prevalence is not None:
            check_prevalence(self.prevalence)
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
        """Whether enough has been said to select a cohort."""
        return bool(self.outcome and self.events and bool(self.time) == bool(self.horizons))

    @property
    def is_sampled(self) -> bool:
        """Whether the patients are weighted to stand for a population."""
        return bool(self.prevalence or self.weight)

    def with_outcome(self, name: str) -> "Question":
        """Forgets all that was said of another outcome, which then starts out excluded."""
        if name_key(name) == name_key(self.outcome):
            return self
        return replace(replace(self._retiring(self.outcome, name), **NO_OUTCOME), outcome=name)

    def with_time(self, name: str | None) -> "Question":
        """Changes the column of follow-up. The earlier one starts out excluded."""
        if name_key(name or "") == name_key(self.time or ""):
            return self
        changes: dict[str, Any] = {"time": name} | ({} if name else NO_TIME)
        return replace(self._retiring(self.time, name), **changes)

    def _retiring(self, old: str | None, new: str | None) -> "Question":
        earlier = dict.fromkeys(filter(None, (*self.earlier_outcomes, old)))
        include = tuple(name for name in self.include if name != old)
        outcomes = tuple(name for name in earlier if name != new)
        return replace(self, earlier_outcomes=outcomes, include=include)

    def meaning(self, part: str, values: Sequence[str]) -> "Question":
        """Gives one of `MEANINGS` to just these values. A name or a prevalence was of the earlier ones."""
        words = set(map(same_word, values))
        new = {
            each: tuple(value for value in getattr(self, each) if same_word(value) not in words)
            for each in MEANINGS
        }
        new[part] = tuple(dict.fromkeys(values))
        changes: dict[str, Any] = dict(new)
        for each, gone in _OF_THE_VALUES.items():
            before = set(map(same_word, getattr(self, each)))
            changes |= gone if before and before != set(map(same_word, new[each])) else {}
        return replace(self, **changes)

    def check(self) -> None:
        """Refuses parts that do not go together. While a question is put together, they may not."""
        if self.competing and not self.time:
            raise InputError(
                "A competing event needs a follow-up time. Give that and a horizon",
                Flag("--time"),
                ", or name no competing event: in a yes/no outcome, every other value counts as no event.",
            )
        if self.competing and self.preventable is False:
            raise InputError(
                "A competing event is named, but nothing is said to prevent the event. Keep one answer."
            )
        if self.prevalence and self.weight:
            raise InputError("Give a prevalence or a column of sampling weights, but not both.")
        if self.prevalence and self.time:
            raise InputError(
                "A prevalence is for a yes/no outcome. With follow-up, remove it, and give a column "
                "of sampling weights",
                Flag("--weight"),
                ".",
            )
        if (self.time is None) != (not self.horizons):
            raise InputError("A follow-up time and a horizon go together. Give both, or neither.")

    @property
    def competing_in_words(self) -> str:
        """The competing event's name, or else its column and values."""
        return self.competing_name or f"{self.outcome} = {' or '.join(self.competing)}"

    def labelled(self, labels: Labels) -> "Question":
        """Words the event with the outcome's label, unless the user has named it."""
        if self.event_name or labels(self.outcome) == self.outcome:
            return self
        return replace(self, event_name=replace(self, outcome=labels(self.outcome)).describe(None))

    def span(self, horizon: Horizon) -> str:
        """A horizon in words, such as "90 days". A yes/no outcome's is empty."""
        return span_text(horizon, self.time_unit) if horizon else ""

    @property
    def threshold_is_default(self) -> bool:
        """Whether nobody chose the threshold."""
        return self.threshold in (None, self.default_threshold)

    def choosing(self, threshold: float | None) -> "Question":
        """A copy with a threshold that somebody chose or, for None, with none."""
        return replace(self, threshold=threshold, default_threshold=None)

    def defaulting_to(self, threshold: float) -> "Question":
        """A copy with this threshold, unless it has one."""
        return (
            self
            if self.threshold
            else replace(self, threshold=threshold, default_threshold=threshold)
        )

    def describe(self, horizon: Horizon) -> str:
        """Names what is predicted, such as "death within 90 days"."""
        plain = len(self.events) == 1 and _only_affirms(self.events[0], self.outcome)
        coded = self.outcome if plain else f"{self.outcome} = {' or '.join(self.events)}"
        name = self.event_name or coded
        by = "within" if self.time_unit else "by time"
        return f"{name} {by} {self.span(horizon)}" if horizon else name


def _only_affirms(value: str, name: str) -> bool:
    """Whether a value says no more than yes to its column's name.

    >>> [_only_affirms("Disease", x) for x in ("Coronary disease", "Free of disease", "Status")]
    [True, False, False]
    """
    rest = re.fullmatch(rf"((?:[^\W\d]+[ _])*){re.escape(value.casefold())}", name.casefold())
    repeats = rest and not value.isdigit() and _QUALIFYING.isdisjoint(re.split("[ _]", rest[1]))
    return bool(says_yes(value) or repeats)


@dataclass(frozen=True)
class SetAside:
    """What was said of an earlier outcome and its time, kept so that it returns when they do."""

    outcome: str = ""
    events: tuple[str, ...] = ()
    event_name: str = ""
    competing: tuple[str, ...] = ()
    competing_name: str = ""
    no_events: tuple[str, ...] = ()
    unknown: tuple[str, ...] = ()
    preventable: bool | None = None
    prevalence: float | None = None
    time: str | None = None
    time_unit: str = ""
    horizons: tuple[float, ...] = ()
    landmark: float | None = None  # which was in that unit
    next_name: str = ""  # that the event was given on leaving, which is none of the user's


def is_event(table: Table, question: Question) -> Bools:
    """Which rows have the event, at any time."""
    return is_among(table.frame[question.outcome], question.events)


def is_competing(table: Table, question: Question) -> Bools:
    """Which rows have a competing event."""
    return is_among(table.frame[question.outcome], question.competing)


def is_unknown(table: Table, question: Question) -> Bools:
    """Which rows have a value that was said to mean an unknown outcome."""
    return is_among(table.frame[question.outcome], question.unknown)


def competing_levels(table: Table, question: Question) -> tuple[str, ...]:
    """Finds the competing levels, for a question whose outcome and events are in the table's spelling."""
    _, levels = as_levels(table.frame[question.outcome])
    found = table.as_levels_of(question.outcome, question.competing)
    if both := [value for value in found if value in question.events]:
        raise InputError(
            f"The value “{both[0]}” of “{question.outcome}” is both the event and a competing event. "
            "It can be only one of them."
        )
    if absent := [value for value in found if value not in levels]:
        raise InputError(
            f"No patient has the competing value “{absent[0]}” in “{question.outcome}”. "
            f"Choose among its values: {quoted(levels)}."
        )
    return tuple(dict.fromkeys(found))


def other_levels(table: Table, question: Question, values: Sequence[str]) -> tuple[str, ...]:
    """Spells values that are no event as the table does. One that it lacks may come in a later file."""
    found = dict.fromkeys(table.as_levels_of(question.outcome, values))
    if both := [value for value in found if value in (*question.events, *question.competing)]:
        raise InputError(
            f"The value “{both[0]}” of “{question.outcome}” is given two meanings. Keep one of them."
        )
    return tuple(found)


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
    found = table.as_levels_of(name, events)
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
