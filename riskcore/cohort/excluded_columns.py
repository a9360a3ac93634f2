"""Columns that start out excluded: identifiers, personal details, and what is no measurement."""

import re

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from riskcore.cohort.question import Question
from riskcore.errors import InputError
from riskcore.inputs.table import Table
from riskcore.preparation.non_predictors import FROM_OUTCOME, barred, replaced
from riskcore.preparation.steps import Preparation
from riskcore.sources.normalisation import name_key

IDENTIFIER = "identifier"
PERSONAL = "personal"
EARLIER_OUTCOME = "earlier_outcome"
LEAK = "leak"
_BY_KIND = {"text": "free_text", "date": "dates", "empty": "empty"}

_WORD = re.compile(r"[^\W_]+|#")
_BEFORE_A_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_IDENTIFIER_NAME = re.compile(
    r"\b(id|identifier|mrn|uuid|ssn|(p|pt|pat|patient|u?subj|subject|study|case|record|rec)id)\b"
    r"|^(patient|subject|case|record|row|index|no|nr|#)$"
    r"|\b(patient|subject|case|record|file|row|serial|sl|hospital|nhs|study) (no|nr|nbr|num|number)$"
)
# The whole name of a column that says whose row it is, as "hospital_id" does not.
_PATIENT_NAME = re.compile(
    r"(unique |u|anon\w* |pseudo\w* )?"
    r"(p|pt|pat|patient(en)?|subj(ect)?|participant|person|individual|member|case|record|rec"
    r"|nhs|hospital(?= n)|mrn|stay|icustay|encounter|hadm)?"
    r" ?(id|identifier|no|nr|nbr|num|number|nummer|code|key)?(?<=\w)"
)
_NOT_ALONE = ("p", "pt", "u", "member", "stay", "code", "key", "num", "number")
_TIME_NAME = re.compile(
    r"time\b|follow|\b(fu|fup|os|pfs|dfs|rfs|los|days?|months?|lenfol|tte)\b|surv|stay"
)
VISIT_NAME = r"time|date|\b(days?|hours?|minutes?|months?|weeks?|visit|when|taken|at|offset)\b"
FEWEST_IDENTIFIED = 20  # different values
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
    return " ".join(_WORD.findall(_BEFORE_A_CAPITAL.sub(" ", name).lower()))


def unusable_columns(table: Table) -> dict[str, str]:
    """Finds each such column, with a code for the reason."""
    reasons = {}
    for name, kind in table.kinds.items():
        if kind in _BY_KIND:
            reasons[name] = _BY_KIND[kind]
        worked_out = name not in table.sources or table.sources[name].computed
        if kind in ("binary", "date", "empty") or (worked_out and table.sources):
            continue
        values = table.frame[name].array[:20_000]
        values = values[~pd.isna(values)]
        if _is_personal(name, values):
            reasons[name] = PERSONAL
        elif _is_identifier(name, values):
            reasons[name] = IDENTIFIER
    overruling = {n: why for n, why in table.barred.items() if why in (FROM_OUTCOME, IDENTIFIER)}
    marked = dict.fromkeys(filter(table.identifiers_in, table.inputs), IDENTIFIER)
    return table.barred | reasons | marked | overruling


def held_back(table: Table, question: Question, preparation: Preparation) -> dict[str, str]:
    """The columns that are no predictors until they are included, each with a code for the reason.

    An earlier outcome takes its parts with it, and all that is worked out from them.
    """
    included = set(map(name_key, question.include))
    earlier = [name for name in question.earlier_outcomes if name_key(name) not in included]
    told = barred(table, preparation, earlier).keys() if earlier else set()
    keys = set(map(name_key, question.earlier_outcomes))
    names = [name for name in table.inputs if name in told or name_key(name) in keys]
    return dict.fromkeys(names, EARLIER_OUTCOME) | unusable_columns(table)


def excluded(table: Table, question: Question, preparation: Preparation) -> list[str]:
    """The columns that the user has left out, by name or by using a formula in their place."""
    keys = set(map(name_key, replaced(preparation)))
    return [*question.exclude, *(name for name in table.inputs if name_key(name) in keys)]


def check_may_predict(table: Table, name: str) -> None:
    """Refuses, as a predictor, a column that is worked out from the outcome or marked as an identifier."""
    check_not_marked(table, name)
    if table.barred.get(name) == FROM_OUTCOME:
        raise InputError(
            f"“{name}” is worked out from the outcome or the follow-up, so it cannot be a predictor."
        )


def check_not_marked(table: Table, name: str) -> None:
    """Refuses a use that would put a marked identifier, or what is made of it, in a model."""
    if marked := table.identifiers_in(name):
        what = "it" if marked[0] == name else f"“{name}”"
        raise InputError(
            f"“{marked[0]}” is marked as an identifier, so no model may use {what}. If it identifies "
            "nobody, change its kind on the Data page, or its mark in the dictionary."
        )


def _is_personal(name: str, values: ExtensionArray) -> bool:
    if _PERSONAL_NAME.search(words_of(name)):
        return True
    sample = [] if values.dtype.kind == "f" else values[:50].tolist()
    return 2 * sum(_PERSONAL_VALUE.fullmatch(text) is not None for text in sample) > len(sample)


def is_identifier_name(name: str) -> bool:
    """Whether a name is that of an identifier, of patients or of anything else."""
    return _IDENTIFIER_NAME.search(words_of(name)) is not None


def is_time_name(name: str) -> bool:
    """Whether a name could be that of a follow-up time."""
    return _TIME_NAME.search(words_of(name)) is not None


def is_visit_name(name: str) -> bool:
    """Whether a name could be that of the time of a visit or a record."""
    return re.search(VISIT_NAME, words_of(name)) is not None


def is_patient_name(name: str) -> bool:
    """Whether a name says that the column tells patients apart.

    >>> [is_patient_name(n) for n in ("PatientID", "MRN", "pat_no", "hospital_id", "admission_type_id")]
    [True, True, True, False, False]
    """
    words = words_of(name)
    return words not in _NOT_ALONE and _PATIENT_NAME.fullmatch(words) is not None


def _is_identifier(name: str, values: ExtensionArray) -> bool:
    numeric = values.dtype.kind == "f"
    distinct = len(values.unique())
    if numeric and (values.to_numpy() % 1).any():  # such as site 1, patient 10
        return is_identifier_name(name) and distinct > 0.8 * len(values)
    if is_patient_name(name) and distinct >= FEWEST_IDENTIFIED:
        return True
    if is_identifier_name(name):
        return distinct > 0.1 * len(values)
    if distinct < max(len(values), 20):
        return False
    if not numeric:
        return not any(" " in text for text in values[:50])
    return bool(np.ptp(values.to_numpy()) < 1.5 * len(values))
