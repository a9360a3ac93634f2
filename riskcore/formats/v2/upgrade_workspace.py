"""From format 1 to format 2: the two databases and an exported project, with their held-out risks."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, astuple, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from riskcore.cohort.cohort import select_patients
from riskcore.formats.modelfile import study_from_bytes
from riskcore.formats.patients import held_out_to_bytes, read_array
from riskcore.formats.v2 import upgrade
from riskcore.formats.v2.workspace import ENTRIES, LEDGER, LEDGERS, MANUSCRIPTS, REVISIONS
from riskcore.formats.v3.ledger import checksum
from riskcore.formats.writing import now, store
from riskcore.preparation.steps import FOLLOW_UP, HAD_EVENT
from riskcore.sources.files import load
from riskcore.study.training.train import HeldOut, training_table
from riskcore.study.updating.lineage import Lineage, Relative, lineage_of

_UNPLACED = "the held-out risks of version {} no longer match the file, and are only in the backup"


def ledger(database: sqlite3.Connection, folder: Path) -> None:
    # The table is made anew, because a record may now have no risk.
    database.execute("ALTER TABLE records RENAME TO old_records")
    database.execute(LEDGER[0])
    database.execute("INSERT INTO records SELECT *, '[]', 0, '{}' FROM old_records ORDER BY rowid")
    database.execute("DROP TABLE old_records")
    database.execute("ALTER TABLE outcomes ADD COLUMN model TEXT NOT NULL DEFAULT ''")
    database.execute("DROP TRIGGER IF EXISTS no_update_outcomes")
    database.execute("CREATE INDEX records_by_patient ON records (patient)")
    # An outcome answers the question of the version that its patient was last recorded under.
    database.execute(
        "UPDATE outcomes SET model = coalesce((SELECT model FROM records "
        "WHERE records.patient = outcomes.patient ORDER BY rowid DESC), '')"
    )
    for statement in LEDGER:
        database.execute(statement)
    seal = (folder.name, checksum(database, dict.fromkeys(ENTRIES, 0)))
    database.execute("INSERT INTO seal VALUES (?, ?)", seal)


def catalogue(database: sqlite3.Connection, folder: Path) -> None:
    """Adds the new tables and lineages, and gives held-out risks their lines. Files are only ever added."""
    database.execute("ALTER TABLE projects ADD COLUMN mapping TEXT NOT NULL DEFAULT '{}'")
    database.execute(REVISIONS)
    database.execute(LEDGERS)
    database.execute(MANUSCRIPTS)
    database.execute("ALTER TABLE versions ADD COLUMN recalibrated_on TEXT")
    for column in ("family", "question"):
        database.execute(f"ALTER TABLE versions ADD COLUMN {column} TEXT NOT NULL DEFAULT ''")
    for (project,) in database.execute("SELECT id FROM projects").fetchall():
        # Format 1 did not count a ledger's entries, but the audit trail shows that it had some.
        database.execute(
            "INSERT INTO ledgers SELECT project, 1, '', '' FROM audit "
            "WHERE project = ? AND action LIKE 'recorded %' LIMIT 1",
            (project,),
        )
        query = "SELECT * FROM versions WHERE project = ? ORDER BY number"
        versions = database.execute(query, (project,)).fetchall()
        lineages = _lineages(versions, partial(_read, folder / "projects" / project))
        for version, lineage in zip(versions, lineages, strict=True):
            query = "UPDATE versions SET family = ?, question = ? WHERE project = ? AND number = ?"
            database.execute(query, (*astuple(lineage), project, version["number"]))
    placed: dict[tuple[str, str], str | None] = {}
    for version in database.execute("SELECT * FROM versions WHERE held_out IS NOT NULL").fetchall():
        project = version["project"]
        files = folder / "projects" / project
        which = (project, version["held_out"])
        if which not in placed:
            try:
                placed[which] = store(files, _with_lines(version, partial(_read, files)))
            except _Unplaced:  # one damaged project must not lock the others
                placed[which] = None
        if placed[which] is None:
            entry = (now(), project, _UNPLACED.format(version["number"]))
            database.execute("INSERT INTO audit VALUES (?, NULL, ?, ?)", entry)
        query = "UPDATE versions SET held_out = ? WHERE project = ? AND number = ?"
        database.execute(query, (placed[which], project, version["number"]))


def export(old: dict[str, Any], files: dict[str, bytes]) -> dict[str, Any]:
    """Upgrades `project.json`, and adds the new held-out risks to `files`."""
    for version in old["versions"]:
        if version["held_out"]:
            try:
                content = _with_lines(version, files.__getitem__)
                version["held_out"] = hashlib.sha256(content).hexdigest()
                files[version["held_out"]] = content
            except _Unplaced:
                version["held_out"] = None
    lineages = _lineages(old["versions"], files.__getitem__)
    for version, lineage in zip(old["versions"], lineages, strict=True):
        version |= asdict(lineage) | {"recalibrated_on": None}
    records = [[*record, "[]", 0, "{}"] for record in old["records"]]
    models = {record[0]: record[3] for record in records}
    return old | {
        "format": 2,
        "settings": upgrade.settings(old["settings"]),
        "mapping": {},
        "records": records,
        "outcomes": [[*outcome, models.get(outcome[0], "")] for outcome in old["outcomes"]],
        "changes": [],
    }


def _lineages(versions: Iterable[Any], read: Callable[[str], bytes]) -> list[Lineage]:
    earlier: list[Relative] = []
    for version in versions:
        study = None
        with suppress(ValueError):
            study = study_from_bytes(read(version["model"]))
        unread = Lineage(version["key"], earlier[0].lineage.question if earlier else version["key"])
        lineage = lineage_of(study, earlier) if study else unread
        earlier.insert(0, Relative(lineage, version["key"], version["data"], study))
    return [each.lineage for each in reversed(earlier)]


def _read(folder: Path, name: str) -> bytes:
    return load(folder / name)


class _Unplaced(Exception):
    pass


def _with_lines(version: Any, read: Callable[[str], bytes]) -> bytes:
    """Finds the rows that format 1 analysed, and trusts them only if patients and events add up."""
    with suppress(ValueError):
        study = study_from_bytes(read(version["model"]))
        held_out = read_array(read(version["held_out"]))
        risks = dict(zip(("tops", "modular", "regression"), held_out, strict=True))
        table = training_table(study, read(version["data"]))
        # Format 1 mostly could not read a value with a laboratory's flag, or in a second unit.
        unread = table.frame.copy()
        for mark in table.marks:
            if mark.code in ("flag", "converted", "unstated_unit"):
                unread.loc[mark.rows.tolist(), mark.input.name] = np.nan
        recipe, described = study.settings.recipe, study.description
        for frame in (table.frame, unread):
            prepared = recipe.apply(replace(table, frame=frame), (FOLLOW_UP, HAD_EVENT))
            cohort = select_patients(prepared, study.question)
            if len(cohort) == described.patients and cohort.outcome.event.sum() == described.events:
                return held_out_to_bytes(HeldOut(table.cells.lines[cohort.rows], risks))
    raise _Unplaced
