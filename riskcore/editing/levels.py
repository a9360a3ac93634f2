"""Labels for a column's values. A label belongs to a value of the file, never to another label."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from riskcore.cohort.question import MEANINGS, Question, SetAside
from riskcore.editing.edit import Edit
from riskcore.editing.references import with_conditions
from riskcore.errors import InputError
from riskcore.inputs.conditions import Condition
from riskcore.inputs.guessing import with_guessed
from riskcore.inputs.levels import Levels, same_word, without_codes
from riskcore.inputs.schema import MOST_GRADES
from riskcore.inputs.table import Table
from riskcore.inputs.values import as_levels
from riskcore.models.specified.kind import SPECIFIED
from riskcore.preparation.formula import FormulaNode, as_text, with_constants
from riskcore.preparation.steps import Derive
from riskcore.sources.normalisation import is_missing, name_key, tidy
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.text import number_text, quoted

# Gives the new levels that the patients of some old ones have, or None if others have them too.
SamePatients = Callable[[Iterable[str]], list[str] | None]

_TO_SWAP = "To swap two labels, clear one first."


def has_levels(table: Table, name: str) -> bool:
    """Whether a column is a category, or has so few numbers that they may be codes."""
    kind = table.inputs[name].kind
    return kind == "category" or (kind == "number" and table.frame[name].nunique() <= MOST_GRADES)


def read_afresh(table: Table, reading: ReadOptions, name: str) -> Table:
    """Reads one column afresh, with the decimal mark that the whole file gave it."""
    column, decimal = table.sources[name], reading.decimal or table.inputs[name].decimal
    reading = replace(reading, decimal=decimal, columns={name: reading.column(name)})
    alone = Table.of(replace(table.cells, columns=[column]), {column.name: name}, [name])
    return with_guessed(alone, reading, [name])


def _unlabelled(table: Table, reading: ReadOptions, name: str) -> Table:
    return read_afresh(table, reading.with_column(name, merge={}, kind="category"), name)


def value_labels(table: Table, reading: ReadOptions, name: str) -> dict[str, str]:
    """Lists the column's values as the file has them, each with its label if it has one."""
    merge = {same_word(code): label for code, label in reading.column(name).merge.items()}
    codes = as_levels(_unlabelled(table, reading, name).frame[name])[1]
    return {code: merge.get(same_word(code), "") for code in codes}


def codes_of(table: Table, name: str, word: str) -> list[str]:
    """Finds what the file writes for a value that is shown as `word`. Settings hold that, not a label."""
    column = table.sources[name]
    labels = {same_word(code): label for code, label in table.inputs[name].merge.items()}

    def words_for(text: str) -> set[str]:
        own = same_word(column.codes.get(text, text))
        return {own, same_word(labels.get(same_word(text)) or labels.get(own) or own)}

    if table.inputs[name].kind != "category" or not (labels or column.codes):
        return []
    return [text for text in column.distinct()[0] if text and same_word(word) in words_for(text)]


def code_of(table: Table, name: str, word: str) -> str:
    """Gives the one code that a typed value stands for."""
    codes = {same_word(code): code for code in codes_of(table, name, word)}
    if not codes or same_word(word) in codes:
        return word
    if len(codes) > 1:
        raise InputError(f"“{word}” stands for {quoted(list(codes.values()))}. Type one of those.")
    return codes.popitem()[1]


def label_value(table: Table, name: str, code: str, label: str) -> Edit:
    """Labels a value of the file, in new files too. Values with one label are merged."""
    label = tidy(label)

    def change(old: Settings) -> Settings:
        # The column may have other spellings of the value, which the guess would no longer join to it.
        known = _unlabelled(table, old.reading, name).inputs[name].codes
        spellings = [code, *(each for each, level in known.items() if level == code)]
        merge = without_codes(old.reading.column(name).merge, spellings)
        merge |= dict.fromkeys(spellings, label) if label else {}
        means = {same_word(each): same_word(new) for each, new in merge.items()}
        for new in merge.values():
            if means.get(same_word(new), same_word(new)) != same_word(new):
                raise InputError(
                    f"“{new}” would be both a label and a value with another label, so in a new "
                    "file it could mean either. Choose another word."
                )
        return _with_labels(table, old, name, merge)

    what = f"“{code}” in “{name}”"
    return Edit(f"Called {what} “{label}”" if label else f"Removed the label of {what}", change)


def labelled_codes(merge: dict[str, str]) -> list[str]:
    """Leaves out a marker such as NA, whose merge says what a blank outcome means."""
    return [code for code in merge if not is_missing(code)]


