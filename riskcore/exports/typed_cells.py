"""A file's cells as numbers and dates, for a workbook. A cell that would lose by it stays text.

A workbook has no value labels and no row of units. What they said goes into the cells.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from riskcore.cohort.excluded_columns import IDENTIFIER, PERSONAL, is_identifier_name
from riskcore.errors import InputError
from riskcore.exports.xlsx_table import Share
from riskcore.inputs.conversion import GROUPED, CellReader, same_reading
from riskcore.inputs.distinct import Distinct
from riskcore.inputs.guessing import with_guessed
from riskcore.inputs.schema import FileMapping, Input
from riskcore.inputs.table import Table
from riskcore.sources.cells import Column, Percent, cell_text
from riskcore.sources.dates import Time
from riskcore.sources.normalisation import name_key, tidy
from riskcore.sources.numbers import parse_number
from riskcore.sources.options import ReadOptions
from riskcore.study.study import Study
from riskcore.study.training.prepared_table import whole_numbers

_SAMPLE = 500  # rows in which to look for the decimal mark
_CODE = re.compile(r"0\d.*|\+\d{7,}")  # 038.9, or a telephone number
_TOO_LONG = re.compile(r"-?\d{16,}")
_FINER_THAN_A_CELL = re.compile(r":\d\d\.\d*[1-9]")
_GUESSED_DATE = {"ambiguous_date", "other_date_order", "short_year"}


def typed_frame(study: Study, table: Table, mapping: FileMapping) -> pd.DataFrame:
    """The model's columns are typed as it reads them, and the others as training would guess."""
    names = {column.name: name for name, column in table.sources.items()}
    marks = _decimal_marks(table)
    columns = {}
    for column in table.cells.columns:
        name = names.get(column.name, column.name)
        decimal = None if column.computed else table.cells.options.decimal
        if name in study.schema.inputs:
            input = table.inputs.get(name, study.schema[name])
            mapped = mapping.levels_of(column)
        else:
            input, mapped = _guessed(study, table, name, column, marks), {}
        reader_of = partial(CellReader, input, mapped=mapped, decimal=decimal)
        plain = _spelt_out(column, reader_of) if column.codes or column.unit else column
        columns[column.name] = _typed(plain, input, reader_of(plain), decimal)
    return pd.DataFrame(columns)


def _spelt_out(column: Column, reader_of: Callable[[Column], CellReader]) -> Column:
    """Puts a label in place of its code, and the column's unit after a number that needs it."""
    bare = replace(column, codes={}, unit="")
    before, after = reader_of(column), reader_of(bare)

    def spelt(text: str, exact: bool) -> str | None:
        meant, label = before.read(text, exact), column.codes.get(text)
        if label and same_reading(after.read(label), meant):
            return label
        if same_reading(after.read(text, exact), meant):
            return None
        digits = re.sub(GROUPED, r"\g<0>0", text) if exact else text
        return label or f"{digits} {column.unit}".strip()

    texts = _each(column, spelt).to_numpy()
    kept = texts == column.texts.fill_null("").to_numpy(zero_copy_only=False)
    spelt_out = pa.chunked_array([pa.array(texts, pa.string(), mask=texts == "")])
    still_exact = None if column.exact is None else column.exact & kept
    return replace(bare, texts=spelt_out, exact=still_exact)


def _decimal_marks(table: Table) -> set[str]:
    if said := table.cells.options.decimal:
        return {said}
    rows = np.arange(min(len(table.cells), _SAMPLE))
    own = (column.take(rows) for column in table.cells.columns if not column.computed)
    found = (Distinct.of(Input("", "text"), column) for column in own)
    numeric = (each for each in found if each.looks_numeric and not each.lists_answers)
    return {mark for each in numeric if not _is_coded(each) for mark in each.marks}


def _is_coded(found: Distinct) -> bool:
    return any(map(_CODE.fullmatch, found.texts))


