"""Steps as spreadsheet formulas, in functions that Excel 2013 and LibreOffice share.

Inside a formula a missing value is an error, which spreads as NaN does. A cell holds it as ∅, so no
sheet shows an error. Every text stands in the sheet of tables, so no user's text enters a formula.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from riskcore.expressions.language import Instruction, Scalar, Steps

TABLES = "Tables"
ROW = "§"  # stands for the number of a formula's own row

_NONE = '"∅"'
_LONGEST_PART = 800  # characters; a formula has at most 8 parts, and may have 8,192
_DEEPEST_PART = 24  # brackets; Excel allows 64
_EPOCH = 25_569  # 1970-01-01
_EARLIEST = 3_654  # 1910-01-01. A smaller number is likelier a year or an age than a date.

_DIGITS = "(5-INT(LOG10(ABS({0}))))"
_SHORT = f"ROUND({{0}},{_DIGITS})"
_LAST_BIT = "2^(INT(LOG(ABS({0}),2))-23)"
_SINGLE = f"ROUND({_SHORT}/{_LAST_BIT},0)*{_LAST_BIT}"
_DENOISED = (
    f"IF({{0}}=0,0,IF(AND({_DIGITS}>=0,{_DIGITS}<16,OR(MIN(ABS({{0}}-{_SHORT}),ABS({{0}}-{_SINGLE}))"
    f"<=ABS({{0}})/10^12,SUMPRODUCT(--(ROUND({_SINGLE},{_DIGITS}+{{{{2,3,4,5,6}}}})={{0}}))>0)),"
    f"{_SHORT},{{0}}))"
)
_FORMS = {
    "-": "({0}-{1})",
    "*": "({0}*{1})",
    "/": "({0}/{1})",
    "<": "IF({0}<{1},1,0)",
    "<=": "IF({0}<={1},1,0)",
    "=": "IF({0}={1},1,0)",
    "if": "IF({0},{1},{2})",
    "ambiguous": "0",  # such a text is not read at all
    "digits": f"(YEAR({{0}}+{_EPOCH})*10000+MONTH({{0}}+{_EPOCH})*100+DAY({{0}}+{_EPOCH}))",
    "floor": "INT({0})",
    "same": "IF(EXACT({0},{1}),1,0)",
    "fold": "LOWER({0})",
    "left": "LEFT({0},{1})",
    "text": 'IFERROR(TRIM(CLEAN(SUBSTITUTE({0}&"","\N{NO-BREAK SPACE}"," "))),"NA")',
    "otherwise": "IFERROR({0},{1})",
    **{name: f"{name.upper()}({{0}})" for name in ("ln", "log10", "exp", "sqrt", "abs", "trim")},
}
_OF_MANY = {"sum": ("", "+"), "join": ("", "&"), "min": ("MIN", ","), "max": ("MAX", ",")}
_NEVER_MISSING = ("text", "missing", "match", "curve", "cell")
_MAY_FAIL = ("/", "^", "ln", "log10", "exp", "sqrt", "number", "measure", "date", "piece")
# These use their first part more than once, so it needs a cell of its own.
_REPEATING = ("curve", "digits", "denoised", "find", "number", "measure", "date", "piece", "^")


class Tables:
    """The model's numbers and texts, down one column."""

    def __init__(self) -> None:
        self.values: list[Scalar] = []
        self._starts: dict[tuple[Scalar, ...], int] = {}

    def start(self, values: Iterable[Scalar]) -> int:
        if (table := tuple(values)) not in self._starts:
            self._starts[table] = len(self.values) + 1
            self.values += table
        return self._starts[table]

    def range(self, values: Sequence[Scalar]) -> str:
        start = self.start(values)
        first = f"{TABLES}!$A${start}"
        return f"{first}:$A${start + len(values) - 1}" if len(values) > 1 else first


