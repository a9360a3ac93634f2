"""The ledger's tables, whose records and outcomes are keyed by patient and moment."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from riskcore.formats.v2 import workspace

FIRST_MOMENT = 0.0  # the only one of a model that predicts once for each patient
_KEYED = ("records", "outcomes")
_MOMENT = "moment REAL NOT NULL DEFAULT 0"
_ANY_CASE = "CREATE INDEX IF NOT EXISTS records_in_any_case ON records (patient COLLATE NOCASE)"
LEDGER = [
    *(f"{table.removesuffix(')')}, {_MOMENT})" for table in workspace.LEDGER[: len(_KEYED)]),
    *workspace.LEDGER[len(_KEYED) :],
    _ANY_CASE,
]


def checksum(database: sqlite3.Connection, after: Mapping[str, int], start: str = "0") -> str:
    """Adds up the hashes of the entries beyond these row numbers, so that it can be carried on.

    The first moment is left out, so format 2's seals still hold. An upgrade that sealed a ledger
    anew would hide any damage to it.
    """
    total, encode = int(start, 16), json.JSONEncoder(default=repr).encode
    for table, rowid in after.items():
        rows = database.execute(f"SELECT rowid, * FROM {table} WHERE rowid > ?", (rowid,))
        has_moment = rows.description[-1][0] == "moment"
        for row in rows:
            cells = row[:-1] if has_moment and row[-1] == FIRST_MOMENT else row
            text = encode([table, *cells])
            total += int.from_bytes(hashlib.sha256(text.encode()).digest()[:16])
    return f"{total % 2**128:x}"


def upgrade_ledger(database: sqlite3.Connection, folder: Path) -> None:
    """Gives format 2's entries the first moment. A table that is gone is left for the seal to notice."""
    for (table,) in database.execute("SELECT name FROM sqlite_master").fetchall():
        if table in _KEYED:
            database.execute(f"ALTER TABLE {table} ADD COLUMN {_MOMENT}")
        if table == "records":
            database.execute(_ANY_CASE)


def upgrade_export(old: dict[str, Any], files: dict[str, bytes]) -> dict[str, Any]:
    """Does the same for the ledger in an exported project."""
    return old | {table: [[*entry, FIRST_MOMENT] for entry in old[table]] for table in _KEYED}
