"""What was last read from the workspace, in memory only. A stored file never changes."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from riskcore.cohort.cohort import Cohort
from riskcore.cohort.question import Question
from riskcore.editing.table_guesses import Guess, guess_use
from riskcore.formats.modelfile import study_from_bytes
from riskcore.formats.patients import held_out_from_bytes, patients_from_bytes
from riskcore.formats.settings import manuscript_from_json, settings_from_json, settings_to_json
from riskcore.formats.writing import fetch
from riskcore.inputs.guessing import guess_table
from riskcore.inputs.outlines import Outlines
from riskcore.inputs.table import Table
from riskcore.inputs.typos import Typo, find_typos
from riskcore.models.protocol import NamesColumns, Risks
from riskcore.sources.bundles import unbundled
from riskcore.sources.cells import Cells
from riskcore.sources.further_tables import FurtherTable, with_sheets
from riskcore.sources.normalisation import name_key
from riskcore.sources.options import ReadOptions
from riskcore.study.doubts.review import Review, review
from riskcore.study.evidence.description import Description, describe_cohort
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.study.training.module_preview import Previewer
from riskcore.study.training.train import held_out_patients


def table(path: Path, settings: Settings) -> Table:
    return _table(path, _of_table(path, settings))


def prepared(path: Path, settings: Settings) -> Table:
    """The table with its worked-out columns and one row a patient, whatever the conditions on rows."""
    recipe = settings.recipe
    question = Question(
        recipe.outcome,
        recipe.events,
        "",
        recipe.time,
        recipe.time_unit,
        patient=recipe.patient,
        competing=recipe.competing,
    )
    preparation = replace(settings.preparation, keep=())
    return _prepared(path, settings_to_json(Settings(settings.reading, preparation, question)))


def table_names(path: Path, settings: Settings) -> dict[str, str]:
    """Each further table, with its file's name. A sheet of the main workbook has none."""
    return _table_names(path, table(path, settings).cells.options.sheet)


def further_table(path: Path, settings: Settings, name: str) -> tuple[Cells, Guess]:
    return _further_table(path, _of_table(path, settings), name)


def typos(path: Path, settings: Settings) -> list[Typo]:
    return _typos(path, _of_table(path, settings))


def outlines(path: Path, settings: Settings) -> Outlines:
    return _outlines(path, _of_table(path, settings))


def cohort(path: Path, settings: Settings) -> Cohort:
    """The cohort as it was asked for, with no doubt settled."""
    return _cohort(
        path, settings_to_json(Settings(settings.reading, settings.preparation, settings.question))
    )


def reviewed(path: Path, settings: Settings) -> Review:
    return _reviewed(path, _of_review(settings))


def description(path: Path, settings: Settings) -> Description:
    return _description(path, _of_review(settings))


def previewer(path: Path, settings: Settings) -> Previewer:
    return _previewer(path, _of_review(settings))


def _of_table(path: Path, settings: Settings) -> str:
    """Choosing a column's role reads the file again only if that column has a code in doubt."""
    further = replace(settings.preparation, follow_up=None, keep=(), derive=(), visits=None)
    roleless = Settings(settings.reading, further, Question(patient=settings.question.patient))
    plain = settings_to_json(Settings(roleless.column_choices, further))
    doubted = {name_key(str(each.column)) for each in _table(path, plain).suggestions}
    if doubted.isdisjoint(map(name_key, settings.taken_as_written)):
        return plain
    return settings_to_json(Settings(settings.column_choices, further))


def _of_review(settings: Settings) -> str:
    """Leaves out what a review does not look at, such as the modules."""
    named = {key: each for key, each in settings.options.items() if isinstance(each, NamesColumns)}
    return settings_to_json(
        Settings(
            settings.reading,
            settings.preparation,
            settings.question,
            named,
            learn_missing=settings.learn_missing,
            missingness_confirmed=settings.missingness_confirmed,
            answers=settings.answers,
        )
    )


@lru_cache(4)
def _table(path: Path, settings: str) -> Table:
    parsed = settings_from_json(settings)
    if not parsed.preparation.further:
        return parsed.table(fetch(path))
    # Summarising is slow, so a choice about another column must not repeat it.
    needed = {name_key(name) for step in parsed.preparation.further for name in step.needs[1:]}
    columns = {
        name: each
        for name, each in parsed.reading.columns.items()
        if each.corrections or name_key(name) in needed
    }
    bare = replace(parsed, reading=replace(parsed.reading, columns=columns))
    return guess_table(_cells(path, settings_to_json(bare)), parsed.reading)


@lru_cache(16)
def _table_names(path: Path, sheet: str | None) -> dict[str, str]:
    data, tables = unbundled(fetch(path))
    return {name: file.file_name for name, file in with_sheets(data, sheet, tables).items()}


@lru_cache(4)
def _further_table(path: Path, settings: str, name: str) -> tuple[Cells, Guess]:
    main = _table(path, settings)
    data, tables = unbundled(fetch(path))
    options = settings_from_json(settings).preparation.tables.get(name, ReadOptions())
    start = FurtherTable(
        name, with_sheets(data, main.cells.options.sheet, tables)[name], options
    ).start()
    return start, guess_use(start, main)


@lru_cache(2)
def _cells(path: Path, settings: str) -> Cells:
    return settings_from_json(settings).cells(fetch(path))


@lru_cache(4)
def _prepared(path: Path, settings: str) -> Table:
    parsed = settings_from_json(settings)
    return parsed.recipe.apply(table(path, parsed))


@lru_cache(4)
def _typos(path: Path, settings: str) -> list[Typo]:
    read = _table(path, settings)
    return find_typos(read, settings_from_json(settings).reading, read.inputs)


@lru_cache(4)
def _outlines(path: Path, settings: str) -> Outlines:
    return Outlines()


@lru_cache(4)
def _cohort(path: Path, settings: str) -> Cohort:
    parsed = settings_from_json(settings)
    return parsed.cohort(table(path, parsed))


@lru_cache(4)
def _reviewed(path: Path, settings: str) -> Review:
    parsed = settings_from_json(settings)
    return review(table(path, parsed), parsed)


@lru_cache(16)
def _description(path: Path, settings: str) -> Description:
    return describe_cohort(_reviewed(path, settings))


@lru_cache(2)
def _previewer(path: Path, settings: str) -> Previewer:
    found = _reviewed(path, settings)
    return Previewer(found.drafted(), found.learns_missing)


@lru_cache(32)
def study(path: Path) -> Study:
    return study_from_bytes(fetch(path))


@lru_cache(32)
def study_with(path: Path, manuscript: str) -> Study:
    stored, written = study(path), manuscript_from_json(manuscript)
    return stored if stored.manuscript == written else replace(stored, manuscript=written)


@lru_cache(4)
def patients(model: Path, data: Path, held_out: Path) -> tuple[Cohort, Risks]:
    return held_out_patients(study(model), fetch(data), held_out_from_bytes(fetch(held_out)))


@lru_cache(4)
def recalibration(model: Path, stored: Path) -> tuple[Cohort, Risks]:
    found = patients_from_bytes(fetch(stored))
    return found.cohort(study(model)), found.held_out


def forget() -> None:
    for cached in (
        _table,
        _cells,
        _table_names,
        _further_table,
        _prepared,
        _typos,
        _outlines,
        _cohort,
        _reviewed,
        _description,
        _previewer,
        study,
        study_with,
        patients,
        recalibration,
    ):
        cached.cache_clear()
