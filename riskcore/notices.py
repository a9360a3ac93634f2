"""Notes and warnings as data. `messages` turns them into sentences."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, SupportsInt

from pydantic import Field

from riskcore.notice_types import TYPES, Type

UNSETTLED = "none"  # the answer to a doubt that an earlier release trained in spite of


@dataclass(frozen=True)
class Notice:
    """Something that a user should know. Only `examples` holds patients' values, so it is never stored."""

    code: str
    column: str | None = None
    count: int = 0  # of cells, rows or patients; a report can hide it
    values: dict[str, str | int | float | tuple[str, ...]] = field(default_factory=dict)
    examples: Annotated[tuple[str, ...], Field(exclude=True)] = ()

    @property
    def type(self) -> Type:
        return TYPES[self.code]

    @property
    def answer(self) -> str:
        """How a doubt was settled, if it was."""
        return str(self.values.get("answer", ""))

    @property
    def is_users_answer(self) -> bool:
        return self.values.get("by") == "user"

    def answered(self, answer: str, by_user: bool = False) -> "Notice":
        """A copy that records how the doubt was settled, and whether by the user."""
        return replace(
            self, values=self.values | {"answer": answer} | ({"by": "user"} if by_user else {})
        )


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
