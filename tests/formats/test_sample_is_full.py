"""Format 2's sample uses every field, choice and column, so no later release can drop one unseen."""

import io
import json
import re
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from riskcore.formats import v2
from riskcore.formats.v2 import workspace as layout
from tests.formats.test_stored import STORED
from tests.formats.usage import Schema, columns, columns_of_layout

SCHEMAS = {
    name: Schema(Path(v2.__file__).with_name(f"{name}.schema.json"))
    for name in ("study", "settings", "project")
}
UNUSED = {
    # These records share a type with others, and the release never wrote them so.
    "Regression.learner=additive",
    "Regression.learner=linear",
    "TermNotice.column",
    # A count that is stored as 0, because every resample could be fitted.
    "Instability.failed",
}


def unzipped(name, content):
    """Gives a file and, if it is a zip, every file inside it."""
    yield name, content
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for entry in archive.namelist():
                yield from unzipped(f"{name}/{entry}", archive.read(entry))


@pytest.fixture(scope="module")
def files():
    paths = STORED.glob("format-2-*")
    return {name: data for path in paths for name, data in unzipped(path.name, path.read_bytes())}


def databases(files, name):
    for content in (content for path, content in files.items() if path.endswith(f"/{name}")):
        with closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(content)
            yield database


@pytest.mark.slow
def test_every_field_choice_and_alternative_of_the_schemas_is_used(files):
    used = set()
    for name, schema in SCHEMAS.items():
        for content in {data for path, data in files.items() if path.endswith(f"{name}.json")}:
            used |= schema.used_by(json.loads(content))
    parts = {part for schema in SCHEMAS.values() for part in schema.parts()}
    assert sorted(parts - used) == sorted(UNUSED)


@pytest.mark.parametrize(
    ("name", "script"),
    [("workspace.sqlite", layout.CATALOGUE), ("ledger.sqlite", ";".join(layout.LEDGER))],
    ids=["catalogue", "ledger"],
)
def test_every_column_of_every_table_holds_something(files, name, script):
    found = [columns(database) for database in databases(files, name)]
    filled = {column for each in found for column, is_filled in each.items() if is_filled}
    assert filled == columns_of_layout(script)


def test_the_ledgers_have_every_kind_of_outcome_and_decision(files):
    def values(query):
        return {x for each in databases(files, "ledger.sqlite") for (x,) in each.execute(query)}

    assert values("SELECT event FROM outcomes") == {0, 1, 2}
    assert values("SELECT decision FROM records") == {"flag", "no_flag", "refer"}
    assert values("SELECT risk IS NULL FROM records") == {0, 1}


def test_the_workspace_has_every_kind_of_file(files):
    kept = {path: data for path, data in files.items() if path.startswith("format-2-workspace")}
    for start in (b"\0riskcore tables", b"\x93NUMPY", b"PK"):
        assert any(data.startswith(start) for data in kept.values())
    assert any(data.startswith(b"\x93NUMPY") and b"_repeat2" in data for data in kept.values())
    assert all(any(name in path for path in kept) for name in ("ledger-copy", "ledger-damaged"))
    frames = [pd.read_parquet(io.BytesIO(x)) for x in kept.values() if x.startswith(b"PAR1")]
    filled = {name.split(":")[0] for each in frames for name in each if each[name].notna().any()}
    assert filled == {"value", "event", "time", "competing", "risk", "weight", "by_prevalence"}


def test_the_sample_names_no_folder_and_no_real_address(files):
    private = re.compile(
        rb"/(?:tmp|home|root|Users|var|work)/|[A-Z]:\\+Users|\w{3}@(?!example\.org)[a-z]{3,}\.[a-z]{2}"
    )
    plain = {path: data for path, data in files.items() if not data.startswith(b"PK")}
    assert [path for path, data in plain.items() if private.search(data)] == []


def test_an_empty_field_or_column_counts_as_unused():
    schema = SCHEMAS["settings"]
    used = schema.used_by({"question": {"outcome": "died", "events": [], "time": None}})
    assert used == {"Settings.question", "Question.outcome"}
    assert {"Question.events", "Visits.at=last", "Records.value:array"} <= schema.parts()
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("CREATE TABLE t (a, b); INSERT INTO t VALUES ('x', '{}')")
        assert columns(database) == {"t.a": True, "t.b": False}
