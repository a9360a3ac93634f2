"""Spellings that mean the same."""

import re
import unicodedata
from collections.abc import Iterable

# Exactly these, so that the category "None" and the symbol "Na" survive.
MISSING = frozenset(
    {"", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "NULL", "null", "<NA>"}
    | {".", "/", "\\N", "#N/A", "#NV", "NaT"}
)
_ERROR = re.compile(r"#[^\W\d][\w/¡]*[!?]|#¡\w+(/0)?!|\?+|#{3,}")  # #DIV/0!, in any language
_UNPRINTED = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\u200b\ufeff]")


def tidy(text: str) -> str:
    """Removes padding, doubled spaces and characters that do not print."""
    printed = text if text.isprintable() else _UNPRINTED.sub("", text)
    return " ".join(unicodedata.normalize("NFC", printed).split())


def key(text: str) -> str:
    """Folds a text, so that case, spaces and a final full stop do not matter."""
    folded = unicodedata.normalize("NFKC", tidy(text)).casefold()
    return folded.removesuffix(".") if folded[-2:-1].isalpha() else folded


def is_missing(text: str) -> bool:
    """Whether a tidy cell is blank, a usual marker such as NA, or a spreadsheet's error."""
    return text in MISSING or (text[0] in "#?" and _ERROR.fullmatch(text) is not None)


def name_key(name: str) -> str:
    """Folds a column's name, so that case and spaces do not matter."""
    return key(name).replace(" ", "")


def match_names(names: list[str], wanted: Iterable[str]) -> list[str]:
    """Spells each of `names` as in `wanted` if it alone differs from that only in case or spaces."""
    wanted = list(wanted)
    matched = list(names)
    spare: dict[str, list[int]] = {}
    exact = set(wanted)
    present = set(names)
    for index, name in enumerate(() if exact <= present else names):
        if name not in exact:
            spare.setdefault(name_key(name), []).append(index)
    for name in wanted:
        if name not in present and len(found := spare.pop(name_key(name), [])) == 1:
            matched[found[0]] = name
    return matched
