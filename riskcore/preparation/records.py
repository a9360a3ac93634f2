"""Summaries of each patient's results, as columns."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from riskcore.arrays import Bools, Ints
from riskcore.detection_limits import beyond, limits_of
from riskcore.errors import InputError
from riskcore.inputs.reading_doubts import far_codes
from riskcore.inputs.typos import implausible
from riskcore.notices import Notice
from riskcore.preparation.grouping import grouped
from riskcore.preparation.joined_columns import JoinedColumns, column_of_numbers, is_common, named
from riskcore.preparation.results import Results, folded
from riskcore.preparation.table_steps import Records
from riskcore.preparation.windows import Window
from riskcore.sources.cells import Column, Joined
from riskcore.sources.further_tables import FurtherTable
from riskcore.sources.limits import check_shape
from riskcore.sources.side_by_side import side_by_side
from riskcore.text import number_text, quoted

MOST_TESTS = 200
_MOST_OTHERS = 2000
_SEVERAL = 20  # records
_NEARLY_ALL = 0.98
_BY_CHANCE = 0.001
_OF_WORDS = ("first", "last", "count")


def summarise(
    step: Records,
    table: FurtherTable,
    window: Window,
    rows: int,
    learnt: Joined | None,
    presumed: tuple[tuple[str, float], ...] = (),
) -> JoinedColumns:
    """Makes the columns of the tests that were `learnt` or, in training, of the commonest.

    Training reports the codes that it finds, and must then be repeated with those `presumed` missing.
    """
    training = learnt is None
    results = Results(step, table, learnt or Joined(presumed=presumed))
    found = grouped(
        results.batches(window), [*step.summaries, "count", "min", "max", "under", "over"]
    )
    tests = results.tests
    narrow = np.min_scalar_type(2 * len(tests.names))  # which NumPy sorts by radix
    order = np.argsort(found["item"].astype(narrow), kind="stable")
    edges = np.searchsorted(found["item"], np.arange(2 * len(tests.names) + 1), sorter=order)

    def groups(name: str, worded: bool) -> Ints:
        item = 2 * tests.find(name) + worded
        return order[edges[item] : edges[item + 1]] if item >= 0 else order[:0]

    def records(name: str, worded: bool) -> int:
        return int(found["count"][groups(name, worded)].sum())

    patients = {name: len(groups(name, False)) + len(groups(name, True)) for name in tests.names}
    present = sorted((name for name in patients if patients[name]), key=lambda n: (-patients[n], n))
    respelt = [" = ".join(sorted(each)) for each in tests.spellings if len(each) > 1]
    notices = named(step.table, "tests_respelt", respelt)
    if learnt is None:
        _check_named(step, present)
        taken, rest = present[:MOST_TESTS], present[MOST_TESTS:]
        if step.unit:
            taken += {each for name in taken for each in tests.in_other_units(name, rest)}
        chosen = tuple(sorted(taken, key=str.casefold))
        unknown = [name for name in rest if name not in chosen]
        real = {cell for name in step.values for cell in table.options.column(name).confirmed}
        codes, far = _doubts(found, {n: groups(n, False) for n in chosen}, real)
        in_words = tuple(n for n in chosen if records(n, True) > records(n, False))
        besides = results.passed_over + Counter({name: patients[name] for name in unknown})
        others = sorted(n for n, count in besides.most_common(_MOST_OTHERS) if count >= _SEVERAL)
        learnt = Joined((), chosen, in_words, presumed=(*presumed, *codes), others=tuple(others))
        strangers = []
        notices += named(step.table, "tests_too_many", unknown, MOST_TESTS)
        notices += _presumed_notices(step.table, learnt.presumed)
        notices += named(step.table, "results_implausible", far)
        mixed = [name for name in chosen if len(results.units.get(tests.find(name), ())) > 1]
        notices += named(step.table, "results_mixed_units", mixed)
    else:
        known = set(map(folded, learnt.items))
        lacking = [name for name in learnt.items if not records(name, False) + records(name, True)]
        notices += named(step.table, "tests_absent", lacking)
        unknown = [name for name in present if folded(name) not in known]
        notices += named(step.table, "tests_new", unknown)
        seen = known | set(map(folded, learnt.others))
        strangers = [name for name in (*unknown, *results.passed_over) if folded(name) not in seen]
    check_shape(rows, len(learnt.items) * len(step.summaries))
    words = np.array(list(results.words), dtype=object)
    has_any = np.bincount(found["row"], minlength=rows) > 0

    def rows_with(name: str) -> Ints:
        return found["row"][np.r_[groups(name, False), groups(name, True)]]

    with_strangers = {name: rows_with(name) for name in strangers}
    patients_with_any = int(has_any.sum())

    def columns_of(name: str) -> list[Column]:
        numbers, worded = groups(name, False), groups(name, True)
        # What stands in place of the summaries is no number, so it refers the patient.
        lost = {
            row: f"a result in {tests.unit(other) or 'no unit'}"
            for other in (tests.in_other_units(name, unknown) if step.unit else ())
            for row in rows_with(other).tolist()
        }
        lost = _in_its_place(rows_with(name), with_strangers, patients_with_any) | lost
        columns = []
        for summary in step.summaries:
            heading = step.heading(name, summary)
            if name not in learnt.worded:
                column = _of_numbers(heading, summary, found, numbers, window.unplaced)
            elif summary in _OF_WORDS:
                column = _of_words(heading, summary, found, numbers, worded, words, window.unplaced)
            else:
                continue
            columns.append(_with_cells(column, lost) if lost else column)
        return columns

    columns = [column for own in side_by_side(rows, columns_of, learnt.items) for column in own]
    common = [
        step.heading(name, summary)
        for name in learnt.items
        if is_common(len(rows_with(name)), patients_with_any, training, bool(strangers))
        for summary in step.summaries
    ]
    numeric = [name for name in learnt.items if name not in learnt.worded]
    stray = [name for name in numeric if records(name, True)]
    notices += named(step.table, "results_worded", stray, sum(records(n, True) for n in stray))
    notices += named(step.table, "tests_worded", list(learnt.worded))
    counts = sorted(results.counts.items())
    notices += [Notice(code, None, count, {"table": step.table}) for code, count in counts if count]
    notices += [Notice("records_twice", values={"table": step.table})] if _is_doubled(found) else []
    return JoinedColumns(columns, replace(learnt, common=tuple(common)), has_any, notices)


def _in_its_place(has: Ints, strangers: dict[str, Ints], patients: int) -> dict[int, str]:
    """Finds the patients who have a new name in place of a test that the others have, as from a second site."""
    found: dict[int, str] = {}
    for name, rows in strangers.items():
        lacks = 1 - min(len(has) / max(patients - len(rows), 1), _NEARLY_ALL)
        if lacks ** len(rows) < _BY_CHANCE and not np.isin(rows, has).any():
            found |= dict.fromkeys(rows.tolist(), f"a test called {name}")
    return found


def _with_cells(column: Column, cells: dict[int, str]) -> Column:
    texts = [cells.get(row, text) for row, text in enumerate(column.texts.to_pylist())]
    return replace(column, texts=pa.chunked_array([texts], pa.string()))


def _is_doubled(found: dict[str, Any]) -> bool:
    """Whether every patient has each test an even number of times, and any two results agree."""
    counts = found["count"]
    unlike = (counts == 2) & (found["min"] != found["max"])
    return len(counts) >= 30 and float(np.mean((counts % 2 == 1) | unlike)) < 0.01


def _check_named(step: Records, present: list[str]) -> None:
    """Refuses a test that the settings name and the window lacks, which can only be a slip."""
    full = set(map(folded, present))
    without_units = {folded(name.rpartition(" (")[0]) for name in present}
    absent = [name for name in step.limits if folded(name) not in full]
    absent += [name for name in step.names if folded(name) not in full | without_units]
    if absent:
        raise InputError(
            f"The table “{step.table}” has no result of {quoted(absent[:8])} inside the window."
        )


def _of_numbers(
    heading: str, summary: str, found: dict[str, Any], at: Ints, unplaced: Bools
) -> Column:
    values = np.where(unplaced, np.nan, 0.0 if summary == "count" else np.nan)
    values[found["row"][at]] = found[summary][at]
    if summary == "mean":  # the last digits would depend on the order of the rows
        with np.errstate(all="ignore"):
            scale = 10.0 ** (11 - np.floor(np.log10(np.abs(values))))
            rounded = np.round(values * scale) / scale
        values = np.where((scale >= 1) & (scale < 1e22), rounded, values)
    if summary in ("min", "max", "mean"):
        # Of 4 and <10, the mean is <7 and the lowest ≤4.
        under, over = (
            found["under"][at] * (summary != "max"),
            found["over"][at] * (summary != "min"),
        )
        sides = under.clip(max=0) + over.clip(0)
        if summary != "mean" and sides.any():
            sides = np.where(limits_of(found[summary][at])[0], 0, np.sign(sides))
        for row, side in zip(found["row"][at][sides != 0], sides[sides != 0], strict=True):
            values[row] = beyond(values[row], side)
    return column_of_numbers(heading, values)


def _of_words(
    heading: str,
    summary: str,
    found: dict[str, Any],
    numbers: Ints,
    worded: Ints,
    words: Any,
    unplaced: Bools,
) -> Column:
    """Summarises a test such as a dipstick's, in which a number is one more word."""
    both = np.r_[numbers, worded]
    if summary == "count":
        counts = np.bincount(found["row"][both], found["count"][both], len(unplaced))
        return column_of_numbers(heading, np.where(unplaced, np.nan, counts))
    values = found[summary]
    texts = np.array(
        [*map(number_text, values[numbers]), *words[values[worded].astype(int)]], object
    )
    priority = -found["start"] if summary == "first" else found["end"]
    turn = np.argsort(priority[both], kind="stable")
    cells = np.full(len(unplaced), None, dtype=object)
    cells[found["row"][both][turn]] = texts[turn]
    return Column(pa.chunked_array([pa.array(cells, pa.string())]), heading, computed=True)


def _doubts(
    found: dict[str, Any], tests: dict[str, Ints], real: set[str]
) -> tuple[list[tuple[str, float]], list[str]]:
    """Finds each test's codes, and the tests with typing errors, since no summary could be mended alone."""
    coded = []
    far = []
    for name, at in tests.items():
        at = at[np.argsort(found["row"][at])][:20_000]
        ends = np.r_[found["min"][at], found["max"][at]]
        codes = far_codes(ends)
        coded += [(name, float(code)) for code in codes if str(code) not in real]
        far += [name] if implausible(ends[~np.isin(ends, codes)]).any() else []
    return coded, far


def _presumed_notices(table: str, presumed: tuple[tuple[str, float], ...]) -> list[Notice]:
    return [
        replace(notice, values=notice.values | {"code": number_text(code, 8)}).answered("missing")
        for code in dict.fromkeys(code for _, code in presumed)
        for notice in named(table, "results_far_code", [n for n, own in presumed if own == code])
    ]
