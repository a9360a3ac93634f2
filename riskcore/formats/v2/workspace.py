"""The workspace's two databases, and an exported project's `project.json`."""

from typing import Literal

from riskcore.formats.v2.settings import FileMapping, Record, Settings

REVISIONS = """
CREATE TABLE IF NOT EXISTS revisions (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, number INTEGER NOT NULL,
    at TEXT NOT NULL, user TEXT, label TEXT NOT NULL, settings TEXT NOT NULL, data TEXT,
    undone INTEGER NOT NULL, PRIMARY KEY (project, number))
"""
CATALOGUE = f"""
CREATE TABLE IF NOT EXISTS projects (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, owner TEXT, updated TEXT NOT NULL,
    settings TEXT NOT NULL, data TEXT, current INTEGER, mapping TEXT NOT NULL DEFAULT '{{}}');
CREATE TABLE IF NOT EXISTS uploads (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, digest TEXT NOT NULL,
    name TEXT NOT NULL, simulated INTEGER NOT NULL, PRIMARY KEY (project, digest));
CREATE TABLE IF NOT EXISTS versions (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, number INTEGER NOT NULL,
    key TEXT NOT NULL, label TEXT NOT NULL, created TEXT NOT NULL,
    model TEXT NOT NULL, data TEXT, held_out TEXT, PRIMARY KEY (project, number));
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    user TEXT, label TEXT NOT NULL, settings TEXT NOT NULL, data TEXT NOT NULL, state TEXT NOT NULL,
    progress REAL NOT NULL, message TEXT NOT NULL, pid INTEGER NOT NULL, born REAL NOT NULL);
CREATE TABLE IF NOT EXISTS shares (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE, user TEXT NOT NULL,
    PRIMARY KEY (project, user));
CREATE TABLE IF NOT EXISTS audit (at TEXT NOT NULL, user TEXT, project TEXT NOT NULL, action TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS doomed (project TEXT PRIMARY KEY, due TEXT NOT NULL);
{REVISIONS}
"""
LEDGER = """
CREATE TABLE IF NOT EXISTS records (
    patient TEXT NOT NULL, at TEXT NOT NULL, seen TEXT NOT NULL, model TEXT NOT NULL,
    inputs TEXT NOT NULL, risk REAL NOT NULL, decision TEXT NOT NULL, reason TEXT NOT NULL,
    notes TEXT NOT NULL, exact_id INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS outcomes (patient TEXT NOT NULL, at TEXT NOT NULL, event INTEGER NOT NULL, time REAL)
""" + "".join(
    f";CREATE TRIGGER IF NOT EXISTS no_{verb}_{table} BEFORE {verb} ON {table} "
    "BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END"
    for table in ("records", "outcomes")
    for verb in ("update", "delete")
)


class Version(Record):
    number: int
    key: str
    label: str
    created: str
    model: str
    data: str | None
    held_out: str | None


class Export(Record):
    format: Literal[2]
    name: str
    settings: Settings
    mapping: FileMapping
    data: str | None
    current: int | None
    uploads: list[tuple[str, str, bool]]
    versions: list[Version]
    records: list[tuple[str, str, str, str, str, float, str, str, str, int]]
    outcomes: list[tuple[str, str, int, float | None]]
