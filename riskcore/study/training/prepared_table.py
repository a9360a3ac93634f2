"""The prepared table, as a file that can be trained on, scored, or taken to another program."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.cohort.excluded_columns import IDENTIFIER, unusable_columns
from riskcore.cohort.flow import rows_kept
from riskcore.detection_limits import limits_of
from riskcore.inputs.conversion import GROUPED
from riskcore.inputs.schema import Input
from riskcore.inputs.table import Table
from riskcore.inputs.times import Times
from riskcore.notices import Notice
from riskcore.preparation.visits import COUNTED_FROM
from riskcore.sources.cells import column_of_array
from riskcore.text import number_text

_FIRST_WITH_AN_EXPONENT = 1e10
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,3}")


def prepared_frame(table: Table, typed: bool = False) -> tuple[pd.DataFrame, list[Notice]]:
    """Gives the converted values of the rows that are kept, and counts the others.

    They are `typed` for a workbook, and otherwise spelt for a CSV file.
    """
    written = _typed if typed else _written
    unusable = unusable_columns(table)
    columns: dict[str, object] = {}
    for name, input in table.inputs.items():
        is_identifier = unusable.get(name) == IDENTIFIER
        if is_identifier:
            columns[name] = table.texts(name)
        elif name in table.times:
            columns[name] = _dates(input, table.times[name], typed)
        else:
            columns[name] = written(input, table.frame[name])
    if table.start is not None:  # so that its follow-up is not counted anew a second time
        columns[COUNTED_FROM] = table.start
    keep, flow, _ = rows_kept(table, [])
    return pd.DataFrame(columns).iloc[np.flatnonzero(keep)], flow


def whole_numbers(texts: pd.Series) -> pd.Series:
    """Turns levels such as the grades 1, 2 and 3 into numbers, and leaves codes such as 007 as text."""
    levels = texts.dropna().unique().tolist()
    return texts.astype(float) if all(map(_WHOLE.fullmatch, levels)) else texts


def _dates(input: Input, times: Times, typed: bool) -> pd.Series:
    """A workbook's own dates have no zone, and cannot be a whole month."""
    values = times.texts()
    if typed:
        values = times.series().astype(object).where(~times.zoned & (times.days <= 1), values)
    return values.where(~times.missing, "NA" if input.blank_as else None)


def _typed(input: Input, values: pd.Series) -> pd.Series:
    if input.kind == "category":
        values = whole_numbers(values.astype("str"))
    elif input.kind == "number" and (limits := limits_of(values.to_numpy())[0] != 0).any():
        # A cell has too few digits for the number that stands for <10. A final zero shows that <1.234 is no thousand.
        texts = values[limits].map(number_text).str.replace(r"\.\d{3}$", r"\g<0>0", regex=True)
        values = values.astype(object).mask(limits, texts)
    return values.astype(object).where(values.notna(), "NA") if input.blank_as else values


def _written(input: Input, values: pd.Series) -> pd.Series:
    """Writes values so that a model of this table reads each back as it is."""
    if input.kind == "number":
        is_vast = values.abs().max() >= _FIRST_WITH_AN_EXPONENT
        if not (input.decimal == "," or input.blank_as or is_vast):
            return values
        texts = column_of_array(pa.table({"values": values})[0]).texts
        if input.decimal == ",":  # 1.234 would be a thousand and more
            texts = pc.replace_substring_regex(texts, GROUPED, r"\00")
        values = texts.to_pandas()
    return values.astype("str").fillna("NA") if input.blank_as else values.astype("str")
