"""Taking what a data dictionary says into the settings, with an account of what was done."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from riskcore.editing.columns import with_identifier
from riskcore.editing.described_values import Described, with_gaps_described, with_values_described
from riskcore.editing.edit import Edit, with_question
from riskcore.editing.levels import read_afresh
from riskcore.editing.references import with_names
from riskcore.errors import InputError
from riskcore.inputs.idle_settings import unmatched
from riskcore.inputs.table import Table
from riskcore.sources.dictionary import Entry, letters_of
from riskcore.sources.normalisation import key, name_key
from riskcore.sources.units import DAYS_IN, unit_in_name, unit_key
from riskcore.study.settings import Settings
from riskcore.text import counted, quoted

_MOST_NAMED = 12


@dataclass(frozen=True)
class Import:
    """The settings with a dictionary in them, what it changed, and what the user should check."""

    settings: Settings
    done: list[str]
    warnings: list[str]

    def as_edit(self, label: str) -> Edit:
        """The import as one edit, to the settings that it started from."""
        return Edit(label, lambda _: self.settings)


def imported(table: Table, settings: Settings, entries: Sequence[Entry]) -> Import:
    """Takes each part that fits the file. A part that would change what other settings mean is left out."""
    matched, spare = _matched(table, entries)
    if not matched:
        raise InputError(
            f"No name in the dictionary is that of a column. It has {_some([e.name for e in entries], 4)}, "
            f"and the file has {_some(list(table.sources), 4)}. Check that the two belong together."
        )
    spelt = {name_key(name): name for name in table.sources}
    before = with_names(settings, lambda n: n if n in table.sources else spelt.get(name_key(n), n))[
        0
    ]
    after = before
    warnings = []
    for name, entry in matched.items():
        notes = list(entry.unread)
        if entry.identifier is not None:
            asked = after.question
            after = with_identifier(after, name, entry.identifier)
            if after.question != asked:
                notes.append("as an identifier, it is no longer a predictor, a site or a subgroup")
        for step in (with_values_described, _with_words):
            try:
                found = step(table, after, name, entry)
            except InputError as error:
                why = error.without_flags.split(". ")[0].rstrip(".")
                found = Described(after, [f"its kind and values were left as they were. {why}"])
                with suppress(InputError):
                    gaps = with_gaps_described(table, after, name, entry)
                    found = Described(gaps.settings, [*found.notes, *gaps.notes])
            after = found.settings
            notes += found.notes
        warnings += [f"“{name}”: {note}." for note in notes]
    if spare:
        warnings.append(f"These names match no column: {_some(spare)}.")
    done = _changes(table, before, after) or ["Nothing needed changing."]
    if others := [name for name in table.sources if name not in matched]:
        done.append(f"Not in the dictionary, and left as they were: {_some(others)}.")
    count = f"The dictionary describes {len(matched):,} of {counted(len(table.sources), 'column')}."
    return Import(settings if after == before else after, [count, *done], warnings)


def _some(names: Sequence[str], most: int = _MOST_NAMED) -> str:
    more = len(names) - most
    return quoted(name[:60] for name in names[:most]) + (f" and {more:,} more" if more > 0 else "")


def _matched(table: Table, entries: Sequence[Entry]) -> tuple[dict[str, Entry], list[str]]:
    """Gives each column's entry, and the names that match none."""
    headings = {column.name: name for name, column in table.sources.items()}
    names = headings | {name: name for name in table.sources}
    by_name: dict[str, Entry] = {}
    spare = list(entries)
    for fold in (str, name_key, lambda name: re.sub("[ .]", "_", key(name))):
        columns = defaultdict[str, set[str]](set)
        for written, name in names.items():
            columns[fold(written)].add(name)
        left = []
        for entry in spare:
            if len(found := columns[fold(entry.name)] - by_name.keys()) == 1:
                by_name[found.pop()] = entry
            else:
                left.append(entry)
        spare = left
    # One field's label may be another's name, so a file goes by one or the other.
    exact = sum(entry.name in names for entry in by_name.values())
    by_label = _by_label(headings, entries)
    matched = by_label if len(by_label) > exact and len(by_label) >= len(by_name) else by_name
    taken = {entry.name for entry in matched.values()}
    in_order = {name: matched[name] for name in table.sources if name in matched}
    return in_order, [entry.name for entry in entries if entry.name not in taken]


