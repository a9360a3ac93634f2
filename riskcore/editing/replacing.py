"""Carrying settings over to another file: all that still applies, and a list of the rest."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskcore.editing.question import roles_in
from riskcore.editing.references import fitted_to
from riskcore.errors import InputError
from riskcore.inputs.guessing import with_guessed
from riskcore.inputs.table import Table
from riskcore.reading.cells import Cells
from riskcore.reading.files import read_cells
from riskcore.reading.options import LAYOUT, ReadOptions
from riskcore.reading.words import name_key
from riskcore.study.settings import Settings


@dataclass(frozen=True)
class Replacement:
    settings: Settings
    rows: int
    columns: int
    layout: Cells  # without its rows
    kept: list[str]  # the choices about the file's layout
    lost: list[str]
    new_predictors: list[str]
    problem: str  # why there would be no cohort

    @property
    def is_seamless(self) -> bool:
        return not (self.lost or self.new_predictors or self.problem)


def carry_over(
    settings: Settings, before: bytes | None, data: bytes, layout: ReadOptions
) -> Replacement:
    """Fits settings to a new file. `layout` is what the user has said about that file alone."""
    old = read_cells(before, settings.reading) if before else None
    known = {name_key(column.name) for column in old.columns} if old else set()
    reading, cells = _layout(settings.reading.overridden_by(layout), layout, data, known)
    lost = _in_words(settings.reading, (p for p in LAYOUT if getattr(reading, p) is None))
    reading, dropped = _columns(reading, old, cells)
    asked = replace(settings, reading=reading)
    table = asked.table(data)
    fitted, absent = fitted_to(table, asked)
    problem = ""
    try:
        if fitted.question.is_complete:
            fitted.cohort(table)
    except InputError as error:
        problem = str(error)
    new = [
        name
        for name, role in roles_in(table, fitted).items()
        if known and role == "predictor" and name_key(table.sources[name].name) not in known
    ]
    if before:
        present = {name_key(column.name) for column in cells.columns}
        was = settings.table(before)
        lost += [
            f"the predictor “{name}”"
            for name, role in roles_in(was, settings).items()
            if role == "predictor" and name_key(was.sources[name].name) not in present
        ]
    kept = _in_words(reading, LAYOUT)
    return Replacement(
        fitted,
        len(cells),
        len(cells.columns),
        replace(cells, columns=[]),
        kept,
        [*lost, *absent, *dropped],
        new,
        problem,
    )


def _in_words(reading: ReadOptions, parts: Iterable[str]) -> list[str]:
    return [
        f"the {part.replace('_', ' ')}{' mark' * (part == 'decimal')} “{value}”"
        for part in parts
        if (value := getattr(reading, part)) is not None
    ]


def _layout(
    reading: ReadOptions, said: ReadOptions, data: bytes, known: set[str]
) -> tuple[ReadOptions, Cells]:
    """Keeps every choice, unless the file reads, or shows more of the old columns, only without it."""

    def attempt(options: ReadOptions) -> tuple[int, Cells | None]:
        with suppress(InputError):
            cells = read_cells(data, options)
            if options.sheet is None or cells.sheets:
                return len(known & {name_key(column.name) for column in cells.columns}), cells
        return -1, None

    chosen = [p for p in LAYOUT if getattr(reading, p) is not None and getattr(said, p) is None]
    score, cells = attempt(reading)
    if score < len(known) and chosen:
        none: dict[str, Any] = dict.fromkeys(chosen)
        bare = replace(reading, **none)
        if (found := attempt(bare))[0] > score:
            score, cells = found
            for part in chosen:
                more = replace(bare, **{part: getattr(reading, part)})
                if (found := attempt(more))[0] >= score:
                    bare, (score, cells) = more, found
            reading = bare
    return reading, cells or read_cells(data, reading)


def _columns(reading: ReadOptions, old: Cells | None, new: Cells) -> tuple[ReadOptions, list[str]]:
    """Drops a kind that no longer fits, and a correction that would now reach other cells."""
    lost = []
    table = Table.of(new, reading.rename, reading.columns)
    before = Table.of(old, reading.rename, reading.columns) if old else table
    for name, options in reading.columns.items():
        if name not in table.sources:
            continue
        if options.corrections and name in before.sources:
            then, now = (_counts(each, name) for each in (before, table))
            kept = {k: v for k, v in options.corrections.items() if then[k] == now[k]}
            lost += [
                f"the correction of “{cell}” in “{name}” (was in {then[cell]} of its cells, now in {now[cell]})"
                for cell in options.corrections
                if cell not in kept
            ]
            reading = reading.with_column(name, corrections=kept)
        if options.kind in ("number", "flag"):
            try:
                with_guessed(table, replace(reading, decimal=reading.decimal or "."), [name])
            except InputError:
                lost.append(f"reading “{name}” as numbers")
                reading = reading.with_column(name, kind=None)
    return reading, lost


def _counts(table: Table, name: str) -> Counter[str]:
    texts, index = table.sources[name].distinct()
    counts: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(index).tolist(), strict=True):
        counts[text] += count
    return counts
