"""What a CSV file of results cannot keep of the file that was scored."""

from dataclasses import replace

import pyarrow.compute as pc

from riskcore.inputs.conversion import CellReader, same_reading
from riskcore.inputs.schema import FileMapping
from riskcore.inputs.table import Table
from riskcore.notices import Notice
from riskcore.sources.normalisation import tidy


def lost_in_csv(table: Table, mapping: FileMapping) -> list[Notice]:
    """Names the model's columns that read otherwise without their labels, unit or stated decimal mark."""
    decimal = table.cells.options.decimal
    lost = []
    for name, column in table.sources.items():
        input = table.inputs.get(name)
        what = "labels" if column.codes else "unit" if column.unit else "decimal mark"
        if not input or column.computed or not (column.codes or column.unit or decimal):
            continue
        mapped = mapping.levels_of(column)
        before = CellReader(input, column, mapped, decimal)
        after = CellReader(input, replace(column, codes={}, unit=""), mapped)
        texts = column.texts.drop_null().unique()
        if what == "decimal mark":
            texts = texts.filter(pc.match_substring_regex(texts, r"\d[.,]\d{3}(\D|$)"))
        cells = map(tidy, texts.to_pylist())
        if not all(same_reading(before.read(cell), after.read(cell)) for cell in cells):
            lost.append(Notice("lost_in_csv", column.name, values={"what": what}))
    return lost