def _guessed(study: Study, table: Table, name: str, column: Column, marks: set[str]) -> Input:
    text = Input(name, "text")
    left_out = study.description.left_out.items()
    naming = [name for name, why in left_out if why in (IDENTIFIER, PERSONAL)]
    naming.append(study.question.patient or "")
    if is_identifier_name(name) or name_key(name) in map(name_key, naming):
        return text
    input = table.inputs.get(name, text)
    if name not in table.inputs:
        trained = study.settings.column_choices
        decimal = "," if marks == {","} else None
        options = ReadOptions(decimal=decimal, missing=trained.missing, columns=trained.columns)
        options = options.overridden_by(table.cells.options)
        with suppress(InputError):  # such as 1,234 with nothing to say which mark that is
            alone = replace(table, sources={name: column}, inputs={}, frame=table.frame[[]])
            input = with_guessed(alone, options).inputs[name]
    if input.kind != "number" or column.computed or column.exact is not None:
        return input
    found = Distinct.of(text, column)
    # In the first column, 1.10 and 1.20 are likelier to name rows than to measure anything.
    names_rows = column is table.cells.columns[0] and found.counts.max(initial=0) == 1
    has_commas = any("," in each for each in found.texts)
    is_text = (marks == {"."} and found.lists_answers) if has_commas else names_rows
    return text if is_text or _is_coded(found) else input


def _typed(column: Column, input: Input, reader: CellReader, decimal: str | None) -> pd.Series:
    texts = pd.Series(pd.array(column.texts, dtype="str"))
    if input.kind == "number":
        return _each(column, lambda text, exact: _number(text, exact, input, reader, decimal))
    if input.kind == "date" and _dates_are_certain(column, reader):
        return _each(column, lambda text, _: _date(text, reader))
    return whole_numbers(texts) if input.kind == "category" else texts


def _each(column: Column, typed: Callable[[str, bool], object]) -> pd.Series:
    """Types each different cell once. Where `typed` gives None, the cell stays as it was written."""
    encoded = column.texts.fill_null("").combine_chunks().dictionary_encode()
    texts = encoded.dictionary.to_pylist()
    exact = False if column.exact is None else column.exact
    index, cases = pd.factorize(2 * np.asarray(encoded.indices) + exact)
    values = np.empty(len(cases), dtype=object)
    for at, case in enumerate(cases.tolist()):
        value = typed(tidy(texts[case // 2]), bool(case % 2))
        values[at] = texts[case // 2] if value is None else value
    return pd.Series(values[index], dtype=object)


def _number(
    text: str, exact: bool, input: Input, reader: CellReader, decimal: str | None
) -> float | Share | None:
    """Takes the reading of a bare number that gives the model the value which its text gave."""
    number = parse_number(text)
    if not number or number.limit or number.flag or number.unit not in ("", "%"):
        return None
    if _TOO_LONG.fullmatch(text):
        return None
    marks = ".," if exact or (decimal or input.decimal) == "." else ",."
    for value in dict.fromkeys(map(number.value, marks)):
        stored = Percent(value / 100) if number.unit else value
        again = cell_text(stored)
        is_unchanged = again == text and (exact or not (number.ambiguous or number.unit))
        if is_unchanged or same_reading(reader.read(again, True), reader.read(text, exact)):
            return Share(float(stored)) if number.unit else value
    return None


def _dates_are_certain(column: Column, reader: CellReader) -> bool:
    """It is all or none, because a column's plain dates settle the order of its other ones."""
    for text in column.distinct()[0]:
        time, codes = reader.read(text)
        is_zoned = isinstance(time, Time) and time.offset is not None
        if is_zoned or _FINER_THAN_A_CELL.search(text) or _GUESSED_DATE.intersection(codes):
            return False
    return True


def _date(text: str, reader: CellReader) -> datetime | None:
    time = reader.read(text)[0]
    return time.start if isinstance(time, Time) and time.days <= 1 else None
