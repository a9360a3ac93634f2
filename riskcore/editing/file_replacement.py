"""Carrying settings over to another file: all that still applies, and a list of the rest."""

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from riskcore.editing.levels import has_levels
from riskcore.editing.preparation import with_steps
from riskcore.editing.question import roles_in
from riskcore.editing.references import fitted_to, with_conditions
from riskcore.errors import InputError
from riskcore.inputs.conditions import Condition
from riskcore.inputs.guessing import with_guessed
from riskcore.inputs.levels import same_word
from riskcore.inputs.table import Table
from riskcore.inputs.values import as_levels
from riskcore.preparation.table_steps import Join
from riskcore.sources.bundles import unbundled
from riskcore.sources.cells import Cells
from riskcore.sources.further_tables import read_main
from riskcore.sources.normalisation import name_key
from riskcore.sources.options import LAYOUT, ReadOptions
from riskcore.study.settings import Settings
from riskcore.text import quoted

_MEANINGS = {
    "events": "the event",
    "competing": "the competing event",
    "no_events": "no event",
    "unknown": "an unknown outcome",
}
_RARE = 0.05  # levels with less than this share of the rows come and go between extracts


@dataclass(frozen=True)
class Replacement:
    """The settings that fit a new file, and what differs from the old one."""

    settings: Settings
    rows: int
    columns: int
    layout: Cells  # without its rows
    kept: list[str]  # the choices about the file's layout
    lost: list[str]
    new_predictors: list[str]
    new_values: list[str]  # in words, for columns whose values a setting names
    problem: str  # why there would be no cohort

    @property
    def is_seamless(self) -> bool:
        """Whether there is nothing to tell the user first."""
        return not (self.lost or self.new_predictors or self.new_values or self.problem)


def carry_over(
    settings: Settings, before: bytes | None, data: bytes, layout: ReadOptions
) -> Replacement:
    """Fits settings to a new file. `layout` is what the user has said about that file alone."""
    old = settings.own_cells(before)[0] if before else None
    known = {name_key(column.name) for column in old.columns} if old else set()
    further = [step.table for step in settings.preparation.further]
    read = partial(read_main, unbundled(data)[0], further=further)
    reading, cells = _layout(settings.reading.overridden_by(layout), layout, read, known)
    lost = _in_words(settings.reading, (p for p in LAYOUT if getattr(reading, p) is None))
    reading, dropped = _columns(reading, old, cells)
    asked, unjoined = _with_fitting_tables(replace(settings, reading=reading), data)
    lost += unjoined
    table = asked.table(data)
    fitted, absent = fitted_to(table, asked)
    new_predictors: list[str] = []
    new_values: list[str] = []
    if before:
        was = settings.table(before)
        for name in _predictors_only_in(was, settings, table):
            if not (unjoined and was.sources[name].computed):
                lost.append(f"the predictor “{name}”")
        fitted, new_values, unfit = _values(was, table, fitted)
        dropped += unfit
        table = fitted.table(data) if unfit else table
        new_predictors = _predictors_only_in(table, fitted, was)
    problem = ""
    try:
        if fitted.question.is_complete:
            fitted.cohort(table)
        else:
            fitted.recipe.apply(table)
    except InputError as error:
        problem = error.without_flags
    kept = _in_words(reading, LAYOUT)
    rows, columns, bare = len(cells), len(cells.columns), replace(cells, columns=[])
    lost += absent + dropped
    return Replacement(fitted, rows, columns, bare, kept, lost, new_predictors, new_values, problem)


def _with_fitting_tables(settings: Settings, data: bytes) -> tuple[Settings, list[str]]:
    """Drops, with the reason, each use of a further table that does not fit this file."""
    lost = []
    fitting: list[Join] = []
    for step in settings.preparation.further:
        try:
            with_steps(settings, [*fitting, step]).cells(data)
            fitting.append(step)
        except InputError as error:
            lost.append(f"the columns from “{step.table}” ({error.args[0].rstrip('.')})")
    return with_steps(settings, fitting), lost


def _predictors_only_in(table: Table, settings: Settings, other: Table) -> list[str]:
    there = set(map(name_key, other.inputs))
    roles = roles_in(table, settings)
    return [name for name in roles if roles[name] == "predictor" and name_key(name) not in there]


def _values(was: Table, table: Table, settings: Settings) -> tuple[Settings, list[str], list[str]]:
    """Lists the new values where settings name values, and drops those settings if the codes changed.

    Going from 0 and 1 to 1 and 2 leaves a 1 in the file, which now means the opposite.
    """
    earlier = {name_key(name): name for name in was.inputs}
    in_formulas = {name for step in settings.preparation.derive for name in step.needs}
    in_formulas |= settings.named_by_models
    news, lost = [], []
    for name in table.inputs:
        rest, named = _without_values_of(settings, name)
        matters = bool(named) or name in in_formulas
        if name_key(name) not in earlier or not (matters or rest.set_aside != settings.set_aside):
            continue
        then, now = _shares(was, earlier[name_key(name)]), _shares(table, name)
        new, gone = _not_among(now, then), _not_among(then, now)
        if not (then and new):
            continue
        lacking = f", and no {quoted(gone[:8])}" if gone else ""
        news += [f"“{name}” now has {quoted(new[:8])}{lacking}"] if matters else []
        moved = max(sum(then[level] for level in gone), sum(now[level] for level in new))
        if gone and moved > _RARE:
            settings = rest
            lost += named
    return settings, news, lost


def _not_among(levels: Iterable[str], others: Iterable[str]) -> list[str]:
    words = set(map(same_word, others))
    return [level for level in levels if same_word(level) not in words]


def _shares(table: Table, name: str) -> dict[str, float]:
    """Gives each level's share of the rows, and nothing for measurements, dates or free text."""
    if not has_levels(table, name):
        return {}
    rows, levels = as_levels(table.frame[name])
    counts = np.bincount(rows[rows >= 0], minlength=len(levels))
    return dict(zip(levels, (counts / len(rows)).tolist(), strict=True))


def _without_values_of(settings: Settings, name: str) -> tuple[Settings, list[str]]:
    """Drops and lists the settings that name a value of this column."""
    lost = []

    def drop(condition: Condition, words: str) -> Condition | None:
        if condition.column != name or condition.value is None:
            return condition
        lost.append(words)
        return None

    settings = with_conditions(settings, drop)
    question = settings.question
    for part, what in _MEANINGS.items() if question.outcome == name else ():
        if values := getattr(question, part):
            lost.append(f"{quoted(values)} as {what}")
            settings = replace(settings, question=settings.question.meaning(part, ()))
    others = tuple(each for each in settings.set_aside if each.outcome != name)
    settings = replace(settings, set_aside=others)
    if settings.reading.column(name).merge:
        lost.append(f"the labels of values in “{name}”")
        settings = replace(settings, reading=settings.reading.with_column(name, merge={}))
    return settings, lost


def _in_words(reading: ReadOptions, parts: Iterable[str]) -> list[str]:
    return [
        f"the {part.replace('_', ' ')}{' mark' if part == 'decimal' else ''} “{value}”"
        for part in parts
        if (value := getattr(reading, part)) is not None
    ]


def _layout(
    reading: ReadOptions, said: ReadOptions, read: Callable[[ReadOptions], Cells], known: set[str]
) -> tuple[ReadOptions, Cells]:
    """Keeps every choice, unless the file reads, or shows more of the old columns, only without it."""

    def attempt(options: ReadOptions) -> tuple[int, Cells | None]:
        with suppress(InputError):
            cells = read(options)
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
    return reading, cells or read(reading)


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