@dataclass(frozen=True)
class _Part:
    formula: str
    may_lack: bool = False
    cell: str = ""  # that holds it, as it stands there
    depth: int = 0

    @property
    def known(self) -> str:
        return self.cell or self.formula

    def unless_missing(self, formula: str, otherwise: str = "NA()") -> str:
        return f"IF({self.cell}={_NONE},{otherwise},{formula})" if self.may_lack else formula


def _written(number: float) -> str:
    text = repr(float(number)).removesuffix(".0").upper()
    return f"({text})" if text[0] == "-" else text


class Working:
    """One patient's row of working. `read` gives the formula that fetches a column's cell."""

    def __init__(
        self,
        steps: Steps,
        wanted: Iterable[int],
        tables: Tables,
        read: Callable[[str], str],
        first_column: int,
    ) -> None:
        self._steps, self._tables, self._read, self._first = steps, tables, read, first_column
        self.formulas: list[str] = []
        self._parts: dict[int, _Part] = {}
        wanted = set(wanted)
        uses = Counter(wanted)
        for at in reversed(range(len(steps.steps))):
            if uses[at]:
                uses.update(steps.steps[at].parts)
        for at, step in enumerate(steps.steps):
            if uses[at] and not isinstance(step.value, tuple):
                part = self._parts[at] = self._translated(step)
                is_large = len(part.formula) > _LONGEST_PART or part.depth > _DEEPEST_PART
                is_shared = uses[at] > 1 and step.operation not in ("fixed", "cell")
                if at in wanted or is_shared or is_large:
                    self._store(at)

    def result(self, at: int, sheet: str) -> str:
        """Fetches a step that was wanted, from another sheet. A missing value is shown as nothing."""
        part = self._parts[at]
        cell = f"{sheet}!{part.cell}"
        return replace(part, cell=cell).unless_missing(cell, '""')

    def cell(self, at: int) -> str:
        """Where a step that was wanted stands."""
        return self._parts[at].cell

    def _store(self, at: int) -> None:
        part = self._parts[at]
        if part.cell:
            return
        cell = f"{xl_col_to_name(self._first + len(self.formulas))}{ROW}"
        self.formulas.append(f"IFERROR({part.formula},{_NONE})" if part.may_lack else part.formula)
        stored = _Part(cell, part.may_lack, cell, 2)
        self._parts[at] = replace(stored, formula=stored.unless_missing(cell))

    def _translated(self, step: Instruction) -> _Part:
        name, steps = step.operation, self._steps.steps
        if name == "fixed":
            return self._fixed(cast(Scalar, step.value))
        if name == "slot":
            return self._parts[step.parts[0]]
        if name == "cell":
            return _Part(self._read(str(steps[step.parts[0]].value)), depth=2)
        for at in step.parts[: (name in _REPEATING) + (name == "^")]:
            if steps[at].operation != "cell" and (steps[at].parts or self._parts[at].may_lack):
                self._store(at)
        parts = [self._parts[at] for at in step.parts if at in self._parts]
        lacking = any(part.may_lack for part in parts)
        if name == "otherwise":
            if not parts[0].may_lack:
                return parts[0]
            lacking = parts[1].may_lack
        tables = [self._steps.table(at) for at in step.parts if at not in self._parts]
        lacking |= name in _MAY_FAIL or (name == "pick" and None in tables[0])
        depth = 1 + max(part.depth for part in parts) + 6 * (name not in _FORMS | _OF_MANY)
        formula = self._formula(name, parts, tables)
        return _Part(formula, lacking and name not in _NEVER_MISSING, depth=depth)

    def _fixed(self, value: Scalar) -> _Part:
        if value is None:
            return _Part("NA()", may_lack=True)
        if isinstance(value, str):
            return _Part(self._tables.range([value]) if value else '""')
        return _Part(_written(value))

    def _formula(self, name: str, parts: list[_Part], tables: list[tuple[Scalar, ...]]) -> str:
        formulas = [part.formula for part in parts]
        first, x = parts[0], parts[0].known
        if name in _FORMS:
            return _FORMS[name].format(*formulas)
        if name in _OF_MANY:
            function, between = _OF_MANY[name]
            return f"{function}({between.join(formulas)})"
        if name == "missing":
            test = f"{first.cell}={_NONE}" if first.cell else f"ISERROR({first.formula})"
            return f"IF({test},1,0)" if first.may_lack else "0"
        if name == "^":  # a spreadsheet has no 0^0, and takes odd roots of negative numbers
            a, b = formulas
            return f"IF({b}=0,1+0*{a},IF(AND({a}<0,{b}<>INT({b})),NA(),{a}^{b}))"
        if name == "denoised":
            return first.unless_missing(_DENOISED.format(x))
        if name == "curve":
            return first.unless_missing(self._curve(x, *tables), formulas[1])
        if name in ("number", "measure", "date", "piece"):
            found = _piece(x, *formulas[1:]) if name == "piece" else _number(x)
            return first.unless_missing(_date(x) if name == "date" else found)
        return self._look_up(name, first, tables[0])

    def _look_up(self, name: str, first: _Part, table: tuple[Scalar, ...]) -> str:
        cells, x = self._tables.range(table), first.known
        if name == "find":  # MATCH would ignore case, and take ? and * for any letters
            before = self._tables.start(table) - 1
            return first.unless_missing(f"SUMPRODUCT(EXACT({cells},{x})*(ROW({cells})-{before}))")
        if name == "match":
            return f"IFERROR(MATCH({first.formula},{cells},0),0)"
        assert name == "pick", name
        found = f"INDEX({cells},{first.formula}+1)"
        if None in table:
            return f'IF({found}="",NA(),{found})'
        return f'({found}&"")' if "" in table else found

    def _curve(self, x: str, knots: tuple[Scalar, ...], scores: tuple[Scalar, ...]) -> str:
        """The first score, and from each knot on the change of slope there."""
        at, values = np.array(knots, float), np.array(scores, float)
        changes = np.diff(np.r_[0, np.diff(values) / np.diff(at), 0]).tolist()
        where, bends = self._tables.range(knots), self._tables.range(changes)
        inside = f"MIN({x},{_written(at[-1])})"
        return f"({_written(values[0])}+SUMPRODUCT(({x}>{where})*({inside}-{where})*{bends}))"


