"""The prepared table, as a file that can be trained on, scored, or taken to another program."""

import numpy as np
import pandas as pd

from riskcore.inputs.table import Table
from riskcore.notices import Notice
from riskcore.preparation.visits import COUNTED_FROM
from riskcore.reading.cells import cell_text


def prepared_frame(table: Table) -> tuple[pd.DataFrame, list[Notice]]:
    """Gives the converted values of the rows that are kept, and counts the others."""
    columns: dict[str, object] = {}
    for name, input in table.inputs.items():
        values = table.frame[name]
        if input.kind == "date":
            columns[name] = values.map(cell_text, na_action="ignore").astype("str")
        elif table.barred.get(name) == "identifier":
            columns[name] = table.texts(name)
        else:
            columns[name] = values.astype("str") if input.kind == "category" else values
    if table.start is not None:  # so that its follow-up is not counted anew a second time
        columns[COUNTED_FROM] = table.start
    reasons = [(Notice(code), rows) for code, rows in table.gone.items()]
    reasons += [(left_out_for(condition), rows) for condition, rows in table.outside.items()]
    keep, flow = flow_of(table, reasons)
    return pd.DataFrame(columns).iloc[np.flatnonzero(keep)], flow
