"""Settings, mappings and manuscripts as JSON."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter, ValidationError

from riskcore.errors import InputError, refusing
from riskcore.formats.v2 import upgrade
from riskcore.formats.v3 import settings as stored
from riskcore.formats.versions import SETTINGS_FORMAT, upgrades_from
from riskcore.inputs.schema import FileMapping
from riskcore.models.registry import MODELS
from riskcore.study.manuscript import Manuscript
from riskcore.study.settings import Settings

_STORED = TypeAdapter(stored.Settings)
_SETTINGS = TypeAdapter(Settings)
_STORED_MANUSCRIPT = TypeAdapter(stored.Manuscript)
_MANUSCRIPT = TypeAdapter(Manuscript)
_STORED_MAPPING = TypeAdapter(stored.FileMapping)


def settings_to_record(settings: Settings) -> stored.Settings:
    return _STORED.validate_python({"format": SETTINGS_FORMAT} | _SETTINGS.dump_python(settings))


def settings_from_record(record: Mapping[str, Any]) -> Settings:
    options = {
        key: TypeAdapter(MODELS[key].options).validate_python(chosen) if key in MODELS else chosen
        for key, chosen in record.get("options", {}).items()
    }
    return _SETTINGS.validate_python({**record, "options": options})


def settings_to_json(settings: Settings) -> str:
    return _STORED.dump_json(settings_to_record(settings), indent=1).decode()


def upgraded_settings(record: dict[str, Any], what: str) -> dict[str, Any]:
    """Settings have a number of their own, also inside another file. With none, they are of format 1."""
    found = record.get("format", 1)
    for step in upgrades_from(found, SETTINGS_FORMAT, {1: upgrade.settings}, what):
        record = step(record)
    return record | {"format": SETTINGS_FORMAT}


def settings_from_json(text: str | bytes) -> Settings:
    """Reads settings of any format."""
    advice = "Start from a settings file that riskcore saved."
    with refusing(f"The settings cannot be used: they are not a JSON object. {advice}"):
        record = upgraded_settings(json.loads(text), "The settings file")
    try:
        return settings_from_record(_STORED.validate_python(record))
    except ValidationError as error:
        raise InputError(f"The settings cannot be used, {_fault(error)}. {advice}") from None


def _fault(error: ValidationError) -> str:
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"])) or "the file"
    if first["type"] == "extra_forbidden":
        return f"at {where}: there is no such field. It is misspelt, or from a newer version of riskcore"
    return f"at {where}: {first['msg'].removeprefix('Value error, ').rstrip('.')}"


def manuscript_to_json(manuscript: Manuscript) -> str:
    record = _STORED_MANUSCRIPT.validate_python(_MANUSCRIPT.dump_python(manuscript))
    return _STORED_MANUSCRIPT.dump_json(record, indent=1).decode()


def manuscript_from_json(text: str | bytes) -> Manuscript:
    advice = 'Write it as {"texts": {"title": "…", "funding": "…"}}.'
    with refusing(f"The manuscript cannot be used: it is not JSON. {advice}"):
        record = json.loads(text)
    try:
        return _MANUSCRIPT.validate_python(_STORED_MANUSCRIPT.validate_python(record))
    except ValidationError as error:
        raise InputError(f"The manuscript cannot be used, {_fault(error)}. {advice}") from None


def mapping_to_json(mapping: FileMapping) -> str:
    """Leaves out the unit of time, which belongs to one file and cannot be seen in the next."""
    return _STORED_MAPPING.dump_json(
        {"columns": mapping.columns, "levels": mapping.levels}
    ).decode()


def mapping_from_json(text: str) -> FileMapping:
    return FileMapping(**_STORED_MAPPING.validate_json(text))
