"""Yes/no columns from a table of codes, such as diagnoses or drugs."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.errors import InputError
from riskcore.notices import Notice
from riskcore.preparation.code_patterns import CodeIndex, Pattern
from riskcore.preparation.code_systems import EITHER, ICD, ICD_9, ICD_10, READ, Code, plain_code
from riskcore.preparation.coded_rows import CodedRows, read_codes
from riskcore.preparation.joined_columns import JoinedColumns, column_of_numbers, is_common, named
from riskcore.preparation.table_steps import Codes
from riskcore.preparation.windows import Window
from riskcore.sources.cells import Joined
from riskcore.sources.further_tables import FurtherTable
from riskcore.sources.limits import check_shape
from riskcore.stats.percentiles import FEWEST_PATIENTS

MOST_CODES = 100


def flag_codes(
    step: Codes, table: FurtherTable, window: Window, rows: int, learnt: Joined | None
) -> JoinedColumns:
    """Makes a column for each group, or else for each code that was `learnt` or is common."""
    before = learnt or Joined()
    asked = list(dict.fromkeys(p for each in step.groups.values() for p in each) or before.items)
    known = {plain_code(each.strip().rstrip("*")) for each in asked}
    found = read_codes(step, table, window, before.systems, known)
    index = CodeIndex(step.table, found.codes, before.systems)
    is_set = learnt or step.groups
    patterns = _patterns(step, asked, index, learnt) if is_set else _commonest(step, found)
    members = {text: index.members(pattern) for text, pattern in patterns.items()}
    groups = step.groups or {f"{step.code} {code}": (code,) for code in patterns}
    check_shape(rows, len(groups))
    columns = []
    has_known = np.zeros(rows, dtype=bool)
    for name, texts in groups.items():
        has = np.zeros(rows)
        has[found.rows[np.isin(found.places, [at for text in texts for at in members[text]])]] = 1
        has_known |= has > 0
        has[window.unplaced] = np.nan
        columns.append(column_of_numbers(step.prefix + name, has))
    has_any = np.bincount(found.rows, minlength=rows) > 0
    common = is_common(int(has_known.sum()), int(has_any.sum()), learnt is None)
    made = Joined(
        items=tuple(step.groups or patterns),
        common=tuple(column.name for column in columns if common),
        systems=tuple(sorted(index.systems)),
        meanings={text: str(pattern) for text, pattern in patterns.items()},
    )
    return JoinedColumns(columns, made, has_any, _notices(step, index, patterns, members))


def _patterns(
    step: Codes, asked: list[str], index: CodeIndex, learnt: Joined | None
) -> dict[str, Pattern]:
    """Reads each of a group's codes, or each code that was learnt, in the system that training settled."""
    systems = index.systems.union(learnt.systems if learnt else ())
    if learnt and learnt.meanings:
        patterns = {text: Pattern.of(learnt.meanings[text], systems) for text in asked}
    elif step.groups:
        patterns = {text: Pattern.of(re.sub(r" +\*", "*", text), systems) for text in asked}
    else:
        cut = [text for text in asked if len(text) == step.characters and text[-1] != "."]
        patterns = {text: Pattern(text, text in cut, loose=True) for text in asked}
    if learnt and not learnt.meanings:  # in format 2, only the other codes show the version
        shown = {pattern.shape for pattern in patterns.values()}.intersection(ICD)
        if shown == {ICD_10} or (shown == {ICD_9} and not (step.groups and ICD_10 in systems)):
            unclear = {t: p for t, p in patterns.items() if p.shape == EITHER and not p.system}
            patterns |= {text: replace(each, system=min(shown)) for text, each in unclear.items()}
    return {text: each if each.loose else index.settled(each) for text, each in patterns.items()}


def _commonest(step: Codes, found: CodedRows) -> dict[str, Pattern]:
    """Names the commonest codes plainly, or as they are written where that would make two alike."""
    kinds = _kinds(found, step.characters)
    kind_of = np.full(len(found.codes), -1)
    for number, places in enumerate(kinds.values()):
        kind_of[places] = number
    pairs = pd.DataFrame({"row": found.rows, "kind": kind_of[found.places]}).drop_duplicates()
    patients = np.bincount(pairs["kind"] + 1, minlength=len(kinds) + 1)[1:]
    ranked = sorted(zip(-patients, kinds, strict=True))[:MOST_CODES]
    chosen = [kind for count, kind in ranked if -count >= FEWEST_PATIENTS]
    if kinds and not chosen:
        raise InputError(
            f"No code in the table “{step.table}” is shared by {FEWEST_PATIENTS} patients. "
            "Use fewer of its characters, or name groups of codes."
        )
    alike = Counter(plain_code(plain) for plain, _, _ in kinds)
    patterns = {}
    for kind in chosen:
        plain, system, _ = kind
        spellings = (_cut(found.codes[at], plain) for at in kinds[kind])
        stem = max(spellings, key=lambda text: ("." in text, text))
        pattern = Pattern(stem, len(plain) == step.characters, system)
        name = plain if system == READ else plain_code(plain)
        patterns[name if alike[plain_code(plain)] == 1 else _set_apart(pattern)] = pattern
    return dict(sorted(patterns.items()))


def _kinds(found: CodedRows, characters: int | None) -> dict[tuple[str, str, int], list[int]]:
    """Gathers the spellings of each code: by its letters, its system and, if that varies, its dot."""
    alike: dict[tuple[str, str], list[int]] = {}
    for at in sorted(found.offered):
        code = found.codes[at]
        alike.setdefault((code.plain[:characters], code.system), []).append(at)
    kinds: dict[tuple[str, str, int], list[int]] = {}
    for (plain, system), places in alike.items():
        dots = [dot if (dot := found.codes[at].dot) < len(plain) else -1 for at in places]
        varies = len(set(dots) - {-1}) > 1
        for at, dot in zip(places, dots, strict=True):
            kinds.setdefault((plain, system, dot * varies), []).append(at)
    return kinds


def _cut(code: Code, plain: str) -> str:
    """Writes the start of a code with its own dots, if it has any."""
    starts = (code.text[:end] for end in range(len(plain), len(code.text) + 1))
    start = next((text for text in starts if Code(text, code.system).plain == plain), "")
    return start if "." in start else plain


def _set_apart(pattern: Pattern) -> str:
    """Names a code that has a double. Capitals alone would not do, since columns' names ignore them."""
    if pattern.system != READ:
        return f"{pattern.stem.upper()} ({pattern.system})".removesuffix(" ()")
    small = [f"{letter} at {at + 1}" for at, letter in enumerate(pattern.stem) if letter.islower()]
    return f"{pattern.stem} (small {', '.join(small)})" if small else pattern.stem


def _notices(
    step: Codes, index: CodeIndex, patterns: dict[str, Pattern], members: dict[str, list[int]]
) -> list[Notice]:
    longer, apart = [], []
    for text, pattern in patterns.items() if step.groups else ():
        wider = (index.codes[at] for at in index.fitting(replace(pattern, is_prefix=True)))
        if any(index.takes(pattern, code) and not pattern.fits(code) for code in wider):
            longer.append(text)
        if len(index.fitting(pattern)) > len(members[text]):
            apart.append(str(pattern))
    unused = [text for text in patterns if not members[text] and text not in longer]
    lists = {"codes_longer": longer, "codes_unused": unused, "codes_of_other_system": apart}
    return [each for code, names in lists.items() for each in named(step.table, code, names)]
