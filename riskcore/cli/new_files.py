"""A command's new file, with the model and the mapping that it is read for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from riskcore.cli.further_tables import tables_of
from riskcore.cli.options import TypedMapping, splits_at
from riskcore.cli.terminal import remark
from riskcore.errors import InputError
from riskcore.inputs.idle_settings import codes_in, refuse_lists, unmatched
from riskcore.inputs.levels import Levels
from riskcore.inputs.schema import NO_MAPPING, Input, InputSchema, tests_in
from riskcore.inputs.table import expected_columns, matched_columns
from riskcore.monitoring.pause_lookup import Place
from riskcore.preparation.table_steps import Records
from riskcore.scoring.new_file import read_new
from riskcore.scoring.scorer import Scorer
from riskcore.sources.cells import Cells, Column
from riskcore.sources.files import load, read_in_parts
from riskcore.sources.normalisation import name_key
from riskcore.sources.numbers import parse_number
from riskcore.sources.options import ReadOptions
from riskcore.text import quoted
from riskcore.workspace.project_folder import ProjectFolder


class NewFileReader:
    """Adds the mapping that was typed to the one that the project remembers, and reads files by it."""

    def __init__(
        self,
        scorer: Scorer,
        reading: ReadOptions,
        typed: TypedMapping,
        place: Place,
        time_unit: str = "",
        tables: list[str] | None = None,
    ) -> None:
        self.scorer = scorer
        self._tables = tables_of(tables, scorer.recipe.preparation)
        self.project = project = place if isinstance(place, ProjectFolder) else None
        self._schema = scorer.schema
        self._reading = reading
        self._columns = [_column(scorer.schema, text) for text in typed.map or ()]
        tests = {text: _test(scorer, text) for text in typed.map_level or ()}
        self._levels = [_level(scorer.schema, text) for text, test in tests.items() if not test]
        self._idle_markers = list(reading.missing)
        self._idle_levels = [(name, old) for name, old, _ in self._levels]
        self._lists: dict[str, list[Column]] = {}  # for a marker, columns that hold a part of it
        remembered = project.mapping() if project and not typed.forget_mapping else NO_MAPPING
        self.mapping = replace(remembered, time_unit=time_unit)
        for _, new in self._columns:
            self.mapping = self.mapping.with_column(None, new)
        self.mapping = replace(self.mapping, columns=self.mapping.columns | dict(self._columns))
        for table, old, new in filter(None, tests.values()):
            self.mapping = self.mapping.with_level(tests_in(table), old, new)
        self._expected = expected_columns(scorer.schema, self.mapping)

    def whole(self, path: Path, joined: bool = True) -> Cells:
        tables = self._tables if joined else None
        cells = read_new(self.scorer, load(path), tables, self._reading, self.mapping)
        return self._with_levels(cells)

    def in_parts(self, path: Path) -> Iterator[tuple[Cells, float]]:
        """Reads a file whole only if a patient's rows must be brought together."""
        preparation = self.scorer.recipe.preparation
        parts: Iterable[tuple[Cells, float]]
        if preparation.visits or preparation.further:
            parts = [(self.whole(path), 1.0)]
        else:
            parts = read_in_parts(path, self._reading, self._expected)
        for cells, done in parts:
            self._check_columns(cells)
            self._look_for_typed(cells)
            yield self._with_levels(cells), done
        self._say_idle()

    def _with_levels(self, cells: Cells) -> Cells:
        """Ties the levels that were typed to the columns of this file."""
        sources = matched_columns(self._schema, cells, self.mapping).sources
        for name, old, new in self._levels:
            if name in sources:
                self.mapping = self.mapping.with_level(sources[name], old, new)
        return cells

    def check_named(self, *files: Cells) -> None:
        """Checks what was typed against all the files that the command reads."""
        self._check_columns(*files)
        for cells in files:
            self._look_for_typed(cells)
        if files:
            self._say_idle()

    def _look_for_typed(self, cells: Cells) -> None:
        """Keeps the markers and mapped values that no cell of the model's columns has held so far."""
        if not (self._idle_markers or self._idle_levels):
            return
        sources = matched_columns(self._schema, cells, self.mapping).sources
        read = [each for name, each in sources.items() if name in self._schema.inputs]
        self._idle_markers = unmatched(self._idle_markers, read)
        self._lists |= {each: read for each in self._idle_markers if codes_in(each, read)}
        self._idle_levels = [
            (name, old)
            for name, old in self._idle_levels
            if name not in sources or unmatched([old], [sources[name]])
        ]

    def _say_idle(self) -> None:
        for marker in self._idle_markers:
            refuse_lists([marker], self._lists.get(marker, ()))
            remark(
                f"Note: No cell that the model reads holds “{marker}”, so --missing changes nothing by it."
            )
        for name, old in self._idle_levels:
            remark(
                f"Note: No cell of “{name}” holds “{old}”, so --map-level changes nothing by it."
            )
        self._idle_markers, self._idle_levels = [], []

    def _check_columns(self, *files: Cells) -> None:
        """Refuses a mapping of a column that none of the files has, which can only be a slip."""
        present = {name_key(column.name) for cells in files for column in cells.columns}
        if files and (absent := [old for old, _ in self._columns if name_key(old) not in present]):
            raise InputError(
                f"There is no column {quoted(absent)} to map. In --map, the file's name comes first."
            )

    def remember(self) -> None:
        """Stores the mapping in the project. Call it once the command has worked, so that a slip is not kept."""
        if self.project and replace(self.mapping, time_unit="") != self.project.mapping():
            self.project.remember(self.mapping)


def _input(schema: InputSchema, name: str) -> Input | None:
    alike = [each for each in schema.inputs.values() if name_key(each.name) == name_key(name)]
    return schema.inputs.get(name) or next(iter(alike), None)


def _column(schema: InputSchema, text: str) -> tuple[str, str]:
    for old, new in splits_at(text, "="):
        if input := _input(schema, new):
            return old, input.name
    raise InputError(
        f"--map “{text}” must be the file's name, = and one of the model's: {quoted(list(schema.inputs)[:40])}."
    )


def _test(scorer: Scorer, text: str) -> tuple[str, str, str] | None:
    """Reads TABLE:OLD=NEW, which gives a test in a further table the model's name for it."""
    for name, change in splits_at(text, ":"):
        steps = zip(scorer.recipe.preparation.further, scorer.schema.joined, strict=True)
        records = ((step.table, made) for step, made in steps if isinstance(step, Records))
        own = [(table, made) for table, made in records if name_key(table) == name_key(name)]
        if own and not _input(scorer.schema, name):
            known = [item for _, made in own for item in made.items]
            for old, new in splits_at(change, "="):
                if found := Levels(known).find(new):
                    return own[0][0], old, found
            raise InputError(
                f"In --map-level “{text}”, the name after = must be one of {quoted(known[:40])}."
            )
    return None


def _level(schema: InputSchema, text: str) -> tuple[str, str, str]:
    for name, change in splits_at(text, ":"):
        if input := _input(schema, name):
            is_category = input.kind == "category"
            for old, new in splits_at(change, "="):
                found = Levels(input.levels).find(new) if is_category else parse_number(new) and new
                if found or not new:
                    return input.name, old, found or ""
            allowed = f"one of {quoted(input.levels[:40])}" if is_category else "a number"
            raise InputError(
                f"In --map-level “{text}”, the value after = must be {allowed}, or nothing."
            )
    raise InputError(
        f"--map-level “{text}” must be like Sex:F=Female, and start with one of the model's "
        f"columns: {quoted(list(schema.inputs)[:40])}."
    )
