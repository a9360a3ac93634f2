"""The records and outcomes as numbers, which a replay reads far sooner than the ledger's own tables."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcore.formats.v3.ledger import FIRST_MOMENT
from riskcore.gate.safepredict import draw
from riskcore.monitoring.ledger import WITHDRAWALS, Ledger
from riskcore.monitoring.timestamps import timestamps
from riskcore.scoring.scorer import OUTDATED

# A patient's number is that of their first record, and a model's is `draw` of its key.
_ENTRY = [("patient", "<i4"), ("model", "<f8"), ("at", "<f8"), ("first", "?"), ("withdraws", "?")]
_RECORD = np.dtype([*_ENTRY, ("seen", "<f8"), ("risk", "<f8"), ("order", "<f8"), ("reliable", "?")])
_OUTCOME = np.dtype([*_ENTRY, ("event", "i1"), ("time", "<f8")])


def shuffled(patients: Collection[str]) -> list[float]:
    """An order that says nothing about the patients, even if their identifiers were sorted by outcome."""
    return [draw(patient) for patient in patients]


def is_outdated(notes: pd.Series) -> pd.Series:
    """Who was referred only for a visit after the landmark. They are the survivors, and their risks are right."""
    return notes.astype(str).str.startswith(f'[{{"code": "{OUTDATED}"')


def records_of(ledger: Ledger, keys: Collection[str]) -> pd.DataFrame:
    """The first moment's records under these versions that are not withdrawn, oldest first."""
    return _standing(ledger, "records", _RECORD, _records, keys)


def outcomes_of(ledger: Ledger, keys: Collection[str]) -> pd.DataFrame:
    """The same for outcomes."""
    return _standing(ledger, "outcomes", _OUTCOME, _outcomes, keys)


def is_under(models: pd.Series | NDArray[Any], keys: Collection[str]) -> NDArray[np.bool_]:
    """Which of these models' numbers stand for one of the keys."""
    return np.isin(models, [draw(key) for key in keys])


def _standing(
    ledger: Ledger,
    table: str,
    kind: np.dtype[Any],
    read: Callable[[Ledger, range], pd.DataFrame],
    keys: Collection[str],
) -> pd.DataFrame:
    entries = ledger.for_each(table, table, kind, partial(read, ledger))
    kept = np.flatnonzero(entries["first"] & is_under(entries["model"], keys))
    withdrawals = kept[entries["withdraws"][kept]]
    for model in np.unique(entries["model"][withdrawals]):
        own = withdrawals[entries["model"][withdrawals] == model]
        void_until = np.full(entries["patient"].max() + 1, -1)
        np.maximum.at(void_until, entries["patient"][own], own)
        is_void = kept <= void_until[entries["patient"][kept]]
        kept = kept[~is_void | (entries["model"][kept] != model)]
    columns = {name: entries[name][kept] for name in kind.names or ()}
    return pd.DataFrame(columns | {"rowid": kept + 1}, copy=False)


def _entries(ledger: Ledger, table: str, columns: str, rowids: range) -> pd.DataFrame:
    entries = ledger.frame(
        "SELECT coalesce((SELECT min(rowid) FROM records WHERE patient = entry.patient), 0) AS patient, "
        f"model, at, moment = ? AS first, {WITHDRAWALS[table]} AS withdraws, {columns} "
        f"FROM {table} AS entry WHERE rowid >= ? ORDER BY rowid",
        (FIRST_MOMENT, rowids.start),
    )
    models = entries["model"].map({key: draw(key) for key in entries["model"].unique()})
    return entries.assign(model=models, at=timestamps(entries["at"]))


def _records(ledger: Ledger, rowids: range) -> pd.DataFrame:
    doubts = "CASE reason WHEN 'check_input' THEN notes END AS doubts"
    records = _entries(ledger, "records", f"patient AS name, seen, risk, {doubts}", rowids)
    return records.assign(
        seen=timestamps(records["seen"]),
        order=shuffled(records["name"].tolist()),
        reliable=records["doubts"].isna() | is_outdated(records["doubts"]),
    )


def _outcomes(ledger: Ledger, rowids: range) -> pd.DataFrame:
    return _entries(ledger, "outcomes", "event, time", rowids)
