"""Reading a new file for a scorer, with its further tables."""

from riskcore.inputs.schema import FileMapping
from riskcore.inputs.table import expected_columns
from riskcore.scoring.scorer import Scorer
from riskcore.sources.bundles import Tables
from riskcore.sources.cells import Cells
from riskcore.sources.further_tables import read_main, with_sheets
from riskcore.sources.options import ReadOptions


def read_new(
    scorer: Scorer, data: bytes, tables: Tables | None, options: ReadOptions, mapping: FileMapping
) -> Cells:
    """A workbook's sheets are further tables too. With None for `tables`, nothing is joined."""
    further = [step.table for step in scorer.recipe.preparation.further]
    cells = read_main(data, options, further, expected_columns(scorer.schema, mapping))
    if tables is None or not further:
        return cells
    return scorer.with_tables(cells, with_sheets(data, cells.options.sheet, tables), mapping)