def _number(x: str) -> str:
    """A number that is stored as text counts if it has digits and one decimal mark, and cannot mean thousands."""
    text = f'SUBSTITUTE(TRIM({x}),",",".")'
    signs = '{"0","1","2","3","4","5","6","7","8","9","."}'
    plain = (
        f'SUMPRODUCT(LEN({text})-LEN(SUBSTITUTE({text},{signs},"")))=LEN({text})-(LEFT({text})="-")'
    )
    grouped = f'AND(LEFT(RIGHT({text},4))=".",LEFT({text})<>"0")'
    once = f'LEN({text})-LEN(SUBSTITUTE({text},".",""))<2'
    return (
        f"IF(ISNUMBER({x}),{x},IF(AND(LEN({text})>0,{plain},{once},NOT({grouped})),"
        f'_xlfn.NUMBERVALUE({text},".",","),NA()))'
    )


def _date(x: str) -> str:
    """A spreadsheet's own date, or a text with the year first."""
    day = f"DATE(LEFT({x},4),MID({x},6,2),MID({x},9,2))"
    again = f'YEAR({day})&"-"&TEXT(MONTH({day}),"00")&"-"&TEXT(DAY({day}),"00")'
    own = f"IF(AND({x}>={_EARLIEST},{x}<100000),{x},NA())"
    return f"(IF(ISNUMBER({x}),{own},IF({again}=TRIM({x}),{day},NA()))-{_EPOCH})"


def _piece(x: str, mark: str, place: str) -> str:
    marks = f'(LEN({x})-LEN(SUBSTITUTE({x},{mark},"")))/LEN({mark})'
    spread = f'SUBSTITUTE({x},{mark},REPT(" ",LEN({x})))'
    return f"IF({marks}+1<MAX({place},2),NA(),TRIM(MID({spread},({place}-1)*LEN({x})+1,LEN({x}))))"