def unlabel_values(table: Table, name: str) -> Edit:
    """Removes the labels of all a column's values."""

    def change(old: Settings) -> Settings:
        merge = old.reading.column(name).merge
        return _with_labels(table, old, name, without_codes(merge, labelled_codes(merge)))

    return Edit(f"Removed the labels of values in “{name}”", change)


def _with_labels(table: Table, old: Settings, name: str, merge: dict[str, str]) -> Settings:
    reading = old.reading.with_column(name, merge=merge, labelled=bool(labelled_codes(merge)))
    return with_same_meanings(table, old, name, reading)


def with_same_meanings(table: Table, old: Settings, name: str, reading: ReadOptions) -> Settings:
    """Reads a column otherwise. The event, every condition and every formula must go on meaning the same patients."""
    rows_then, then = as_levels(read_afresh(table, old.reading, name).frame[name])
    values = read_afresh(table, reading, name).frame[name]
    rows_now, now = as_levels(values)
    spelt = {same_word(level): level for level in then}

    def same_patients(levels: Iterable[str]) -> list[str] | None:
        levels = [
            level if level in then else spelt.get(same_word(level), level) for level in levels
        ]
        rows = np.isin(rows_then, [then.index(level) for level in levels if level in then])
        found = np.unique(rows_now[rows])
        if (found < 0).any() or (np.isin(rows_now, found) != rows).any():
            return None
        return [now[each] for each in found] + [level for level in levels if level not in then]

    def follow(condition: Condition, words: str) -> Condition:
        value = condition.value
        written = number_text(value) if isinstance(value, float) else value
        if condition.column != name or written is None:
            return condition
        found = same_patients([written])
        if found is None or len(found) > 1 or condition.comparison not in ("==", "!="):
            raise InputError(f"That would change who meets {words}. Remove that first. {_TO_SWAP}")
        is_number = values.dtype.kind == "f" and (found[0] in now or isinstance(value, float))
        return replace(condition, value=float(found[0]) if is_number else found[0])

    new = _with_formulas(with_conditions(old, follow), name, then, same_patients)
    new = _with_reference(new, name, then, same_patients)
    return replace(_with_meanings(new, name, same_patients), reading=reading)


def _with_reference(
    old: Settings, name: str, levels: list[str], same_patients: SamePatients
) -> Settings:
    """Respells the column's reference level in the user's regression."""
    options = old.of(SPECIFIED)
    references = dict(options.references)
    for key, level in options.references.items():
        if name_key(key) == name_key(name) and level in levels:
            references[key] = (same_patients([level]) or [level])[0]
    return old.with_options(SPECIFIED, replace(options, references=references))


def _with_formulas(
    old: Settings, name: str, levels: list[str], same_patients: SamePatients
) -> Settings:
    """Respells the labels that formulas compare the column with. A code needs no change."""
    merge = old.reading.column(name).merge
    known, labels = Levels(levels, merge), set(map(same_word, merge.values()))

    def follow(step: Derive, constant: FormulaNode) -> str | None:
        if (level := known.find(constant.word)) not in levels:
            return None
        found = same_patients([level])
        if found is None or len(found) > 1:
            raise InputError(
                f"That would change who is “{level}” in the formula for “{step.name}”. "
                f"Remove that first. {_TO_SWAP}"
            )
        return as_text(found[0]) if same_word(constant.word) in labels else None

    def is_meant(other: str) -> bool:
        return name_key(other) == name_key(name)

    derive = tuple(
        replace(step, formula=with_constants(step.formula, is_meant, partial(follow, step)))
        for step in old.preparation.derive
    )
    return replace(old, preparation=replace(old.preparation, derive=derive))


def _with_meanings(old: Settings, name: str, same_patients: SamePatients) -> Settings:
    """Respells an outcome's values, also where that outcome is set aside."""

    def meanings(asked: Question | SetAside) -> dict[str, Any]:
        parts = MEANINGS if asked.outcome == name else ()
        found = {part: same_patients(getattr(asked, part)) for part in parts}
        return {part: None if each is None else tuple(each) for part, each in found.items()}

    question, meant = old.question, meanings(old.question)
    for part, what in (("events", "the event"), ("competing", "the competing event")):
        if meant.get(part, ()) is None:
            raise InputError(
                f"That would merge {what}, {quoted(getattr(question, part))}, with another value. "
                f"To change {what}, use the Outcome step. {_TO_SWAP}"
            )
    # What any other merged value means is asked anew.
    meant = {part: each or () for part, each in meant.items()}
    earlier = ((each, meanings(each)) for each in old.set_aside)
    kept = (replace(each, **new) for each, new in earlier if None not in new.values())
    return replace(old, question=replace(question, **meant), set_aside=tuple(kept))
