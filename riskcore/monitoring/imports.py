"""What an import of patients and one of outcomes share: identifiers, refusals and the result."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import pandas as pd

from riskcore.cohort.excluded_columns import IDENTIFIER, is_identifier_name
from riskcore.errors import Flag, InputError
from riskcore.formats.v2 import upgrade
from riskcore.formats.v3.ledger import FIRST_MOMENT
from riskcore.formats.writing import now
from riskcore.gate.states import State
from riskcore.inputs.schema import NO_MAPPING, FileMapping
from riskcore.inputs.table import Table, find_column
from riskcore.monitoring.ledger import Ledger, latest_entries
from riskcore.monitoring.scope import Scope
from riskcore.notices import Notice
from riskcore.sources.cells import Cells
from riskcore.sources.normalisation import name_key
from riskcore.study.doubts.doubt import AS_IT_IS, Answer, Doubt, Unanswered
from riskcore.study.study import Study
from riskcore.text import counted, quoted

_NOTHING = "Nothing was imported."


class Conflicting(InputError):
    """Rows differ from what the ledger has, and were not given as corrections."""


class Unrecorded(InputError):
    """Outcomes are of patients whom the ledger does not have."""


@dataclass(frozen=True)
class Batch:
    """Patients or their outcomes, from a file or a form, and how to enter them."""

    kind: Literal["patients", "outcomes"]
    cells: Cells
    mapping: FileMapping = NO_MAPPING
    identifier: str | None = None  # the column that names the patients
    correct: bool = False  # whether a row that conflicts with the ledger corrects it
    date: str | None = None  # the column that says when patients were seen
    assumed: tuple[str, ...] | None = None  # a form's predictors whose values only stand in
    answers: Collection[str] = ()
    moment: float = FIRST_MOMENT  # for which the risks are given


@dataclass(frozen=True)
class Imported:
    """What a batch or a withdrawal did to the ledger."""

    added: int  # entries, with the corrections
    corrected: int
    unchanged: int
    entries: pd.DataFrame  # the latest entry of each patient in the file
    notices: list[Notice]
    states: tuple[State, State]  # before and after


def identifier_column(study: Study, table: Table, chosen: str | None = None) -> str:
    """The column that names the patients: that `chosen`, or else the only likely one."""
    if chosen:
        return find_column(table, chosen)
    trained = [name for name, why in study.description.left_out.items() if why == IDENTIFIER]
    spare = (name for name in table.sources if name not in study.required_columns)
    named = [name for name in spare if is_identifier_name(name)]
    for options in (filter(None, [study.question.patient]), trained, named):
        keys = set(map(name_key, options))
        if len(present := [name for name in table.sources if name_key(name) in keys]) == 1:
            return present[0]
    why = ". The ledger needs it to match outcomes."
    raise InputError("Say which column identifies the patients", Flag("--patient"), why)


def identifiers(study: Study, table: Table, chosen: str | None) -> pd.Index:
    """Reads the identifiers as they were written. Only a footer's row may lack one."""
    name = identifier_column(study, table, chosen)
    texts = table.texts(name)
    if blank := int((texts.isna() & ~table.cells.in_footer).sum()):
        raise InputError(
            f"“{name}” is empty in {counted(blank, 'row')}. Give every patient an identifier. {_NOTHING}"
        )
    return pd.Index(texts, name="patient")


def asked(found: Notice, *kinds: str) -> list[Doubt]:
    """A question about an import, if its notice counts anybody. The answers change no setting."""
    answers = tuple(Answer(kind, lambda old: old) for kind in kinds or (AS_IT_IS,))
    return [Doubt(found, answers)] if found.count else []


def require_answers(doubts: Sequence[Doubt], answers: Collection[str]) -> None:
    if waiting := [d for d in doubts if not any(d.typed(each) in answers for each in d.answers)]:
        raise Unanswered(waiting)


def in_one_case(
    ledger: Ledger, scope: Scope, patients: pd.Index, answers: Collection[str], may_be_new: bool
) -> pd.Index:
    """Asks about identifiers that differ only in capitals, and spells them alike if they are one patient."""
    given = patients.dropna().unique()
    similar = ledger.spellings(given)
    keys = scope.question_keys
    recorded = ledger.entries("records", ["patient"], moment=None, patient=similar, model=keys)
    known = dict.fromkeys(recorded["patient"])
    first: dict[str, str] = {}
    for each in (*known, *(given if may_be_new else ())):
        first.setdefault(each.casefold(), each)
    respelt = {p: s for p in given if p not in known and (s := first.get(p.casefold(), p)) != p}
    examples = tuple(each for pair in islice(respelt.items(), 1) for each in pair)
    found = Notice("other_case", count=len(respelt), examples=examples)
    kinds = ["same_patients", "other_patients"] if may_be_new else ["same_patients"]
    doubts = asked(found, *kinds)
    require_answers(doubts, answers)
    are_one = any(each.typed(each.answers[0]) in answers for each in doubts)
    return patients.map(lambda each: respelt.get(each, each)) if are_one else patients


def as_recorded(
    ledger: Ledger, scope: Scope, entries: pd.DataFrame, moment: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Gives a file's patients, each once, and all the records that the ledger has of them at this moment.

    It finds those whom format 1 recorded under a shortened identifier.
    """
    entries = entries[entries.index.notna()]
    short = {given: upgrade.identifier(given) for given in entries.index}
    names = {*short, *short.values()}
    records = ledger.entries("records", moment=moment, patient=names, model=scope.question_keys)
    exact = latest_entries(records)["exact_id"].to_dict()
    entries = entries.rename(
        lambda given: short[given] if given not in exact and exact.get(short[given]) == 0 else given
    )
    entries = entries[~entries.reset_index().duplicated().to_numpy()]
    twice = entries.index[entries.index.duplicated()]
    refuse(twice, "The file has conflicting rows", "Keep one row each.")
    return entries, records[records["patient"].isin(entries.index)]


def refuse(
    patients: pd.Index, problem: str, *remedy: str | Flag, error: type[InputError] = InputError
) -> None:
    if len(patients := patients.unique()):
        listed = quoted(patients[:20]) + (" and more" if len(patients) > 20 else "")
        said = f"{problem}, for {counted(len(patients), 'patient')}: {listed}. "
        raise error(said, *remedy, f" {_NOTHING}")


def refuse_conflicts(patients: pd.Index, what: str, correct: bool) -> None:
    if not correct:
        remedy = "If the file is right, enter it as a correction", Flag("--correct"), "."
        problem = f"The file conflicts with the ledger in {what}"
        refuse(patients, problem, *remedy, error=Conflicting)


def tomorrow() -> str:
    """Somewhere it is already the next day."""
    return (pd.Timestamp(now()) + pd.Timedelta(days=1)).strftime("%Y-%m-%d")


def audited(added: int, corrected: int, what: str) -> str:
    said = f"recorded {counted(added, what)}"
    return f"{said} ({counted(corrected, 'correction')})" if corrected else said
