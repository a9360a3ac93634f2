"""The settings that a command is given, in a file and as options."""

from dataclasses import replace
from pathlib import Path

from riskcore.cli.options import Competing
from riskcore.editing import competing as edits
from riskcore.errors import InputError
from riskcore.formats.settings import settings_from_json
from riskcore.sources.files import load
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload


def settings_of(path: Path | None, reading: ReadOptions) -> Settings:
    """Reads saved settings, if any, and puts the typed reading options over theirs."""
    chosen = settings_from_json(load(path)) if path else Settings()
    return replace(chosen, reading=chosen.reading.overridden_by(reading))


def with_competing(settings: Settings, given: Competing, upload: Upload) -> Settings:
    values = tuple(given.competing or ())
    own = (*settings.question.events, *([] if given.competing_column else values))
    said = [*own, *{*(given.no_event or ())}, *{*(given.unknown or ())}]
    for part, typed in (("no_events", given.no_event), ("unknown", given.unknown)):
        if twice := [value for value in typed or () if said.count(value) > 1]:
            raise InputError(f"The value “{twice[0]}” is given two meanings. Keep one of them.")
        if typed:
            settings = replace(settings, question=settings.question.meaning(part, typed))
    column = given.competing_column
    if given.no_competing and (values or column):
        raise InputError("Give a competing event, or --no-competing, but not both.")
    if (given.competing_time or given.competing_origin) and not column:
        raise InputError("--competing-time and --competing-origin need --competing-column.")
    if given.no_competing:
        return edits.set_preventable(False).change(settings)
    if not column:
        return edits.set_competing(values).change(settings) if values else settings
    settings = edits.without_second_column(settings)
    # One row a patient is taken afterwards, from the first event in each row.
    recipe = replace(settings.recipe, preparation=replace(settings.preparation, visits=None))
    table = recipe.apply(settings.table(upload.data, upload.tables))
    second = edits.SecondColumn(column, values, given.competing_time, given.competing_origin)
    return edits.from_second_column(table, settings, second).change(settings)
