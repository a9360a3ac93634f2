"""The options of `train` that say what can prevent the event."""

from dataclasses import replace

from riskcore.cli.options import Competing
from riskcore.editing import competing as edits
from riskcore.errors import InputError
from riskcore.study.settings import Settings
from riskcore.study.training import Upload


def with_competing(settings: Settings, given: Competing, upload: Upload) -> Settings:
    values = tuple(given.competing or ())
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
