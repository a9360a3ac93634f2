"""Settings and manuscripts as JSON."""

import json
from typing import Any

from pydantic import ValidationError

from riskcore.errors import InputError, refusing
from riskcore.formats.records import fault_in, from_record, to_json
from riskcore.formats.v2 import upgrade
from riskcore.formats.versions import SETTINGS_FORMAT, upgrades_from
from riskcore.study.manuscript import Manuscript
from riskcore.study.settings import Settings, check_models


def settings_to_json(settings: Settings) -> str:
    """Writes the settings file."""
    return to_json(Settings, settings, indent=1).decode()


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
    if isinstance(options := record.get("options"), dict):
        check_models(options)
    try:
        return from_record(Settings, record)
    except ValidationError as error:
        raise InputError(f"The settings cannot be used, {fault_in(error)}. {advice}") from None


def manuscript_to_json(manuscript: Manuscript) -> str:
    """Writes the author's text and choices."""
    return to_json(Manuscript, manuscript, indent=1).decode()


def manuscript_from_json(text: str | bytes) -> Manuscript:
    """Reads the author's text and choices."""
    advice = 'Write it as {"texts": {"title": "…", "funding": "…"}}.'
    with refusing(f"The manuscript cannot be used: it is not JSON. {advice}"):
        record = json.loads(text)
    try:
        return from_record(Manuscript, record)
    except ValidationError as error:
        raise InputError(f"The manuscript cannot be used, {fault_in(error)}. {advice}") from None
