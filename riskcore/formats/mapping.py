"""A project's mapping of new files' columns and levels, as JSON."""

import json

from riskcore.formats.records import from_record, to_json
from riskcore.inputs.schema import FileMapping


def mapping_to_json(mapping: FileMapping) -> str:
    """Writes a project's mapping of columns and levels."""
    return to_json(FileMapping, mapping).decode()


def mapping_from_json(text: str) -> FileMapping:
    """Reads a project's mapping of columns and levels."""
    return from_record(FileMapping, json.loads(text))
