"""Telling which level a cell spells."""

import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from string import ascii_lowercase

from riskcore.sources.normalisation import key
from riskcore.sources.numbers import denoised_one

# Words for yes and for no. Those of one line belong together.
_PAIRS = [
    (frozenset(yes.split()), frozenset(no.split()))
    for yes, no in (
        ("yes y", "no n"),
        ("true t", "false f"),
        ("1", "0"),
        ("checked ticked selected", "unchecked unticked unselected"),
        ("positive pos", "negative neg"),
        ("present", "absent"),
        (
            "ja j oui si sí sì sim wahr vrai verdadero",
            "nein nee nej non não falsch faux falso no n",
        ),
    )
]
_MEANINGS = {word: word in yes for yes, no in _PAIRS for word in yes | no}
ANSWERS = frozenset(_MEANINGS)
# Words that have other meanings too: F is also female and former.
_VAGUE = frozenset(
    {"y", "n", "t", "f", "j", "positive", "pos", "negative", "neg", "present", "absent"}
)
_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d{1,3})?")


def says_yes(text: str) -> bool | None:
    """Reads a word for yes or no, and gives None for any other."""
    return _MEANINGS.get(same_word(text))


def same_word(text: str) -> str:
    """Folds a cell, so that "Unknown" equals "unknown" and 999.0 equals 999."""
    word = key(text)
    return whole[1] if (whole := _WHOLE.fullmatch(word)) else word.replace(", ", ",")


def yes_or_no(levels: Iterable[str]) -> dict[str, bool]:
    """Picks out the levels that surely mean yes or no. A vague word needs a partner beside it.

    >>> yes_or_no(["N", "F", "Y"]), yes_or_no(["M", "F"]), yes_or_no(["T", "F"])
    ({'N': False, 'Y': True}, {}, {'T': True, 'F': False})
    """
    words = {level: same_word(level) for level in levels}
    present = set(words.values())
    groups = ((present & yes) | (present & no) for yes, no in _PAIRS)
    partnered = {word for found in groups if len(found) > 1 for word in found}
    return {
        level: answer
        for level, word in words.items()
        if (answer := says_yes(word)) is not None and (word not in _VAGUE or word in partnered)
    }


def _same_number(text: str) -> Decimal | None:
    if not _NUMBER.fullmatch(word := key(text)):
        return None
    number = Decimal(word.replace(",", "."))
    is_whole = number == number.to_integral_value()
    return number if is_whole else Decimal(str(denoised_one(float(number))))


class Levels:
    """Finds a cell's level from that cell alone. Two known levels are never taken for each other."""

    def __init__(self, levels: Iterable[str], codes: Mapping[str, str] | None = None) -> None:
        levels = list(levels)
        spellings = {**(codes or {}), **{level: level for level in levels}}
        self._known = set(levels)
        self._exact = spellings
        self._by_word = _unambiguous(spellings, same_word)
        self._by_number = _unambiguous(spellings, _same_number)
        answers = yes_or_no(levels)
        others = [level for level in levels if level not in answers]
        self._by_answer = _unambiguous({level: level for level in answers}, answers.get)
        if others and len(self._by_answer) < 2:
            self._by_answer = {}
        # Beside a third level, 1 could be any of them, and F could be short for Former.
        initials = {key(level)[:1] for level in answers} - {key(level)[:1] for level in others}
        self._vague = set(ascii_lowercase) - initials if others else set()
        if others or any(map(str.isdigit, codes or ())):
            self._vague |= {"0", "1"}

    def __contains__(self, level: str) -> bool:
        return level in self._known

    def find(self, text: str) -> str | None:
        """Tries the very spelling, then case and spaces, the same number, and words for yes and no."""
        if found := self._exact.get(text):
            return found
        word = same_word(text)
        found = self._by_word.get(word) or self._by_number.get(_same_number(text))
        return found or (None if word in self._vague else self._by_answer.get(says_yes(word)))


def _unambiguous(spellings: Mapping[str, str], fold: Callable[[str], object]) -> dict[object, str]:
    found: dict[object, set[str]] = {}
    for text, level in spellings.items():
        found.setdefault(fold(text), set()).add(level)
    found.pop(None, None)
    return {folded: min(levels) for folded, levels in found.items() if len(levels) == 1}


def without_codes(merge: Mapping[str, str], codes: Iterable[str]) -> dict[str, str]:
    """Drops these codes, in any spelling, from a column's merges."""
    words = set(map(same_word, codes))
    return {code: level for code, level in merge.items() if same_word(code) not in words}
