"""The settings of the steps that take columns from further tables."""

from dataclasses import dataclass, field
from typing import Literal

from riskcore.errors import InputError
from riskcore.preparation.code_systems import ICD
from riskcore.sources.units import DAYS_IN
from riskcore.text import number_text

Summary = Literal["first", "last", "min", "max", "mean", "count"]
SUMMARIES: tuple[Summary, ...] = ("first", "last", "min", "max", "mean", "count")


@dataclass(frozen=True, kw_only=True)
class Join:
    """Takes every column of a table that has one row a patient."""

    table: str
    key: str
    main_key: str | None = None  # the key's name in the main table, if that is another

    @property
    def needs(self) -> tuple[str, ...]:
        """The columns of the main table that it reads."""
        return (self.main_key or self.key,)

    @property
    def reads(self) -> tuple[str, ...]:
        """The columns of its own table that it names."""
        named = (getattr(self, part, None) for part in ("key", "time", "name", "unit", "code"))
        return (*filter(None, named), *getattr(self, "values", ()))


@dataclass(frozen=True, kw_only=True)
class Timed(Join):
    """A table with many rows a patient, of which those in a window of time count."""

    time: str | None = None
    origin: str | None = None  # the main table's column that times are measured from
    since: float | None = None
    until: float | None = None
    time_unit: str = ""  # "" leaves plain numbers as they are, and takes any other time in hours
    prefix: str = ""  # of the columns' names

    def __post_init__(self) -> None:
        if (self.time is None) != (self.until is None) or (self.origin and not self.time):
            raise InputError(
                f"The table “{self.table}” needs a column of times, and “until”: the moment of "
                "prediction. Without that window, later records would give the outcome away."
            )
        if self.since is not None and not (self.until is not None and self.since <= self.until):
            raise InputError(f"The window on “{self.table}” must start before it ends.")
        if self.time_unit not in ("", "minutes", *DAYS_IN):
            raise InputError(f"The unit of time must be one of: minutes, {', '.join(DAYS_IN)}.")

    @property
    def needs(self) -> tuple[str, ...]:
        return (*super().needs, *filter(None, [self.origin]))

    def window_in(self, unit: str) -> str:
        """Says which records count.

        >>> Timed(table="labs", key="id", time="at", until=2).window_in("days")
        '“at” up to 2 days'
        """
        if self.until is None:
            return "any time"
        since = "up" if self.since is None else f"from {number_text(self.since)}"
        after = f" after “{self.origin}”" if self.origin else ""
        unit = f" {unit}" if unit else ""
        return f"“{self.time}” {since} to {number_text(self.until)}{unit}{after}"


@dataclass(frozen=True, kw_only=True)
class Records(Timed):
    """Summarises results. With no `name`, each column of `value` is a test of its own."""

    name: str | None = None
    value: str | tuple[str, ...] = ()
    unit: str | None = None  # the column of each result's unit
    summaries: tuple[Summary, ...] = SUMMARIES
    names: tuple[str, ...] = ()  # the tests to take, if not all
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)  # of a test's real values

    def __post_init__(self) -> None:
        if self.until is None:
            raise InputError(
                f"The records in “{self.table}” need a window: a column of times, and “until”, the "
                "moment of prediction. Otherwise later results would give the outcome away."
            )
        super().__post_init__()
        if not self.summaries or len(set(self.summaries)) < len(self.summaries):
            raise InputError(f"Choose at least one summary of “{self.table}”, and each only once.")
        if not self.values and self.summaries != ("count",):
            raise InputError(f"Choose the column of “{self.table}” that holds the results.")
        if self.name and len(self.values) > 1:
            raise InputError("With a column that names the test, choose one column of results.")
        if wrong := [name for name, (low, high) in self.limits.items() if low > high]:
            raise InputError(f"The lower limit of “{wrong[0]}” is above the upper one.")

    @property
    def values(self) -> tuple[str, ...]:
        """The columns that hold results."""
        return (self.value,) if isinstance(self.value, str) else self.value

    def heading(self, test: str, summary: str) -> str:
        """The name of the column with one summary of a test."""
        return f"{self.prefix}{test}_{summary}"


@dataclass(frozen=True, kw_only=True)
class Codes(Timed):
    """Makes yes/no columns: one for each of `groups`, or else for each common code."""

    code: str
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)  # I50* is a prefix
    characters: int | None = None  # without groups, codes are cut to this length
    system: str | None = None  # the column of each code's system, or ICD-9 or ICD-10 for them all
    separator: str | None = None  # between the names in a cell. Lists of codes need none

    @property
    def reads(self) -> tuple[str, ...]:
        return (*super().reads, *([self.system] if self.system and self.system not in ICD else []))

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, codes in self.groups.items():
            if not (name.strip() and codes and all(code.strip(" .*") for code in codes)):
                raise InputError(
                    "Give each group a name and its codes, as in Diabetes: E10*, E11*."
                )
            if wrong := [code for code in codes if "*" in code.strip()[:-1]]:
                raise InputError(f"In “{wrong[0]}”, a * can only stand at the end.")
        if self.characters is not None and self.characters < 1:
            raise InputError("Keep at least one character of each code.")
