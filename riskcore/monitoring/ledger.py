"""The ledger: what each patient was told, what became of them, and every pause. Entries are never changed.

A record or an outcome is keyed by its patient and its moment, which is the time into the patient's
stay for which the risk was given. An entry corrects or withdraws only those with the same key.
The gate counts each patient once, at `FIRST_MOMENT`, which is the only one of today's models.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, field, fields
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskcore.formats.v3.ledger import FIRST_MOMENT
from riskcore.formats.writing import DamagedDatabase, now
from riskcore.gate.states import Change
from riskcore.notices import Notice
from riskcore.version import __version__
from riskcore.workspace import ledger_copies
from riskcore.workspace.project_folder import ProjectFolder
from riskcore.workspace.storage import LEDGER, transaction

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
        "assumed",
        "moment",
    ),
    "outcomes": ("patient", "at", "event", "time", "model", "moment"),
    "changes": tuple(each.name for each in fields(Change)),
}
BRIEF = ("patient", "at", "seen", "model", "risk", "decision", "reason")  # of a record
# As a record's decision, it voids that record and the patient's earlier ones.
WITHDRAWN = "withdrawn"
NO_OUTCOME = -1  # as an outcome's event, likewise
WITHDRAWALS = {"records": f"decision = '{WITHDRAWN}'", "outcomes": f"event = {NO_OUTCOME}"}
_PAGE = 1024  # entries, in each stored piece of `for_each`


@dataclass(frozen=True)
class Ledger:
    """A project's ledger, inside one transaction."""

    database: sqlite3.Connection
    untouched: bool = True  # by anything but riskcore, so that what it worked out still holds
    writable: bool = True
    audit: list[str] = field(default_factory=list)  # for the audit trail, once this is committed

    def rows(self, table: str) -> list[Any]:
        """Every entry, in the order in which they were made."""
        query = f"SELECT * FROM {table} ORDER BY rowid"
        return [tuple(row) for row in self.database.execute(query)]

    def entries(
        self,
        table: str,
        columns: Sequence[str] = (),
        void: bool = False,
        moment: float | None = FIRST_MOMENT,
        **among: Iterable[Any],
    ) -> pd.DataFrame:
        """Lists entries by their numbers, oldest first. `among` gives the values that a column may have.

        Withdrawals, and the entries that they withdrew, are listed only with `void`.
        Records and outcomes are those of one `moment` or, with None, of all.
        """
        names = ["rowid", *(columns or COLUMNS[table])]
        # Only the first test may use an index: patients are few, and a model's records many.
        tests = [
            f"{'+' if place else ''}{name} IN (SELECT value FROM json_each(?))"
            for place, name in enumerate(among)
        ]
        values: list[object] = [json.dumps(list(each)) for each in among.values()]
        if moment is not None and table in WITHDRAWALS:
            tests.append("moment = ?")
            values.append(moment)
        if not void and table in WITHDRAWALS:
            tests.append(
                f"NOT EXISTS (SELECT 1 FROM {table} WHERE patient = entry.patient AND moment = entry.moment "
                f"AND +model = entry.model AND rowid >= entry.rowid AND {WITHDRAWALS[table]})"
            )
        query = f"SELECT {', '.join(names)} FROM {table} AS entry WHERE {' AND '.join(tests) or 1}"
        return self.frame(query, values).set_index("rowid").sort_index()

    def frame(self, query: str, values: Sequence[object]) -> pd.DataFrame:
        """Gives the rows of a query."""
        rows = self.database.execute(query, values)
        rows.row_factory = None
        return pd.DataFrame(rows.fetchall(), columns=[each[0] for each in rows.description])

    def spellings(self, patients: Iterable[str]) -> list[str]:
        """The identifiers that are one of these, whatever their capitals."""
        # SQLite folds the capitals of ASCII alone.
        forms = set(patients)
        forms |= {f(x) for x in forms if not x.isascii() for f in (str.upper, str.lower, str.title)}
        query = "SELECT patient FROM records WHERE patient COLLATE NOCASE IN (SELECT value FROM json_each(?))"
        return list({row[0] for row in self.database.execute(query, (json.dumps([*forms]),))})

    def has_records(self, model: str) -> bool:
        """Whether anybody was ever recorded under this version."""
        query = "SELECT 1 FROM records WHERE model = ?"
        return self.database.execute(query, (model,)).fetchone() is not None

    def latest(self, models: Iterable[str], count: int) -> pd.DataFrame:
        """The last records under these versions, found without reading the others."""
        query = (
            "SELECT rowid FROM records WHERE model = ? AND moment = ? ORDER BY rowid DESC LIMIT ?"
        )
        rows = (self.database.execute(query, (model, FIRST_MOMENT, count)) for model in models)
        found = [row[0] for each in rows for row in each]
        return self.entries("records", rowid=sorted(found)[-count:])

    def changes(self, family: str) -> list[Change]:
        """A family's pauses, holds and resumptions, oldest first."""
        query = "SELECT * FROM changes WHERE family = ? ORDER BY rowid"
        return [Change(*row) for row in self.database.execute(query, (family,))]

    def size(self) -> tuple[int, ...]:
        """Counts the entries of each kind."""
        return tuple(ledger_copies.sizes(self.database).values())

    def clock(self) -> str:
        """The time, but always later than every entry, so that setting a clock back undoes nothing."""
        times = [datetime.fromisoformat(now())]
        for table in COLUMNS:
            query = f"SELECT at FROM {table} ORDER BY rowid DESC LIMIT 1"
            for (at,) in self.database.execute(query):
                times.append(datetime.fromisoformat(at) + timedelta(microseconds=1))
        return max(times).isoformat(timespec="microseconds")

    def append(self, table: str, entries: pd.DataFrame) -> None:
        """Adds a frame's rows as entries."""
        rows = entries[list(COLUMNS[table])].astype(object).itertuples(index=False, name=None)
        self.append_rows(table, rows)

    def append_rows(self, table: str, rows: Iterable[Sequence[Any]]) -> None:
        """Adds entries whose values are in the order of `COLUMNS`."""
        places = ", ".join("?" * len(COLUMNS[table]))
        self.database.executemany(f"INSERT INTO {table} VALUES ({places})", rows)

    def append_change(self, change: Change) -> None:
        """Adds a change of state, which makes every stored status stale."""
        self.append_rows("changes", [astuple(change)])
        self.forget("status")

    def recall(self, name: str) -> str | None:
        """Gives something that this release worked out from the entries, and that still holds."""
        query = "SELECT value FROM worked_out WHERE name = ?"
        found = self.database.execute(query, (f"{name}:{__version__}",)).fetchone()
        return found[0] if found and self.untouched else None

    def remember(self, name: str, value: str | bytes) -> None:
        """Stores something that was worked out, for `recall`."""
        query = "INSERT OR REPLACE INTO worked_out VALUES (?, ?)"
        if self.writable:
            self.database.execute(query, (f"{name}:{__version__}", value))

    def for_each(
        self, table: str, name: str, kind: np.dtype[Any], work_out: Callable[[range], pd.DataFrame]
    ) -> NDArray[Any]:
        """Gives some numbers for every entry, in order. Entries never change, so each is worked out once.

        `work_out` takes the newest entries' row numbers, and gives a row for each with the fields of `kind`.
        """
        prefix = f"each:{name}:"
        query = "SELECT value FROM worked_out WHERE name GLOB ? ORDER BY name"
        pages = self.database.execute(query, (f"{prefix}*:{__version__}",)).fetchall()
        known = np.frombuffer(b"".join(page for (page,) in pages if self.untouched), kind)
        rowids = range(len(known) + 1, ledger_copies.sizes(self.database)[table] + 1)
        if not rowids:
            return known
        found, new = work_out(rowids), np.empty(len(rowids), kind)
        for column in kind.names or ():
            new[column] = found[column]
        whole = np.frombuffer(b"".join([known.data, new.data]), kind)
        for start in range(len(known) // _PAGE * _PAGE, len(whole), _PAGE):
            self.remember(f"{prefix}{start:012}", whole[start : start + _PAGE].tobytes())
        return whole

    def forget(self, prefix: str = "") -> None:
        """Drops what was worked out under names that start like this."""
        self.database.execute("DELETE FROM worked_out WHERE name LIKE ?", (f"{prefix}%",))

    @contextmanager
    def scratch(self) -> Iterator["Ledger"]:
        """A copy in memory, for working things out where nothing can be written."""
        with closing(sqlite3.connect(":memory:")) as database:
            self.database.backup(database)
            copy = Ledger(database)
            copy.forget()
            yield copy


@contextmanager
def open_ledger(project: ProjectFolder, write: bool = False, keep: bool = True) -> Iterator[Ledger]:
    """Refuses a ledger that has lost entries. Without `keep`, what is written is only a trial."""
    path = project.path(LEDGER)
    ledger_copies.check_present(project, path)
    try:
        with transaction(path, write) as database:
            untouched = ledger_copies.check(database, project, path)
            ledger = Ledger(database, untouched or write, write)
            if write and not untouched:
                ledger.forget()
            before = ledger_copies.sizes(database)
            yield ledger
            if write and keep:
                ledger_copies.seal(database, project, before)
                ledger_copies.commit(database, project, ledger.audit)
            else:
                database.execute("ROLLBACK")
    except DamagedDatabase:
        raise ledger_copies.LedgerLost("is damaged or cut short") from None


def latest_entries(entries: pd.DataFrame) -> pd.DataFrame:
    """Each patient's latest entry of one moment, which corrects any earlier one."""
    return entries.reset_index().drop_duplicates("patient", keep="last").set_index("patient")


def history(project: ProjectFolder, patients: Sequence[str] | None = None) -> pd.DataFrame:
    """Lists the records and outcomes, oldest first. `notes` holds each record's notices."""
    among = {} if patients is None else {"patient": patients}
    with open_ledger(project) as ledger:
        entries = [
            ledger.entries(table, (), True, None, **among).assign(entry=table.removesuffix("s"))
            for table in ("records", "outcomes")
        ]
    told = ["seen", "model", "risk", "decision", "reason", "notes"]
    columns = ["at", "entry", "patient", *told, "event", "time", "inputs", "assumed"]
    joined = pd.concat(entries).sort_values("at", kind="stable", ignore_index=True)[columns]
    notes = list(map(cache(notes_from_json), joined["notes"].fillna("[]")))
    return joined.assign(notes=pd.Series(notes, dtype=object))


def notes_from_json(text: str) -> list[Notice]:
    """Reads a record's notices."""
    return [Notice(**note) for note in json.loads(text)]
