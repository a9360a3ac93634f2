"""What a dictionary's kind and value labels mean for one column of a file."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from riskcore.cohort.question import MEANINGS
from riskcore.editing.levels import labelled_codes, read_afresh, with_same_meanings
from riskcore.errors import InputError
from riskcore.inputs.idle_settings import unmatched
from riskcore.inputs.levels import Levels, same_word
from riskcore.inputs.schema import MOST_GRADES
from riskcore.inputs.table import Table
from riskcore.inputs.twin_codes import are_twins, told_apart
from riskcore.inputs.values import as_levels, level_text
from riskcore.models.formulas import sources_in, work_out
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.specified.terms import parse_terms
from riskcore.models.specified.variables import column_of
from riskcore.preparation.formula import names_in
from riskcore.sources.dictionary import Entry, letters_of
from riskcore.sources.missing_values import marker_key, no_answers
from riskcore.sources.normalisation import is_missing, name_key
from riskcore.sources.options import ColumnOptions
from riskcore.sources.value_lists import codes_in
from riskcore.study.settings import Settings
from riskcore.text import quoted

_MOST_NAMED = 6


@dataclass(frozen=True)
class Described:
    """The settings, and what the user should know of one column in them."""

    settings: Settings
    notes: Sequence[str] = ()


def labels_in_use(table: Table, chosen: ColumnOptions, name: str) -> dict[str, str]:
    """A category's codes, with the labels that the file or the user gave them."""
    if table.inputs[name].kind != "category":
        return {}
    own = {code: label for code, label in table.sources[name].codes.items() if label}
    merge = {code: chosen.merge[code] for code in labelled_codes(chosen.merge)}
    relabelled = {code: merge.get(label, label) for code, label in own.items()}
    return relabelled | {
        code: new for code, new in merge.items() if code not in own.values() and new
    }


def with_values_described(table: Table, old: Settings, name: str, entry: Entry) -> Described:
    """Sets the kind, the value labels and the missing codes, or refuses them."""
    input, chosen = table.inputs[name], old.reading.column(name)
    if name == old.question.patient:
        return Described(old)
    new = chosen
    missing, notes = _missing_codes(table, name, entry, chosen)
    if missing and set(missing) != set(chosen.missing):
        new = replace(new, missing=missing)
    if entry.kind not in (None, input.kind):
        new = replace(new, kind=entry.kind, merge={} if chosen.labelled else chosen.merge)
    given = [] if chosen.identifier else [(code, label) for code, label in entry.values if label]
    is_news = dict(given) != labels_in_use(table, chosen, name) or new.kind != chosen.kind
    if given and is_news and entry.kind not in ("date", "text"):
        new, more = _labelled(table, old, name, replace(entry, values=tuple(given)), new)
        notes += more
    if new == chosen:
        return Described(old, notes)
    if new.labelled or new.kind == "category":  # a code that was taken for a gap stays one
        labelled = set(map(same_word, new.merge))
        new = _with_missing(new, [c for c in input.presumed if same_word(c) not in labelled])
    return Described(_checked(table, old, name, new), notes)


def with_gaps_described(table: Table, old: Settings, name: str, entry: Entry) -> Described:
    """Sets the missing codes alone. A code for no value must not pass for an amount because labels are refused."""
    unknown = no_answers(dict(entry.values)) if table.inputs[name].kind == "number" else []
    missing = (*(entry.missing or old.reading.column(name).missing), *unknown)
    return with_values_described(table, old, name, Entry(name, missing=missing))


def _missing_codes(
    table: Table, name: str, entry: Entry, chosen: ColumnOptions
) -> tuple[tuple[str, ...], list[str]]:
    """Takes the codes out of a text such as “99 = not done”, unless a cell holds that very text."""
    idle = unmatched((x for x in entry.missing if x not in chosen.missing), [table.sources[name]])
    codes = {x: codes_in(x) if x in idle else [x] for x in entry.missing}
    unread = [x for x in codes if not codes[x]]
    note = f"{quoted(unread)} is no missing code. List each one, as in 999; -9"
    return tuple(dict.fromkeys(c for each in codes.values() for c in each)), [note] * bool(unread)


def _with_missing(options: ColumnOptions, codes: Sequence[str]) -> ColumnOptions:
    """A code that the user has said to be real stays so."""
    more = (code for code in codes if code not in options.confirmed)
    return replace(options, missing=tuple(dict.fromkeys((*options.missing, *more))))


