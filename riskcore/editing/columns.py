"""Edits to how a column is named and read, and corrections to its cells."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from riskcore.cohort.excluded_columns import unusable_columns
from riskcore.cohort.question import Question
from riskcore.editing import typed
from riskcore.editing.edit import Edit, with_question
from riskcore.editing.levels import code_of, codes_of, read_afresh
from riskcore.editing.references import with_names
from riskcore.errors import InputError
from riskcore.inputs.conditions import iso_date
from riskcore.inputs.corrections import MISSING
from riskcore.inputs.idle_settings import refuse_lists
from riskcore.inputs.levels import without_codes
from riskcore.inputs.table import Table
from riskcore.sources import typed_lists
from riskcore.sources.normalisation import name_key, tidy
from riskcore.study.settings import Settings
from riskcore.text import number_text, quoted


def of_reading(label: str, **values: Any) -> Edit:
    """An edit that sets fields of the reading options."""
    return Edit(label, lambda old: replace(old, reading=replace(old.reading, **values)))


def of_column(label: str, name: str, /, **values: Any) -> Edit:
    """An edit that sets fields of one column's options."""
    return Edit(label, lambda old: replace(old, reading=old.reading.with_column(name, **values)))


def set_kind(name: str, kind: str | None) -> Edit:
    """Sets what a column holds. None leaves it to be guessed, and an "identifier" is read as it was."""
    label = f"Set the kind of “{name}” to {kind or 'automatic'}"
    if kind == "identifier":
        return Edit(label, lambda old: with_identifier(old, name, True))
    edit = of_column(label, name, kind=kind, identifier=False)

    def change(old: Settings) -> Settings:
        if old.reading.column(name).labelled and kind not in (None, "category", "text"):
            raise InputError(
                f"The labels of its values make “{name}” a category. Remove them in the Values step first."
            )
        return edit.change(old)

    return replace(edit, change=change)


def with_identifier(old: Settings, name: str, marked: bool) -> Settings:
    """Marks a column as an identifier, which ends its use as a predictor, a site or a subgroup."""
    new = replace(old, reading=old.reading.with_column(name, identifier=marked))
    if not marked:
        return new
    return with_question(
        new,
        site=None if old.question.site == name else old.question.site,
        include=tuple(each for each in old.question.include if each != name),
        subgroups=tuple(each for each in old.question.subgroups if each != name),
    )


def rename(table: Table, name: str, new: str) -> Edit:
    """Renames a column everywhere. New files may have either name."""
    new = tidy(new)
    others = {other: column for other, column in table.sources.items() if other != name}
    taken = [*others, *(column.name for column in others.values()), *table.inputs.keys() - {name}]
    if not new or name_key(new) in map(name_key, taken):
        raise InputError("Give the column a name that no other column has, or had in the file.")
    written = table.sources[name].name

    def change(old: Settings) -> Settings:
        renamed = with_names(old, lambda other: new if other == name else other)[0]
        question = renamed.question
        # A name such as "MRN" is why a column starts out excluded, and another name must not change that.
        # The patient identifier is text only while it has that role.
        plain = read_afresh(table, old.reading, name) if name == old.question.patient else table
        was_out, is_out = (_starts_out_excluded(plain, name, each) for each in (name, new))
        if was_out != is_out:
            question = _in_the_same_role(question, new, is_out, new == written)
        names = {k: v for k, v in old.reading.rename.items() if name_key(k) != name_key(written)}
        names |= {written: new} if new != written else {}
        return replace(renamed, question=question, reading=replace(renamed.reading, rename=names))

    return Edit(f"Renamed “{name}” to “{new}”", change)


def _starts_out_excluded(table: Table, name: str, called: str) -> bool:
    frame = table.frame[[name]].set_axis([called], axis=1)
    inputs, sources = {called: table.inputs[name]}, {called: table.sources[name]}
    alone = replace(table, frame=frame, inputs=inputs, sources=sources, barred={})
    return called in unusable_columns(alone)


def _in_the_same_role(question: Question, name: str, is_out: bool, is_back: bool) -> Question:
    """Makes up for a name that `is_out`, or no longer is. Back at the file's name, that is not needed."""
    lists: dict[str, Any] = {"exclude": question.exclude, "include": question.include}
    implied, other = ("exclude", "include") if is_out else ("include", "exclude")
    if name not in (*question.exclude, *question.include):
        lists[other] += (name,)
    elif is_back and name not in lists[other]:
        lists[implied] = tuple(each for each in lists[implied] if each != name)
    return replace(question, **lists)


