"""Notes and warnings as data. `report.wording` turns them into sentences."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, SupportsInt

from pydantic import Field

# Notices that ask the user something. Nothing is changed until they answer.
_QUESTIONS = (
    "far_code",
    "labelled_code",
    "no_value_level",
    "blank_or_no",
    "other_codes",
    "date_order",
    "numbers_or_dates",
    "implausible",
    "results_far_code",
    "results_implausible",
    "results_unstated_unit",
    "no_window",
    "records_twice",
    "origin_by_day",
    "landmark_past_visits",
    "from_first_visit",
    "mostly_no_records",
    "codes_longer",
    "codes_unused",
    "no_such_level",
    "negative_span",
    "competing_came_first",
    "competing_came_late",
    "competing_blank",
)


@dataclass(frozen=True)
class Notice:
    """Something that a user should know. Only `examples` holds patients' values, so it is never stored."""

    code: str
    column: str | None = None
    count: int = 0  # of cells, rows or patients; a report can hide it
    values: dict[str, str | int | float | tuple[str, ...]] = field(default_factory=dict)
    examples: Annotated[tuple[str, ...], Field(exclude=True)] = ()

    @property
    def is_question(self) -> bool:
        return self.code in (*_QUESTIONS, "worded_question")


def of_counts(counts: Mapping[str, SupportsInt]) -> list[Notice]:
    """One notice for each code whose count is not zero."""
    return [Notice(code, count=int(count)) for code, count in counts.items() if count]


def added_up(notices: Iterable[Notice]) -> list[Notice]:
    """Joins the notices that differ only in their counts, and drops their examples."""
    totals: dict[object, Notice] = {}
    for notice in notices:
        key = (notice.code, notice.column, *notice.values.items())
        before = totals[key].count if key in totals else 0
        totals[key] = replace(notice, count=before + notice.count, examples=())
    return list(totals.values())
