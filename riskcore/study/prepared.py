"""The prepared table, as a file that can be trained on, scored, or taken to another program."""

import numpy as np
import pandas as pd

from riskcore.cohort.flow import rows_kept
from riskcore.cohort.unusable import IDENTIFIER, unusable_columns
from riskcore.inputs.table import Table
from riskcore.notices import Notice
from riskcore.preparation.visits import COUNTED_FROM
from riskcore.reading.cells import cell_text


def prepared_frame(table: Table) -> tuple[pd.DataFrame, list[Notice]]:
    """Gives the converted values of the rows that are kept, and counts the others."""
    unusable = unusable_columns(table)
    columns: dict[str, object] = {}
    for name, input in table.inputs.items():
        values = table.frame[name]
        if input.kind == "date":
            columns[name] = values.map(cell_text, na_action="ignore").astype("str")
        elif unusable.get(name) == IDENTIFIER:
            columns[name] = table.texts(name)
        else:
            columns[name] = values.astype("str") if input.kind == "category" else values
    if table.start is not None:  # so that its follow-up is not counted anew a second time
        columns[COUNTED_FROM] = table.start
    keep, flow, _ = rows_kept(table, [])
    return pd.DataFrame(columns).iloc[np.flatnonzero(keep)], flow
