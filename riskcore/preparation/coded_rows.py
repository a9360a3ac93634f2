"""Reading a table of codes: which different codes it has, and which patients have each."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from riskcore.arrays import Ints
from riskcore.errors import InputError
from riskcore.preparation.code_lists import are_lists, listed, names_in
from riskcore.preparation.code_systems import (
    ICD,
    Code,
    may_name_systems,
    names_systems,
    placed,
    plain_code,
    system_named,
)
from riskcore.preparation.grouping import Batch, grouped
from riskcore.preparation.joined_columns import labels_of
from riskcore.preparation.table_steps import Codes
from riskcore.preparation.windows import Inside, Window
from riskcore.sources.further_tables import FurtherTable
from riskcore.sources.normalisation import is_missing, name_key

_MOST_SYSTEMS = 30

_Cell = tuple[str, str, bool]  # its text, its system, and whether it is stored as a number


@dataclass(frozen=True)
class CodedRows:
    codes: list[Code]
    offered: set[int]  # the places of those that may get a column without being asked for
    rows: Ints  # of the main table
    places: Ints  # of a code that each of those has


def read_codes(
    step: Codes, table: FurtherTable, window: Window, systems: Collection[str], known: set[str]
) -> CodedRows:
    """`systems` are training's. A list also counts as a whole if that is among the `known` plain codes."""
    cells: dict[_Cell, int] = {}
    column = None if step.system in ICD else step.system or _column_of_systems(step, table)

    def batches() -> Iterator[Batch]:
        for inside in window.records([step.code, *filter(None, [column])]):
            own, index = _cells(step, inside, column)
            items = np.array([cells.setdefault(cell, len(cells)) for cell in own])[index]
            yield inside.rows, items, inside.times, inside.times

    found = grouped(batches(), ["count"])
    if len({system for _, system, _ in cells}) > _MOST_SYSTEMS:
        raise InputError(
            f"In the table “{step.table}”, “{column}” has too many values to be the codes' system. "
            "Choose the column that says ICD-9 or ICD-10, or the like."
        )
    markers = {"", "NA", *map(plain_code, table.options.missing)}
    lists = [listed(text, step.separator) for text, _, _ in cells]
    lists_names = not step.separator and are_lists([text for each in lists for text in each])
    numbers: dict[Code, int] = {}
    offered: set[int] = set()
    pairs = []
    paired = False
    for cell, ((whole, system, numeric), texts) in enumerate(zip(cells, lists, strict=True)):
        names = texts if step.separator else [name for text in texts for name in names_in(text)]
        own = names if lists_names else texts
        versions = set()
        for text in dict.fromkeys([*texts, *names, *[whole][: plain_code(whole) in known]]):
            if not is_missing(text) and plain_code(text) not in markers:
                code = Code.of(text, system, numeric)
                pairs.append((cell, numbers.setdefault(code, len(numbers))))
                offered.update([numbers[code]] if text in own else [])
                versions.add(code.system)
        paired |= versions.issuperset(ICD)
    in_cells = pd.DataFrame(np.array(pairs, np.int64).reshape(-1, 2), columns=["item", "place"])
    has = pd.DataFrame({"row": found["row"], "item": found["item"]}).merge(in_cells)
    codes = placed(list(numbers), systems, paired)
    return CodedRows(codes, offered, has["row"].to_numpy(), has["place"].to_numpy())


def _column_of_systems(step: Codes, table: FurtherTable) -> str | None:
    """Finds the column that plainly has each code's system. Of several, its name is likest the code's."""
    own = set(map(name_key, step.reads))
    headings = table.headings(step.reads)
    names = [n for n in headings if may_name_systems(n) and name_key(n) not in own]
    first = next(table.parts(names), {}) if names else {}
    found = [name for name, coded in first.items() if names_systems(name, labels_of(coded))]
    return max(found, key=lambda name: SequenceMatcher(a=name, b=step.code).ratio(), default=None)


def _cells(step: Codes, inside: Inside, column: str | None) -> tuple[list[_Cell], Ints]:
    """Gives the different cells, and each record's place among them."""
    coded = inside.columns[step.code]
    texts = labels_of(coded)
    exact = coded.distinct.exact
    numeric = [False] * len(texts) if exact is None else exact.tolist()
    systems, index = [step.system or ""], coded.index
    if column:
        systems = list(map(system_named, labels_of(inside.columns[column])))
        index = index * len(systems) + inside.columns[column].index
    index, cases = pd.factorize(index)
    places = (divmod(case, len(systems)) for case in cases.tolist())
    return [(texts[at], systems[system], numeric[at]) for at, system in places], index
