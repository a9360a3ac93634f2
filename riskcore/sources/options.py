"""What a user can say about how a file is read. Whatever is left as None is worked out."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from riskcore.errors import InputError
from riskcore.sources.missing_values import is_code
from riskcore.sources.normalisation import name_key
from riskcore.sources.time_zones import SAME_CLOCK, zone_named

# A flag is a number that may also be written as yes or no.
ChosenKind = Literal["number", "flag", "category", "date", "text"]
WHITESPACE = " "
LAYOUT = ("sheet", "header_row", "encoding", "separator", "decimal")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": WHITESPACE, "\\s+": WHITESPACE}


@dataclass(frozen=True)
class ColumnOptions:
    """What the user has said about one column."""

    kind: ChosenKind | None = None
    label: str = ""
    unit: str = ""
    missing: tuple[str, ...] = ()  # more markers of a missing value
    blank_as: str | None = None
    day_first: bool | None = None
    merge: dict[str, str] = field(default_factory=dict)  # a level, and the level it becomes
    codes: dict[str, str] = field(default_factory=dict)  # other files' code, and its level
    # These two quote cells of the training file, so only `real_codes` enter model files and reports.
    corrections: dict[str, str] = field(default_factory=dict)  # a cell, and what it should say
    confirmed: tuple[str, ...] = ()  # cells that look wrong, and are right
    labelled: bool = False  # whether `merge` holds labels, which make the column a category
    identifier: bool = False  # whether it was marked as one, so that no model may hold its values

    def __post_init__(self) -> None:
        object.__setattr__(self, "labelled", self.labelled and bool(self.merge))

    @property
    def real_codes(self) -> tuple[str, ...]:
        """The confirmed cells that would be taken for a code, such as 999. They are no one patient's."""
        return tuple(cell for cell in self.confirmed if is_code(cell))


@dataclass(frozen=True)
class ReadOptions:
    """What the user has said about a file's layout and its columns."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None  # from 1, as a spreadsheet counts; 0 if there is no header
    sheet: str | None = None
    missing: tuple[str, ...] = ()
    columns: dict[str, ColumnOptions] = field(default_factory=dict)
    rename: dict[str, str] = field(default_factory=dict)  # a name in the file, and its new name
    day_first: bool | None = None  # in every column of dates that has no order of its own
    time_zone: str = ""  # of the dates and times that state none
    inherited: bool = False  # from an earlier model, so that they need not match any cell

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
                raise InputError("The separator must be one character, or “tab” or “space”.")
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise InputError("The decimal mark must be “.” or “,”.")
        if self.time_zone not in ("", SAME_CLOCK):
            zone_named(self.time_zone)
        if self.header_row is not None and self.header_row < 0:
            raise InputError("The header row is counted from 1. Give 0 if there is no header.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            problem = f"The encoding “{self.encoding}” is unknown. Try utf-8, cp1252 or utf-16."
            raise InputError(problem) from None

    def column(self, name: str) -> ColumnOptions:
        """The options of a column, which are the defaults if none were given."""
        return self.columns.get(name, ColumnOptions())

    def with_column(self, name: str, **changes: Any) -> "ReadOptions":
        """Changes one column's options."""
        columns = self.columns | {name: replace(self.column(name), **changes)}
        changed = {name: each for name, each in columns.items() if each != ColumnOptions()}
        return replace(self, columns=changed)

    def confirming(self, name: str, *cells: str) -> "ReadOptions":
        """Records that these cells of a column are right."""
        confirmed = dict.fromkeys((*self.column(name).confirmed, *cells))
        return self.with_column(name, confirmed=tuple(confirmed))

    def confirmed_in(self, name: str) -> tuple[str, ...]:
        """A column's confirmed cells, under any spelling of its name."""
        return tuple(
            cell
            for other, each in self.columns.items()
            if each.confirmed and name_key(other) == name_key(name)
            for cell in each.confirmed
        )

    def without_cells(self) -> "ReadOptions":
        """Drops all that quotes a patient's cell, so that the options can be shared."""
        options = self
        for name, each in self.columns.items():
            options = options.with_column(name, corrections={}, confirmed=each.real_codes)
        return options

    def overridden_by(self, other: "ReadOptions") -> "ReadOptions":
        """Takes whatever `other` says, and the missing markers of both."""
        return replace(
            self,
            **{name: getattr(other, name) for name in LAYOUT if getattr(other, name) is not None},
            missing=tuple(dict.fromkeys(self.missing + other.missing)),
            day_first=self.day_first if other.day_first is None else other.day_first,
            time_zone=other.time_zone or self.time_zone,
            columns=self.columns | other.columns,
            rename=self.rename | other.rename,
        )
