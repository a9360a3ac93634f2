"""Columns that start out excluded: identifiers, personal details, and what is no measurement."""

import re

import numpy as np
import pandas as pd

from riskcore.errors import InputError
from riskcore.inputs.table import Table
from riskcore.preparation.barring import FROM_OUTCOME

IDENTIFIER = "identifier"
PERSONAL = "personal"
_BY_KIND = {"text": "free_text", "date": "dates", "empty": "empty"}

_IDENTIFIER_NAME = re.compile(
    r"\b(id|identifier|mrn|uuid|ssn|(p|pt|pat|patient|u?subj|subject|study|case|record|rec)id)\b"
    r"|^(patient|subject|case|record|row|index|no|nr|#)$"
    r"|\b(patient|subject|case|record|file|row|serial|sl|hospital|nhs|study) (no|nr|nbr|num|number)$"
)
_PERSONAL_NAME = re.compile(
    r"^((first|last|middle|full|given|family|maiden|patient|pt|sur|fore|f|l) ?)?name$"
    r"|^name (first|last)$|\b(tele)?phone\b|\b(e ?mail|fax|street|address|post ?code|postal code|zip ?(code)?)$"
)
_PERSONAL_VALUE = re.compile(
    r"\S+@\S+\.\w+|(\+\d{1,3}[ .-]?)?\(?\d{2,4}\)?[ .-]\d{3,4}[ .-]\d{3,4}"
    r"|\d+ [\w' .]+ (street|st|road|rd|avenue|ave|lane|drive)\b.*",
    re.IGNORECASE,
)


def words_of(name: str) -> str:
    """Splits a column's name into lower-case words.

    >>> words_of("PatientID_2")
    'patient id 2'
    """
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))


def unusable_columns(table: Table) -> dict[str, str]:
    """Finds each such column, with a code for the reason."""
    reasons = {}
    for name, kind in table.kinds.items():
        if kind in _BY_KIND:
            reasons[name] = _BY_KIND[kind]
        worked_out = name not in table.sources or table.sources[name].computed
        if kind in ("binary", "date", "empty") or (worked_out and table.sources):
            continue
        values = table.frame[name].iloc[:20_000].dropna()
        if _is_personal(name, values):
            reasons[name] = PERSONAL
        elif _is_identifier(name, values):
            reasons[name] = IDENTIFIER
    overruling = {n: why for n, why in table.barred.items() if why in (FROM_OUTCOME, IDENTIFIER)}
    return table.barred | reasons | overruling


def check_may_predict(table: Table, name: str) -> None:
    if table.barred.get(name) == FROM_OUTCOME:
        raise InputError(
            f"“{name}” is worked out from the outcome or the follow-up, so it cannot be a predictor."
        )


def _is_personal(name: str, values: pd.Series) -> bool:
    if _PERSONAL_NAME.search(words_of(name)):
        return True
    sample = [] if values.dtype.kind == "f" else values.iloc[:50].tolist()
    return 2 * sum(_PERSONAL_VALUE.fullmatch(text) is not None for text in sample) > len(sample)


def is_identifier_name(name: str) -> bool:
    return _IDENTIFIER_NAME.search(words_of(name)) is not None


def _is_identifier(name: str, values: pd.Series) -> bool:
    numeric = values.dtype.kind == "f"
    distinct = values.nunique()
    if numeric and (values.to_numpy() % 1).any():  # such as site 1, patient 10
        return is_identifier_name(name) and distinct > 0.8 * len(values)
    if is_identifier_name(name):
        return distinct > 0.1 * len(values)
    if distinct < max(len(values), 20):
        return False
    if not numeric:
        return not any(" " in text for text in values.iloc[:50])
    return bool(np.ptp(values.to_numpy()) < 1.5 * len(values))
