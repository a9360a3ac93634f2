"""A copy of a project's rows in its own folder, in case the catalogue is lost."""

import json
import sqlite3
from pathlib import Path

from riskcore.formats.writing import explained, now, write_file

CATALOGUE_COPY = "project.json"
_OWN = "id, name, owner, settings, data, current, mapping"
_TABLES = ("uploads", "versions", "manuscripts")


def write_catalogue_copy(database: sqlite3.Connection, project: str, folder: Path) -> None:
    """Writes the copy, if the rows have changed."""
    queries = {"projects": f"SELECT {_OWN} FROM projects WHERE id = ?"}
    queries |= {table: f"SELECT * FROM {table} WHERE project = ?" for table in _TABLES}
    rows = {
        table: list(map(list, database.execute(sql, (project,)))) for table, sql in queries.items()
    }
    path, content = folder / CATALOGUE_COPY, json.dumps(rows).encode()
    with explained(path):
        if not path.exists() or path.read_bytes() != content:
            write_file(path, content)


def enter_from_catalogue_copy(database: sqlite3.Connection, folder: Path) -> bool:
    """Puts the rows back, if the folder has them. It may have been copied under another identifier."""
    try:
        rows = json.loads((folder / CATALOGUE_COPY).read_bytes())
        (own,), others = rows["projects"], {table: rows[table] for table in _TABLES}
    except (OSError, ValueError, KeyError):
        return False
    query = f"INSERT INTO projects ({_OWN}, updated) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
    database.execute(query, (folder.name, *own[1:], now()))
    for table, found in others.items():
        for row in found:
            query = f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})"
            database.execute(query, (folder.name, *row[1:]))
    return True
