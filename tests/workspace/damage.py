"""Ways in which a ledger's file comes to harm."""

import sqlite3
from contextlib import closing


def _edit(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DROP TRIGGER no_delete_records")
        database.execute("DELETE FROM records WHERE rowid = 1")


def _flip(path):
    path.write_bytes(path.read_bytes().replace(b'"Age": ', b'"Agf": '))


def _blank(path):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + bytes(len(content) - 4096))


DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-1000]),
    "cut by pages": lambda path: path.write_bytes(path.read_bytes()[:-8192]),
    "overwritten": lambda path: path.write_text("risk,decision\n" * 100, "utf-8"),
    "blanked": _blank,
    "a byte changed": _flip,
    "a row deleted": _edit,
}
