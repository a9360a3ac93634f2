"""Labels that are also codes, as when a grade of 0 to 3 is stored as 1 to 4.

Such a label is written with its code, as “2 (code 3)”, which no cell can be mistaken for.
"""

import re
from collections.abc import Iterable, Mapping

from riskcore.inputs.levels import same_word

_WITH_CODE = re.compile(r"(.+) \(code (.+)\)")


def are_twins(labels: Mapping[str, str]) -> bool:
    """Whether one code's label is another code, which means something else."""
    means = {same_word(code): same_word(label) for code, label in labels.items()}
    return any(means.get(word, word) != word for word in means.values())


def told_apart(labels: Mapping[str, str], holds_labels: bool) -> dict[str, str]:
    """Gives the level of each cell, for a file that holds the codes or else the labels."""
    codes = set(map(same_word, labels))
    levels = {}
    for code, label in labels.items():
        is_like_a_code = same_word(label) in codes or not re.search(r"[^\d.,-]", label)
        level = f"{label} (code {code})" if is_like_a_code else label
        levels[label if holds_labels else code] = level
    return levels


def in_doubt(merge: Mapping[str, str], cells: Iterable[str]) -> set[str]:
    """The words that may mean another level than in training, unless these cells show its way of writing.

    They do if one can only be written in that way, and none only in the other.
    """
    own = {same_word(cell): level for cell, level in merge.items()}
    other = {}
    for cell, level in own.items():
        if found := _WITH_CODE.fullmatch(level):
            label, code = map(same_word, found.groups())
            other[label if cell == code else code] = level
    doubtful = {word for word, level in other.items() if own.get(word) != level}
    if doubtful.isdisjoint(own):
        return set()
    words = set(map(same_word, cells))
    worded = set(map(same_word, own.values())) - own.keys() - set(map(same_word, other.values()))
    as_in_training = words & (own.keys() - other.keys())
    otherwise = words & ((other.keys() - own.keys()) | worded)
    return set() if as_in_training and not otherwise else doubtful
