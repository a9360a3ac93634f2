"""A file's columns as a plain data dictionary, to fill in and bring back."""

import pandas as pd

from riskcore.cohort.excluded_columns import is_identifier_name, unusable_columns
from riskcore.editing.described_values import labels_in_use
from riskcore.inputs.schema import MOST_GRADES
from riskcore.inputs.table import Table
from riskcore.inputs.values import as_levels
from riskcore.sources import typed_lists, value_lists
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.study.settings import Settings

_HEADINGS = ("Name", "Label", "Unit", "Kind", "Value labels", "Missing codes", "Identifier")


def column_sheet(table: Table, settings: Settings) -> pd.DataFrame:
    """Says how each column is read now. It has no value of an identifier or of free text."""
    private = {*unusable_columns(table), settings.question.patient}
    rows = []
    for name in table.sources:
        input, chosen = table.inputs[name], settings.reading.column(name)
        values = missing = ""
        if not (name in private or chosen.identifier or is_identifier_name(name)):
            labels = labels_in_use(table, chosen, name)
            bare = [code for code in _codes(table.frame[name]) if code not in labels.values()]
            values = value_lists.as_text((dict.fromkeys(bare, "") | labels).items())
            missing = typed_lists.as_text(chosen.missing)
        marked = "yes" if chosen.identifier else ""
        # Numbers that may be codes are left open, since labels would make a category of them.
        kind = "" if values and input.kind == "number" and not chosen.kind else input.kind
        rows.append((name, input.label, input.unit, kind, values, missing, marked))
    return pd.DataFrame(rows, columns=_HEADINGS, dtype="str")


def _codes(column: pd.Series) -> list[str]:
    """The values of a column that has few, apart from those that few patients have."""
    if column.nunique() > MOST_GRADES:
        return []
    rows, levels = as_levels(column)
    return [level for at, level in enumerate(levels) if (rows == at).sum() >= FEWEST_PATIENTS]
