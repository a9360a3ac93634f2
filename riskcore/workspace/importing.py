"""What an import of patients and one of outcomes share: identifiers, refusals and the result."""

from dataclasses import dataclass

import pandas as pd

from riskcore.cohort.unusable import IDENTIFIER, is_identifier_name
from riskcore.errors import InputError
from riskcore.formats.v2 import upgrade
from riskcore.formats.writing import now
from riskcore.gate.states import State
from riskcore.inputs.table import Table, find_column
from riskcore.notices import Notice
from riskcore.reading.words import name_key
from riskcore.study.study import Study
from riskcore.text import counted, quoted
from riskcore.workspace.ledger import Ledger, standing
from riskcore.workspace.scope import Scope

_NOTHING = "Nothing was imported."


class Conflicting(InputError):
    """Rows differ from what the ledger has, and were not given as corrections."""


class Unrecorded(InputError):
    """Outcomes are of patients whom the ledger does not have."""


@dataclass(frozen=True)
class Imported:
    added: int  # entries, with the corrections
    corrected: int
    unchanged: int
    entries: pd.DataFrame  # the standing entry of each patient in the file
    notices: list[Notice]
    states: tuple[State, State]  # before and after


def identifier_column(study: Study, table: Table, chosen: str | None = None) -> str:
    if chosen:
        return find_column(table, chosen)
    trained = [name for name, why in study.description.left_out.items() if why == IDENTIFIER]
    named = [
        name
        for name in table.sources
        if is_identifier_name(name) and name not in study.required_columns
    ]
    for options in (filter(None, [study.question.patient]), trained, named):
        keys = set(map(name_key, options))
        if len(present := [name for name in table.sources if name_key(name) in keys]) == 1:
            return present[0]
    raise InputError(
        "Say which column identifies the patients (--patient). The ledger needs it to match outcomes."
    )


def identifiers(study: Study, table: Table, chosen: str | None) -> pd.Index:
    """Reads the identifiers as they were written. Only a footer's row may lack one."""
    name = identifier_column(study, table, chosen)
    texts = table.texts(name)
    if blank := int((texts.isna() & ~table.cells.in_footer).sum()):
        raise InputError(
            f"“{name}” is empty in {counted(blank, 'row')}. Give every patient an identifier. {_NOTHING}"
        )
    return pd.Index(texts, name="patient")


def as_recorded(
    ledger: Ledger, scope: Scope, entries: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Gives a file's patients, each once, and all the records that the ledger has of them.

    It finds those whom format 1 recorded under a shortened identifier.
    """
    entries = entries[entries.index.notna()]
    short = {given: upgrade.identifier(given) for given in entries.index}
    records = ledger.entries(
        "records", patient={*short, *short.values()}, model=scope.question_keys
    )
    exact = standing(records)["exact_id"].to_dict()
    entries = entries.rename(
        lambda given: short[given] if given not in exact and exact.get(short[given]) == 0 else given
    )
    entries = entries[~entries.reset_index().duplicated().to_numpy()]
    refuse(
        entries.index[entries.index.duplicated()],
        "The file has conflicting rows",
        "Keep one row each.",
    )
    return entries, records[records["patient"].isin(entries.index)]


def refuse(
    patients: pd.Index, problem: str, remedy: str, error: type[InputError] = InputError
) -> None:
    if len(patients := patients.unique()):
        listed = quoted(patients[:20]) + " and more" * (len(patients) > 20)
        raise error(
            f"{problem}, for {counted(len(patients), 'patient')}: {listed}. {remedy} {_NOTHING}"
        )


def refuse_conflicts(patients: pd.Index, what: str, correct: bool) -> None:
    if not correct:
        remedy = "If the file is right, enter it as a correction (--correct)."
        refuse(patients, f"The file conflicts with the ledger in {what}", remedy, Conflicting)


def tomorrow() -> str:
    """Somewhere it is already the next day."""
    return (pd.Timestamp(now()) + pd.Timedelta(days=1)).strftime("%Y-%m-%d")


def audited(added: int, corrected: int, what: str) -> str:
    return f"recorded {counted(added, what)}" + f" ({counted(corrected, 'correction')})" * bool(
        corrected
    )