def cells_holding(table: Table, name: str, text: str) -> list[str]:
    """Finds every spelling of a value in a column: 23.5 may be written as 23,50."""
    column = table.sources[name]
    texts, index = column.distinct()
    found = [each for each in texts if each and each == tidy(text)]
    found += codes_of(table, name, tidy(text))
    if not found and table.inputs[name].kind == "number":
        rows = table.frame[name].to_numpy() == typed.number(text)
        found = [texts[each] for each in np.unique(index[rows]) if texts[each]]
    elif table.inputs[name].kind == "number":
        value = table.frame[name].iloc[int(np.argmax(index == texts.index(found[0])))]
        found += [texts[each] for each in np.unique(index[table.frame[name].to_numpy() == value])]
    if not found:
        raise InputError(f"No cell of “{name}” holds “{tidy(text)}”.")
    return list(dict.fromkeys(filter(None, found)))


def correct(table: Table, name: str, cells: Sequence[str], text: str | None) -> Edit:
    """Rewrites every cell that reads as one of `cells`. None makes them missing."""
    new = MISSING if text is None else _as_a_cell(table, name, text)

    def change(old: Settings) -> Settings:
        before = old.reading.column(name).corrections
        again = {cell: new for cell, written in before.items() if written in cells}
        corrections = dict.fromkeys(cells, new) | before | again
        return replace(old, reading=old.reading.with_column(name, corrections=corrections))

    what = f"{quoted(cells[:1])} in “{name}”"
    return Edit(f"Made {what} missing" if text is None else f"Corrected {what} to {new}", change)


def _as_a_cell(table: Table, name: str, text: str) -> str:
    """Writes a typed value as the column writes its own, so that it can be read in one way only."""
    input = table.inputs[name]
    text = tidy(text)
    if input.kind == "number":
        digits = number_text(typed.number(text))
        return re.sub(r"\.\d{3}$", r"\g<0>0", digits).replace(".", input.decimal)
    if input.kind == "date" and not iso_date(text):
        raise InputError("Type the date as in 2024-01-31.")
    if not text:
        raise InputError("Type the right value.")
    return code_of(table, name, text)


def set_missing(table: Table, name: str, text: str) -> Edit:
    """Sets the values that mean missing. Their labels stay, but any other merge would come first."""
    column = table.sources[name]
    words = typed_lists.markers(text, {*column.distinct()[0], *column.codes.values()})
    codes = [code for word in words for code in codes_of(table, name, word) or [word]]
    refuse_lists(codes, [column])
    own = column.codes
    spellings = [*codes, *(own[code] for code in codes if code in own)]

    def change(old: Settings) -> Settings:
        options = old.reading.column(name)
        merge = options.merge if options.labelled else without_codes(options.merge, spellings)
        reading = old.reading.with_column(name, missing=tuple(dict.fromkeys(codes)), merge=merge)
        return replace(old, reading=reading)

    return Edit(f"Changed what means missing in “{name}”", change)


def set_blank(table: Table, name: str, text: str) -> Edit:
    """Sets the value that a column's blank cells stand for."""
    code = code_of(table, name, tidy(text)) if tidy(text) else None
    return of_column(f"Changed what a blank means in “{name}”", name, blank_as=code)


def confirm(name: str, cell: str) -> Edit:
    """Records that a cell which looks wrong is right."""

    def change(old: Settings) -> Settings:
        confirmed = (*old.reading.column(name).confirmed, cell)
        return replace(old, reading=old.reading.with_column(name, confirmed=confirmed))

    return Edit(f"Left “{cell}” in “{name}” as it is", change)


def take_back(name: str, cell: str) -> Edit:
    """Removes the correction or the confirmation of a cell."""

    def change(old: Settings) -> Settings:
        options = old.reading.column(name)
        corrections = {was: new for was, new in options.corrections.items() if was != cell}
        confirmed = tuple(other for other in options.confirmed if other != cell)
        reading = old.reading.with_column(name, corrections=corrections, confirmed=confirmed)
        return replace(old, reading=reading)

    return Edit(f"Took back the choice about “{cell}” in “{name}”", change)
