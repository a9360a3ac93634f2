"""Reading a cell as the scorer does.

The scorer's own reader is asked about each spelling that it may know, and its answers become a
table. A calculator parses only numbers and dates itself. What it cannot read, it refers.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import pyarrow as pa

from riskcore.expressions.language import (
    Expression,
    Scalar,
    pick,
    place_of,
    place_of_number,
    slot,
    where,
)
from riskcore.expressions.quantities import Quantity, as_read
from riskcore.expressions.times import days_of, without_placeholders
from riskcore.inputs.conversion import CellReader
from riskcore.inputs.levels import ANSWERS, same_word
from riskcore.inputs.marks import NOTEWORTHY, UNRELIABLE
from riskcore.inputs.schema import Input
from riskcore.sources.cells import Column, cell_text
from riskcore.sources.dates import Time
from riskcore.sources.normalisation import MISSING
from riskcore.sources.numbers import parse_number

_NO_VALUE = (
    *("?", "??", "???", "-", "--", "–", "—", "'--"),
    *("#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"),
    *("missing", "unknown", "not available", "not done", "not known", "not measured", "not recorded"),
)  # fmt: skip

_Answer = tuple[Scalar, str]  # a value, and the code of what must be said about it


@dataclass(frozen=True)
class Read:
    text: Expression  # as it was written
    value: Expression
    side: Expression | None  # of a limit such as <10, or else 0; None if no limit is read
    code: Expression  # "" if there is nothing to say
    codes: tuple[str, ...]  # that can occur
    other_code: str  # of a text that is not known

    def quantity(self, input: Input) -> Quantity:
        """The value as formulas and models take it."""
        if input.kind == "date":
            return Quantity(without_placeholders(self.value), input)
        if self.side is None:
            return Quantity(self.value, input)
        return as_read(self.value, self.side, input)


def read_cell(input: Input, reads_limits: bool) -> Read:
    cell = Expression("cell", input.name)
    text = Expression("text", cell)
    known = _Known(input)
    answers = [*known.exact.values(), *known.folded.values(), *known.numbers.values()]
    others = [known.other_code]
    value: Expression
    if input.kind == "number":
        style = (input.decimal, input.unit, *(input.plausible or ()))
        number = value = Expression("denoised", Expression("measure", cell, style))
        doubt: Expression | str = ""
        if input.plausible and max(map(abs, input.plausible)) >= 1000:
            others.append("ambiguous_number")
            trusted = (float(input.thousandths), float(input.grouped and not input.thousandths))
            both = Expression("ambiguous", cell, (*trusted, *style))
            doubt = where(both.otherwise(0), "ambiguous_number", "")
        code = where(value.missing, known.other_code, doubt)
    elif input.kind == "date":
        number = Expression("number", cell)
        value = Expression("date", cell, {True: "day", False: "month", None: ""}[input.day_first])
        code = where(value.missing, known.other_code, "")
    else:
        number = Expression("denoised", Expression("number", cell))
        value, code = text, Expression("fixed", known.other_code)
    place = place_of(text, list(known.exact))
    before = len(known.exact)
    for lookup, table in (
        (place_of(Expression("fold", text), list(known.folded)), known.folded),
        (place_of_number(number, list(known.numbers)), known.numbers),
    ):
        if table:
            place = where(place, place, where(lookup, lookup + before, 0))
            before += len(table)
    values, codes = zip(*answers, strict=True)
    value = slot(f"value of {input.name}", where(place, pick([None, *values], place), value))
    told = pick(["", *codes], place) if any(codes) else ""
    return Read(
        slot(f"text of {input.name}", text),
        value,
        Expression("side", text) if reads_limits and input.kind == "number" else None,
        slot(f"doubt about {input.name}", where(place, told, code)),
        tuple(sorted({*codes, *others} - {""})),
        known.other_code,
    )


class _Known:
    """What the scorer makes of the spellings that are no plain number, date or new level."""

    def __init__(self, input: Input) -> None:
        self._input = input
        self._reader = CellReader(
            input, Column(pa.chunked_array([], pa.string()), input.name), is_new=True
        )
        self._read = cache(self._answer)
        self.other_code = self._read("\N{REPLACEMENT CHARACTER}")[1]
        own = [*input.levels, *input.codes, *input.merge, *input.missing, *input.presumed]
        own += sorted(self._reader.twins)
        spellings = list(dict.fromkeys([*own, *sorted(MISSING), *_NO_VALUE, *sorted(ANSWERS)]))
        self.exact: dict[str, _Answer] = {}
        self.folded: dict[str, _Answer] = {}
        for text in filter(self._is_special, spellings):
            word = same_word(text)
            cases = {word, word.upper(), word.title(), word.title().swapcase(), text}
            if word and len(set(map(self._read, cases))) == 1:
                # A spreadsheet folds only the case.
                words = [word, text.lower(), *([f"{word}."] if text in own else [])]
                self.folded |= {w: self._read(w) for w in words if self._is_special(w)}
            if not word or text in own or word not in self.folded:
                self.exact[text] = self._read(text)
        self.numbers = dict(self._by_value(own))

    def _answer(self, text: str, exact: bool = False) -> _Answer:
        value, codes = self._reader.read(text, exact)
        told = (code for code in codes if code in UNRELIABLE or code in NOTEWORTHY)
        return days_of(value) if isinstance(value, Time) else value, next(told, "")

    def _is_special(self, text: str) -> bool:
        value, code = self._read(text)
        if self._input.kind in ("number", "date"):
            number = parse_number(text)
            return code != self.other_code and not (number and number.value(".") == value)
        return (value, code) != (text, self.other_code)

    def _by_value(self, texts: Iterable[str]) -> Iterable[tuple[float, _Answer]]:
        for found in filter(None, map(parse_number, texts)):
            for number in sorted({found.value("."), found.value(",")}):
                answer = self._read(written := cell_text(number), exact=True)
                if answer[0] not in (number, written) or written in self._input.levels:
                    yield number, answer
