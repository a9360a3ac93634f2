"""A command's table, as a workbook or as CSV. The name that the user gave decides which."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from riskcore.cli.terminal import remark
from riskcore.errors import InputError
from riskcore.exports.xlsx_table import check_size
from riskcore.sources.cells import Cells

_OTHER_WORKBOOKS = (
    *(".xls", ".xlsm", ".xlsb", ".xlt", ".xltx", ".xltm"),
    *(".ods", ".ots", ".fods", ".numbers"),
)


def is_workbook(out: Path) -> bool:
    """Refuses a workbook of another kind. Any other name gets CSV, which programs may rely on."""
    suffix = out.suffix.lower()
    if suffix in _OTHER_WORKBOOKS:
        raise InputError(
            f"A {suffix} workbook cannot be written. End the name in .xlsx, or in .csv for a program."
        )
    if suffix not in (".xlsx", ".csv", ".txt", ""):
        remark(f"Note: “{out}” is written as CSV. For a workbook, end its name in .xlsx.")
    return suffix == ".xlsx"


def gathered(parts: Iterable[tuple[Cells, float]], one_row_each: bool) -> Cells:
    """Joins a file's parts, and stops reading as soon as they are too many for a workbook."""
    found: list[Cells] = []
    for cells, _ in parts:
        found.append(cells)
        if one_row_each:
            check_size(sum(map(len, found)), len(cells.columns))
    columns = [
        replace(same[0], texts=pa.chunked_array([c for each in same for c in each.texts.chunks]))
        for same in zip(*(cells.columns for cells in found), strict=True)
    ]
    return replace(
        found[-1],
        columns=columns,
        lines=np.concatenate([cells.lines for cells in found]),
        notices=tuple(notice for cells in found for notice in cells.notices),
    )