def _labelled(
    table: Table,
    old: Settings,
    name: str,
    entry: Entry,
    new: ColumnOptions,
) -> tuple[ColumnOptions, list[str]]:
    """Labels that cover the column make it a category. On a few values of a measurement, they do not."""
    column, chosen = table.sources[name], old.reading.column(name)
    gaps = set(map(marker_key, (*new.missing, *old.reading.missing)))
    cells = (text for text in column.distinct()[0] if not is_missing(text))
    held = list(dict.fromkeys(level_text(x) for x in cells if marker_key(x) not in gaps))
    labels, kind = _each_code_once(list(entry.values), held), entry.kind
    twins = []
    if are_twins(labels):
        # An export of labels has them as its headings too.
        is_export = name_key(entry.name) != name_key(column.name) and (
            letters_of(entry.heading) == letters_of(column.name) != ""
        )
        words = set(map(same_word, held))
        as_codes, as_labels = (
            len(words & set(map(same_word, x))) for x in (labels, labels.values())
        )
        holds_labels = as_labels > as_codes or (as_labels == as_codes and is_export)
        labels = told_apart(labels, holds_labels)
        twins.append(
            f"some labels are also codes. The file was taken to hold {'labels' if holds_labels else 'codes'}, "
            f"so “{next(iter(labels))}” is shown as “{next(iter(labels.values()))}”"
        )
    known = Levels(labels.values(), labels)
    own = {code: same_word(label) for code, label in column.codes.items()}
    found = {text: known.find(text) for text in held}
    bare = [text for text in held if not found[text] and text not in own]
    unknown = no_answers(labels) + [code for code in labels if is_missing(labels[code])]
    answers = set(filter(None, found.values())) - {labels[code] for code in unknown}
    covers = bool(answers) and len(bare) <= (0 if kind == "number" else max(1, len(answers) - 1))
    plain = read_afresh(table, old.reading.with_column(name, merge={}, kind=None), name)
    was_chosen = kind is None and chosen.kind == "category"
    if not (covers or kind == "category" or was_chosen) and plain.inputs[name].kind != "category":
        new = replace(new, merge={}) if chosen.labelled else new
        unused = [label for code, label in labels.items() if code not in unknown][:_MOST_NAMED]
        note = f"few of its values have a label, so it is no category, and {quoted(unused)} went unused"
        return _with_missing(new, unknown), [note] if unused else []
    if held and not any(found.values()):
        raise InputError(f"No cell holds any of its codes, {quoted(list(labels)[:_MOST_NAMED])}.")
    new = _with_missing(new, [code for code in labels if is_missing(labels[code])])
    merge, notes = _kept_apart(labels, held, labels_in_use(table, chosen, name))
    # Other spellings, such as Checked for Yes.
    spelt = set(map(same_word, (*merge, *merge.values())))
    respelt = Levels(merge.values(), merge)
    merge |= {x: to for x in held if same_word(x) not in spelt and (to := respelt.find(x))}
    _refuse_ambiguity(merge, held)
    # What a blank outcome means is a value too, and follows its code.
    earlier = {chosen.merge[code]: code for code in labelled_codes(chosen.merge)}
    follows = merge | {label: merge.get(code, code) for label, code in earlier.items()}
    blanks = {x: follows.get(to, to) for x, to in chosen.merge.items() if is_missing(x)}
    if new.blank_as and (blanks or new.blank_as in earlier):
        new = replace(new, blank_as=follows.get(new.blank_as, new.blank_as))
    if bare:
        few = len(held) <= 3 * MOST_GRADES
        what = quoted(sorted(bare)[:_MOST_NAMED]) if few else f"{len(bare):,} of its values"
        notes.append(f"the dictionary has no label for {what}, which the file holds")
    as_chosen = chosen.kind if chosen.kind == "category" else None
    return replace(new, kind=as_chosen, merge=merge | blanks, labelled=True), twins + notes


def _each_code_once(given: list[tuple[str, str]], held: list[str]) -> dict[str, str]:
    """Turns "Male = 1" round, and refuses a code with two labels."""
    codes, labels = ({same_word(each) for each in side} for side in zip(*given, strict=True))
    numbered = [{word for word in side if word.lstrip("-").isdigit()} for side in (codes, labels)]
    if numbered == [set(), labels] and codes.isdisjoint(map(same_word, held)):
        given = [(label, code) for code, label in given]
    uses = Counter(same_word(code) for code, _ in set(given))
    if twice := [code for code, _ in given if uses[same_word(code)] > 1]:
        raise InputError(f"The dictionary has two labels for “{twice[0]}”.")
    return dict(given)


