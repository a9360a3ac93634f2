"""Corrections to the cells of a training file. No model applies them to a new patient."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from riskcore.inputs.table import Table
from riskcore.notices import Notice
from riskcore.sources.cells import Cells
from riskcore.sources.options import ReadOptions

MISSING = "NA"


def corrected(cells: Cells, options: ReadOptions) -> Cells:
    """Rewrites the cells that the user corrected, and counts them in a note."""
    wanted = {name: each.corrections for name, each in options.columns.items() if each.corrections}
    if not wanted:
        return cells
    columns = []
    notices = []
    for name, column in Table.of(cells, options.rename, wanted).sources.items():
        if corrections := wanted.get(name):
            texts, index = column.distinct()
            changed = np.array([text in corrections for text in texts])[index]
            written = [corrections.get(text, text) or None for text in texts]
            column = replace(
                column, texts=pa.chunked_array([written], column.texts.type).take(index)
            )
            notices += [Notice("corrected", name, int(changed.sum()))] if changed.any() else []
            notices += [Notice("not_corrected", name)] if corrections.keys() - set(texts) else []
        columns.append(column)
    return replace(cells, columns=columns, notices=(*cells.notices, *notices))
