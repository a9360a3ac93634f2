"""What was last read from the workspace, in memory only. A stored file never changes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from riskcore.cohort.cohort import Cohort
from riskcore.cohort.question import Question
from riskcore.editing.table_guesses import Guess, guess_use
from riskcore.formats.modelfile import tried_out, untried_study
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
from riskcore.study.training.train import held_out_patients, referred_for_inputs

Function = TypeVar("Function", bound=Callable[..., Any])

_CACHES: list[Any] = []


def _cached(size: int) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        _CACHES.append(cached := lru_cache(size)(function))
        return cast(Function, cached)

    return decorate


def forget() -> None:
    """Drops all that was read, so that nothing of a deleted project stays in memory."""
    for cached in _CACHES:
        cached.cache_clear()


@dataclass(frozen=True)
class StoredFile:
    """A project's file of patients, and what any settings make of it."""

    path: Path

    def table(self, settings: Settings) -> Table:
        """The table as it is read, with its further tables joined."""
        return _table(self.path, _of_table(self.path, settings))

    def prepared(self, settings: Settings) -> Table:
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
        settings = Settings(settings.reading, preparation, question)
        return _prepared(self.path, settings_to_json(settings))

    def table_names(self, settings: Settings) -> dict[str, str]:
        """Each further table, with its file's name. A sheet of the main workbook has none."""
        return _table_names(self.path, self.table(settings).cells.options.sheet)

    def further_table(self, settings: Settings, name: str) -> tuple[Cells, Guess]:
        """The start of a further table, and a guess at how to use it."""
        return _further_table(self.path, _of_table(self.path, settings), name)

    def typos(self, settings: Settings) -> list[Typo]:
        """The values that look like typing errors."""
        return _typos(self.path, _of_table(self.path, settings))

    def outlines(self, settings: Settings) -> Outlines:
        """The summaries of the columns, each of which is worked out once."""
        return _outlines(self.path, _of_table(self.path, settings))

    def cohort(self, settings: Settings) -> Cohort:
        """The cohort as it was asked for, with no doubt settled."""
        asked = Settings(settings.reading, settings.preparation, settings.question)
        return _cohort(self.path, settings_to_json(asked))

    def review(self, settings: Settings) -> Review:
        """Every doubt about the table and the settings."""
        return _reviewed(self.path, _of_review(settings))

    def description(self, settings: Settings) -> Description:
        """The description of the cohort, as far as its doubts are settled."""
        return _description(self.path, _of_review(settings))

    def previewer(self, settings: Settings) -> Previewer:
        """What previews modules on that cohort."""
        return _previewer(self.path, _of_review(settings))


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


@_cached(4)
def _table(path: Path, settings: str) -> Table:
    parsed = settings_from_json(settings)
    if not parsed.preparation.further:
        return parsed.table(fetch(path))
    # Summarising is slow, so a choice about another column must not repeat it.
    needed = {name_key(name) for step in parsed.preparation.further for name in step.needs[1:]}
    chosen = parsed.reading.columns.items()
    columns = {name: each for name, each in chosen if each.corrections or name_key(name) in needed}
    bare = replace(parsed, reading=replace(parsed.reading, columns=columns))
    return guess_table(_cells(path, settings_to_json(bare)), parsed.reading)


@_cached(16)
def _table_names(path: Path, sheet: str | None) -> dict[str, str]:
    data, tables = unbundled(fetch(path))
    return {name: file.file_name for name, file in with_sheets(data, sheet, tables).items()}


@_cached(4)
def _further_table(path: Path, settings: str, name: str) -> tuple[Cells, Guess]:
    main = _table(path, settings)
    data, tables = unbundled(fetch(path))
    options = settings_from_json(settings).preparation.tables.get(name, ReadOptions())
    file = with_sheets(data, main.cells.options.sheet, tables)[name]
    start = FurtherTable(name, file, options).start()
    return start, guess_use(start, main)


@_cached(2)
def _cells(path: Path, settings: str) -> Cells:
    return settings_from_json(settings).cells(fetch(path))


@_cached(4)
def _prepared(path: Path, settings: str) -> Table:
    parsed = settings_from_json(settings)
    return parsed.recipe.apply(StoredFile(path).table(parsed))


@_cached(4)
def _typos(path: Path, settings: str) -> list[Typo]:
    read = _table(path, settings)
    return find_typos(read, settings_from_json(settings).reading, read.inputs)


@_cached(4)
def _outlines(path: Path, settings: str) -> Outlines:
    return Outlines()


@_cached(4)
def _cohort(path: Path, settings: str) -> Cohort:
    parsed = settings_from_json(settings)
    return parsed.cohort(StoredFile(path).table(parsed))


@_cached(4)
def _reviewed(path: Path, settings: str) -> Review:
    parsed = settings_from_json(settings)
    return review(StoredFile(path).table(parsed), parsed)


@_cached(16)
def _description(path: Path, settings: str) -> Description:
    return describe_cohort(_reviewed(path, settings))


@_cached(2)
def _previewer(path: Path, settings: str) -> Previewer:
    found = _reviewed(path, settings)
    return Previewer(found.drafted(), found.learns_missing)


@_cached(32)
def untried(path: Path) -> Study:
    """Reads a version's model file, for what was asked of it and not for its risks."""
    return untried_study(fetch(path))


@_cached(32)
def study(path: Path) -> Study:
    """Opens a version's model file."""
    return tried_out(untried(path))


@_cached(32)
def study_with(path: Path, manuscript: str) -> Study:
    stored, written = study(path), manuscript_from_json(manuscript)
    return stored if stored.manuscript == written else replace(stored, manuscript=written)


@_cached(4)
def patients(model: Path, data: Path, held_out: Path) -> tuple[Cohort, Risks]:
    return held_out_patients(study(model), fetch(data), held_out_from_bytes(fetch(held_out)))


@_cached(32)
def doubtful_share(model: Path, data: Path, held_out: Path) -> float | None:
    return referred_for_inputs(study(model), fetch(data), patients(model, data, held_out)[0])


@_cached(4)
def recalibration(model: Path, stored: Path) -> tuple[Cohort, Risks]:
    found = patients_from_bytes(fetch(stored))
    return found.cohort(study(model)), found.held_out
