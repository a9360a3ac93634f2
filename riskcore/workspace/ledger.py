"""The ledger: what each patient was told, and what became of them. Entries are never changed."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd

from riskcore.notices import Notice
from riskcore.workspace.project import Project
from riskcore.workspace.storage import transaction

COLUMNS = {
    "records": (
        "patient",
        "at",
        "seen",
        "model",
        "inputs",
        "risk",
        "decision",
        "reason",
        "notes",
        "exact_id",
    ),
    "outcomes": ("patient", "at", "event", "time"),
}


@dataclass(frozen=True)
class Ledger:
    """A project's ledger, inside one transaction."""

    database: sqlite3.Connection

    def rows(self, table: str) -> list[Any]:
        """Every entry, in the order in which they were made."""
        return [
            tuple(row) for row in self.database.execute(f"SELECT * FROM {table} ORDER BY rowid")
        ]

    def entries(self, table: str) -> pd.DataFrame:
        return pd.DataFrame(self.rows(table), columns=COLUMNS[table])

    def standing(self, table: str) -> pd.DataFrame:
        """Each patient's latest entry, which corrects any earlier one."""
        return self.entries(table).drop_duplicates("patient", keep="last").set_index("patient")

    def size(self) -> tuple[int, ...]:
        """Counts the entries of each kind."""
        return tuple(
            self.database.execute(f"SELECT coalesce(max(rowid), 0) FROM {table}").fetchone()[0]
            for table in COLUMNS
        )

    def append(self, table: str, entries: pd.DataFrame) -> None:
        rows = entries[list(COLUMNS[table])].astype(object).itertuples(index=False, name=None)
        self.database.executemany(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(COLUMNS[table]))})", rows
        )


@contextmanager
def open_ledger(project: Project, write: bool = False) -> Iterator[Ledger]:
    with transaction(project.path("ledger.sqlite"), write) as database:
        yield Ledger(database)


def history(project: Project) -> pd.DataFrame:
    """Lists every entry of both kinds, oldest first. `notes` holds each record's notices."""
    with open_ledger(project) as ledger:
        entries = [ledger.entries(table).assign(entry=table.removesuffix("s")) for table in COLUMNS]
    columns = [
        "at",
        "entry",
        "patient",
        "seen",
        "model",
        "risk",
        "decision",
        "reason",
        "notes",
        "event",
        "time",
        "inputs",
    ]
    joined = pd.concat(entries).sort_values("at", kind="stable", ignore_index=True)[columns]
    return joined.assign(
        notes=pd.Series(list(map(notes_from_json, joined["notes"].fillna("[]"))), dtype=object)
    )


def notes_from_json(text: str) -> list[Notice]:
    return [Notice(**note) for note in json.loads(text)]