def _kept_apart(
    labels: dict[str, str], held: list[str], before: dict[str, str]
) -> tuple[dict[str, str], list[str]]:
    """Codes with one label stay apart, unless they are one value already."""
    words = set(map(same_word, held))
    sharing: dict[str, list[str]] = {}
    for code, label in labels.items():
        sharing.setdefault(same_word(label), []).append(code)
    merge, notes = {code: label for code, label in labels.items() if not is_missing(label)}, []
    for word, codes in sharing.items():
        are_one = len({before.get(code, code) for code in codes}) == 1 or word in words
        if not are_one and codes[0] in merge:
            apart = {code: f"{labels[code]} ({code})" for code in codes}
            merge |= apart
            notes.append(f"codes with one label were kept apart, as {quoted(apart.values())}")
    return merge, notes


def _refuse_ambiguity(merge: dict[str, str], held: list[str]) -> None:
    means = {same_word(code): same_word(label) for code, label in merge.items()}
    words = set(map(same_word, held))
    for code, label in merge.items():
        word = same_word(label)
        is_bare_code = word.isdigit() and word not in means and {word, same_word(code)} <= words
        if means.get(word, word) != word or is_bare_code:
            raise InputError(
                f"“{label}” is both a label and another code, so it could mean either."
            )


def _checked(table: Table, old: Settings, name: str, new: ColumnOptions) -> Settings:
    """Refuses options under which values would be lost, or another setting would mean something else."""
    chosen, question, was = old.reading.column(name), old.question, table.inputs[name].kind
    reading = old.reading.with_column(name, **vars(new))
    fresh = read_afresh(table, reading, name)
    input, values = fresh.inputs[name], fresh.frame[name]
    if input.kind != was:
        if (
            input.kind in ("number", "date")
            and fresh.marked(name, "unreadable", "unreadable_date").any()
        ):
            raise InputError(f"Some of its values cannot be read as a {input.kind}.")
        if was == "number" and name in (question.time, question.weight, question.score):
            raise InputError("Its role needs numbers.")
    if name == question.outcome:
        meant = table.as_levels_of(name, [x for part in MEANINGS for x in getattr(question, part)])
        if lost := set(meant) & set(as_levels(table.frame[name][values.isna()])[1]):
            raise InputError(f"The outcome's value “{min(lost)}” would be read as missing.")
    if input.kind == was and new.merge == chosen.merge:
        return replace(old, reading=reading)
    if name_key(name) in map(name_key, old.of(PUBLISHED).columns):
        raise InputError("The published model goes by its values as they are.")
    after = with_same_meanings(table, old, name, reading)
    if any(name_key(name) in map(name_key, step.needs) for step in old.preparation.derive):
        # Under the old reading, but for the new gaps, which are meant to reach formulas.
        gapped = table.frame[name].where(values.notna())
        then = _worked_out(table.with_values([(table.inputs[name], gapped, [])]), old)
        now = _worked_out(table.with_values([(input, values, [])]), after)
        if then is not None and (now is None or not then.equals(now)):
            raise InputError("A formula needs its values as they are.")
    _check_terms(table, values, name, old)
    return after


def _check_terms(table: Table, values: pd.Series, name: str, old: Settings) -> None:
    """Refuses new values under which a formula in the user's regression would give something else."""
    if old.reading.column(name).labelled:  # a term's words mean whoever now has them
        return
    spelt = {name_key(each): each for each in table.frame.columns}
    gapped = table.frame.assign(**{name: table.frame[name].where(values.notna())})

    def result(formula: str, frame: pd.DataFrame) -> pd.Series | None:
        read = [spelt[key] for key in map(name_key, names_in(formula)) if key in spelt]
        with suppress(InputError):
            return work_out(formula, frame, sources_in(frame, read)).values
        return None

    for term in parse_terms(old.of(SPECIFIED).terms):
        for factor in term:
            formula = f"0 + ({factor.formula})" if factor.shape == "spline" else factor.formula
            if column_of(formula) or name_key(name) not in map(name_key, names_in(formula)):
                continue
            then, now = (result(formula, x) for x in (gapped, table.frame.assign(**{name: values})))
            if then is not None and then.nunique() > 1 and (now is None or not then.equals(now)):
                raise InputError(f"The term “{factor.text}” needs its values as they are.")


def _worked_out(table: Table, settings: Settings) -> pd.DataFrame | None:
    """Each formula's numbers, or else which of its rows are alike."""
    with suppress(InputError):
        made = settings.recipe.apply(table).frame.drop(columns=list(table.inputs), errors="ignore")
        return made.apply(lambda x: x if x.dtype.kind == "f" else pd.factorize(x)[0])
    return None
