"""First guesses for the forms about further tables and visits. The user sees and confirms each."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from riskcore.cohort.excluded_columns import VISIT_NAME, is_identifier_name, words_of
from riskcore.inputs.table import Table
from riskcore.preparation.code_systems import names_systems
from riskcore.sources.cells import Cells, Column
from riskcore.sources.dates import hours_of, parse_date
from riskcore.sources.normalisation import name_key
from riskcore.sources.numbers import parse_number

_SAMPLE = 5000
_NAME = r"test|name|item|param|variable|label|analyte|\blab\b|type"
_VALUE = r"value|result|\b(val|v)\b"
_CODE = r"code|icd|atc|diagnos|drug|medic|\bdx\b|proced"
_START = r"admi|start|entry|index|intime|accept|baseline|enrol"


@dataclass(frozen=True)
class Guess:
    """How a further table is likely to be used, and what its columns are for."""

    use: str  # records, codes or join
    key: str | None
    main_key: str | None
    time: str | None
    origin: str | None
    name: str | None
    values: tuple[str, ...]
    unit: str | None
    code: str | None


def first_named(names: Iterable[str], pattern: str) -> str | None:
    """The first name whose words match a pattern."""
    return next((name for name in names if re.search(pattern, words_of(name))), None)


def differs_within(table: Table, patient: str, names: list[str]) -> bool:
    """Whether any of these columns differs between a patient's rows."""
    frame = table.frame
    return bool(names and (frame[names].groupby(frame[patient]).nunique() > 1).any(axis=None))


def _cells(column: Column) -> list[str]:
    return [text.strip() for text in column.texts[:_SAMPLE].to_pylist() if text]


def _mostly(column: Column, test: Callable[[str], object]) -> bool:
    cells = _cells(column)[:100]
    return 2 * sum(test(cell) is not None for cell in cells) > len(cells)


def is_dated(column: Column) -> bool:
    """Whether a column's first cells are mostly dates."""
    return _mostly(column, parse_date)


def _keys(further: Cells, main: Table) -> tuple[str | None, str | None]:
    """The two columns that share most values. One name for both, or an identifier's, counts double."""
    own = {
        name: set(column.distinct()[0])
        for name, column in list(main.sources.items())[:200]
        if not column.computed and len(set(_cells(column))) > 0.1 * min(len(main.frame), _SAMPLE)
    }
    scores: dict[tuple[str | None, str | None], float] = {(None, None): 0.3}
    for place, column in enumerate(further.columns[:50]):
        values = set(_cells(column))
        for name, known in own.items():
            alike = name_key(name) == name_key(column.name)
            signs = 2 * alike + is_identifier_name(name) + (place == 0)
            weight = 1 + signs + len(known) / len(main.frame)
            scores[column.name, name] = weight * len(values & known) / max(len(values), 1)
    return max(scores, key=scores.__getitem__)


def guess_use(further: Cells, main: Table) -> Guess:
    """Guesses from a further table's first rows and its columns' names."""
    key, main_key = _keys(further, main)
    columns = {each.name: each for each in further.columns if each.name != key}
    dated = [name for name, column in columns.items() if is_dated(column)]
    clocks = [name for name, column in columns.items() if _mostly(column, hours_of)]
    time = next(iter([*clocks, *dated]), None) or first_named(columns, VISIT_NAME)
    rest = [name for name in columns if name not in (time, *dated) and not is_identifier_name(name)]
    numeric = [name for name in rest if _mostly(columns[name], parse_number)]
    unit = first_named(rest, r"\b(units?|uom)\b|valueuom")
    of_codes = [n for n in rest if not names_systems(n, _cells(columns[n]))]
    code = first_named(of_codes, "code") or first_named(of_codes, _CODE)
    value = first_named([*numeric, *(n for n in rest if n != unit)], _VALUE)
    words = [name for name in rest if name not in (*numeric, unit, value)]
    name = first_named([*words, *(n for n in rest if n != value)], _NAME) or next(iter(words), None)
    keys = next((_cells(each) for each in further.columns if each.name == key), [])
    if len(set(keys)) == len(keys):
        use = "join"
    elif not value and (code or not numeric):
        use = "codes"
    else:
        use = "records"
    test = name if value or len(numeric) == 1 else None
    origin = _origin(main) if time in dated else None
    values = (value,) if value else tuple(numeric)
    return Guess(use, key, main_key, time, origin, test, values, unit, code or name)


def _origin(main: Table) -> str | None:
    dates = [name for name, input in main.inputs.items() if input.kind == "date"]
    dates = [name for name in dates if not first_named([name], r"birth|born|\bdob\b")]
    return dates[0] if len(dates) == 1 else first_named(dates, _START)


def likely_main(tables: Mapping[str, Cells]) -> str:
    """Among several tables, that of the patients has a column that never repeats, and is the widest."""

    def fitness(name: str) -> tuple[bool, int]:
        columns = tables[name].columns
        keys = [each for each in columns if is_identifier_name(each.name)] or columns[:1]
        return any(len(set(cells := _cells(each))) == len(cells) for each in keys), len(columns)

    return max(tables, key=fitness)