def _by_label(headings: dict[str, str], entries: Sequence[Entry]) -> dict[str, Entry]:
    """REDCap's export of labels has them as its headings. Those that repeat come in the dictionary's order."""
    alike, columns = defaultdict(list), defaultdict(list)
    for entry in (each for each in entries if letters_of(each.heading)):
        alike[letters_of(entry.heading)].append(entry)
    for heading, name in headings.items():
        first = re.sub(r" \(\d+\)$", "", heading)  # a repeated heading was numbered
        columns[letters_of(first if first in headings else heading)].append(name)
    matched: dict[str, Entry] = {}
    for label, own in alike.items():
        if len(own) == len(columns[label]):
            matched |= dict(zip(columns[label], own, strict=True))
        elif any(entry.identifier for entry in own):  # any of them may be the one
            matched |= {name: Entry(name, identifier=True) for name in columns[label]}
    return matched


def _with_words(table: Table, old: Settings, name: str, entry: Entry) -> Described:
    """Sets the label and the unit. No value is converted, so a unit that the file states comes first."""
    input, chosen, question = table.inputs[name], old.reading.column(name), old.question
    label = "" if entry.label in (name, input.label) else entry.label
    in_label = next(filter(unit_in_name, re.findall(r" ?[(\[][^(\[]+[)\]]", label)), "")
    unit = entry.unit or unit_in_name(in_label)
    unit = next((each for each in DAYS_IN if unit and unit_key(each) == unit_key(unit)), unit)
    notes = []
    if unit and unit_key(unit) != unit_key(input.unit):
        bare = read_afresh(table, old.reading.with_column(name, unit=""), name).inputs[name]
        stated = bare.unit or (question.time_unit if name == question.time else "")
        if stated and unit_key(stated) != unit_key(unit):
            kept = chosen.unit or stated
            notes.append(f"the dictionary says {unit}, but it is in {kept} here, and that was kept")
        elif bare.kind == "number":
            chosen = replace(chosen, unit="" if bare.unit else unit)
            if name == question.time and unit in DAYS_IN:
                old = with_question(old, time_unit=unit)
    # A form must not ask for one unit in its label, and take another.
    if in_label and (notes or unit_key(unit_in_name(in_label)) != unit_key(unit)):
        label = label.replace(in_label, "")
    reading = old.reading.with_column(name, label=label or chosen.label, unit=chosen.unit)
    return Described(replace(old, reading=reading), notes)


def _changes(table: Table, before: Settings, after: Settings) -> list[str]:
    def changed(part: str) -> list[str]:
        then, now = before.reading.column, after.reading.column
        return [n for n in table.sources if getattr(then(n), part) != getattr(now(n), part)]

    now = after.reading.column
    parts = {"label": "label", "unit": "unit", "merge": "list"}
    counts = [counted(len(changed(p)), word) for p, word in parts.items() if changed(p)]
    said = [f"Set {', '.join(counts)}{' of value labels' * bool(changed('merge'))}."] * bool(counts)
    retyped = dict.fromkeys([*changed("kind"), *changed("labelled")])
    kinds = {name: "category" if now(name).labelled else now(name).kind for name in retyped}
    words = {"category": "categories", "number": "numbers", "date": "dates", "text": "free text"}
    lists = {
        f"Now read as {word}": [n for n in kinds if table.inputs[n].kind != kinds[n] == kind]
        for kind, word in words.items()
    }
    marks = changed("identifier")
    lists["Marked as identifiers, and so never predictors"] = [
        n for n in marks if now(n).identifier
    ]
    lists["No longer marked as identifiers"] = [n for n in marks if not now(n).identifier]
    said += [f"{what}: {_some(names)}." for what, names in lists.items() if names]
    idle = {n: unmatched(now(n).missing, [table.sources[n]]) for n in changed("missing")}
    held = {n: [code for code in now(n).missing if code not in idle[n]] for n in idle}
    for what, codes in (("Read as missing", held), ("Missing codes that no cell holds", idle)):
        if gaps := [f"{quoted(each)} in “{name}”" for name, each in codes.items() if each]:
            said.append(f"{what}: {'; '.join(gaps)}.")
    if (then := before.question.events) != (events := after.question.events):
        said.append(f"The same patients have the event: {quoted(then)} is now {quoted(events)}.")
    return said
