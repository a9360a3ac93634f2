"""Cells in which a mark was taken for a thousands separator, though other cells use it for decimals."""

from functools import cache

import numpy as np
import pyarrow.compute as pc

from riskcore.arrays import Bools
from riskcore.inputs.conversion import CellReader
from riskcore.inputs.marks import Mark
from riskcore.inputs.schema import Input
from riskcore.sources.cells import Column
from riskcore.sources.normalisation import tidy
from riskcore.sources.numbers import parse_number

# 0.485, 70.5, 1.2345 and 1234.567 can only have decimals.
_PROOF = r"^\D*0[{0}]\d|^\D*\d+[{0}](\d\d?|\d{{4,}})([^\d.,]|$)|^\D*\d{{4,}}[{0}]\d"


def _proves(column: Column, decimal: str) -> Bools:
    found = pc.match_substring_regex(column.texts, _PROOF.format(decimal)).fill_null(False)
    return np.asarray(found.to_numpy() & (True if column.exact is None else ~column.exact))


def mark_in_training(input: Input, column: Column) -> str:
    """Format 1 left one mark for the whole file, though a column with points was read by those."""
    has_points = input.decimal == "," and _proves(column, ".").any()
    return "." if has_points and not _proves(column, ",").any() else input.decimal


def contradicted(columns: list[tuple[Input, Column]], marks: list[Mark]) -> list[Mark]:
    """Marks those cells for a note on the file. Only a patient's own row can put that patient in doubt."""

    @cache
    def proves(decimal: str) -> Bools:
        numbers = (c for input, c in columns if input.kind == "number" and not c.computed)
        return np.asarray(np.any([_proves(column, decimal) for column in numbers], axis=0))

    sources = {input.name: column for input, column in columns}
    doubted = {mark.input.name: mark.rows for mark in marks if mark.code == "ambiguous_number"}
    added = []
    for mark in (each for each in marks if each.code == "thousands"):
        column = sources[mark.input.name]
        texts, index = column.take(mark.rows).distinct()
        for decimal in ".,":
            numbers = (parse_number(tidy(text)) if decimal in text else None for text in texts)
            open_ = np.array([bool(number and number.ambiguous) for number in numbers])[index]
            if not (open_.any() and proves(decimal).any()):
                continue
            reader = CellReader(mark.input, column, decimal=decimal)
            values = (reader.read(text)[0] for text in texts)
            fits = np.array([isinstance(v, float) and mark.input.is_plausible(v) for v in values])
            in_doubt = open_ & fits[index] & proves(decimal)[mark.rows]
            new = ~np.isin(mark.rows, doubted.get(mark.input.name, []))
            doubts = {"ambiguous_number": in_doubt, "mark_read_both_ways": open_ & ~in_doubt}
            for code, chosen in doubts.items():
                if len(rows := mark.rows[chosen & new]):
                    added.append(Mark(code, mark.input, rows, column.texts.take(rows)))
    return added
