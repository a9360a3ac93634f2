"""Finding which parts of a format's schemas and tables some stored samples leave unused."""

import json
import sqlite3
from contextlib import closing

from jsonschema import Draft202012Validator

_NOT_FINITE = ["NaN", "Infinity", "-Infinity"]


def _choices(schema):
    return schema.get("enum", [schema["const"]] if "const" in schema else [])


def _alternatives(schema):
    """What a value may be, but for null. A figure that is not estimable counts as its number."""
    return [
        each
        for each in schema.get("anyOf", ())
        if each.get("type") != "null" and each.get("enum") != _NOT_FINITE
    ]


def _kind(schema):
    return schema.get("$ref", "").rpartition("/")[2] or schema.get("type", "choice")


def _named(schema, alternative, at):
    return [f"{at}:{_kind(alternative)}"] * (len(_alternatives(schema)) > 1)


class Schema:
    """A part is a record's field, a choice or an alternative. It is used once it holds something."""

    def __init__(self, path):
        self._root = json.loads(path.read_bytes())
        self._name = path.name.partition(".")[0].title()
        self._validator = Draft202012Validator(self._root)

    def parts(self):
        records = {self._name: self._root} | self._root["$defs"]
        return {part for name, record in records.items() for part in self._parts(record, name)}

    def _parts(self, schema, at):
        yield from (f"{at}={choice}" for choice in _choices(schema))
        for each in _alternatives(schema):
            yield from _named(schema, each, at)
            yield from self._parts(each, at)
        for name, each in schema.get("properties", {}).items():
            yield f"{at}.{name}"
            yield from self._parts(each, f"{at}.{name}")
        for index, each in enumerate(schema.get("prefixItems", ())):
            yield f"{at}[{index}]"
            yield from self._parts(each, f"{at}[{index}]")
        for each in (schema.get("items"), schema.get("additionalProperties")):
            if isinstance(each, dict):
                yield from self._parts(each, at)

    def used_by(self, document):
        self._validator.validate(document)
        return set(self._used(self._root, document, self._name))

    def _used(self, schema, value, at):
        if "$ref" in schema:
            at = _kind(schema)
            schema = self._root["$defs"][at]
        if value in _choices(schema):
            yield f"{at}={value}"
        for each in _alternatives(schema):
            if self._validator.evolve(schema=each).is_valid(value):
                yield from _named(schema, each, at)
                yield from self._used(each, value, at)
        if "anyOf" in schema or not isinstance(value, dict | list):
            return
        is_record = isinstance(value, dict)
        named = schema.get("properties", dict(enumerate(schema.get("prefixItems", ()))))
        others = schema.get("additionalProperties" if is_record else "items")
        for key, inner in value.items() if is_record else enumerate(value):
            if key in named:
                part = f"{at}.{key}" if is_record else f"{at}[{key}]"
                yield from [part] * (bool(inner) and inner != "NaN")
                yield from self._used(named[key], inner, part)
            elif isinstance(others, dict):
                yield from self._used(others, inner, at)


def columns(database):
    """Maps each column of each table to whether any row has something in it."""
    tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    return {
        f"{table}.{name}": any(
            value not in (None, 0, "", "{}", "[]")
            for (value,) in database.execute(f'SELECT "{name}" FROM {table}').fetchall()
        )
        for (table,) in database.execute(tables).fetchall()
        for _, name, *_ in database.execute(f"PRAGMA table_info({table})").fetchall()
    }


def columns_of_layout(script):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        return set(columns(database))
