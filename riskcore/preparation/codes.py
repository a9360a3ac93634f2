"""Yes/no columns from a table of codes, such as diagnoses or drugs."""

import re
from collections.abc import Iterator

import numpy as np

from riskcore.errors import InputError
from riskcore.preparation.grouping import Batch, grouped
from riskcore.preparation.joined_columns import (
    JoinedColumns,
    column_of_numbers,
    is_common,
    labels_of,
    named,
)
from riskcore.preparation.table_steps import Codes
from riskcore.preparation.windows import Window
from riskcore.sources.cells import Joined
from riskcore.sources.further_tables import FurtherTable
from riskcore.sources.limits import check_shape
from riskcore.sources.normalisation import key
from riskcore.stats.percentiles import FEWEST_PATIENTS

MOST_CODES = 100


def plain_code(text: str) -> str:
    """Folds a code, so that i50.9 is I509."""
    return re.sub(r"(?<=\w)\.", "", key(text)).upper()


def flag_codes(
    step: Codes, table: FurtherTable, window: Window, rows: int, learnt: Joined | None
) -> JoinedColumns:
    numbers: dict[str, int] = {}
    markers = {"", "NA", *map(plain_code, table.options.missing)}
    length = None if step.groups else step.characters

    def batches() -> Iterator[Batch]:
        for inside in window.records([step.code]):
            coded = inside.columns[step.code]
            codes = map(plain_code, labels_of(coded))
            known = [
                -1 if c in markers else numbers.setdefault(c[:length], len(numbers)) for c in codes
            ]
            items = np.array(known, dtype=np.int64)[coded.index]
            used = items >= 0
            yield inside.rows[used], items[used], inside.times[used], inside.times[used]

    found = grouped(batches(), ["count"])
    notices = []
    if step.groups:
        items = tuple(step.groups)
        members = {
            name: [at for code, at in numbers.items() if any(_fits(code, p) for p in patterns)]
            for name, patterns in step.groups.items()
        }
        patterns = list(dict.fromkeys(p for each in step.groups.values() for p in each))
        longer = [
            pattern
            for pattern in patterns
            if any(_fits(code, f"{pattern}*") and not _fits(code, pattern) for code in numbers)
        ]
        unused = [p for p in patterns if p not in longer and not any(_fits(c, p) for c in numbers)]
        notices += named(step.table, "codes_longer", longer)
        notices += named(step.table, "codes_unused", unused)
    else:
        patients = np.bincount(found["item"], minlength=len(numbers))
        shared = [code for code, number in numbers.items() if patients[number] >= FEWEST_PATIENTS]
        shared.sort(key=lambda code: (-patients[numbers[code]], code))
        items = learnt.items if learnt else tuple(sorted(shared[:MOST_CODES]))
        if not items and numbers:
            raise InputError(
                f"No code in the table “{step.table}” is shared by {FEWEST_PATIENTS} patients. "
                "Use fewer of its characters, or name groups of codes."
            )
        members = {f"{step.code} {code}": [numbers.get(code, -1)] for code in items}
        notices += named(step.table, "codes_unused", [c for c in items if c not in numbers])
    check_shape(rows, len(members))
    columns = []
    for name, own in members.items():
        has = np.zeros(rows)
        has[found["row"][np.isin(found["item"], own)]] = 1
        has[window.unplaced] = np.nan
        columns.append(column_of_numbers(step.prefix + name, has))
    has_any = np.bincount(found["row"], minlength=rows) > 0
    known = np.isin(found["item"], [number for own in members.values() for number in own])
    common = is_common(len(np.unique(found["row"][known])), int(has_any.sum()), learnt is None)
    headings = tuple(column.name for column in columns if common)
    return JoinedColumns(columns, Joined((), items, common=headings), has_any, notices)


def _fits(code: str, pattern: str) -> bool:
    stem = plain_code(pattern.strip().rstrip("*"))
    return code.startswith(stem) if pattern.strip().endswith("*") else code == stem
