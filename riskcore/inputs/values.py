"""A column of converted values, as an array of numbers or of positions among its levels."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.detection_limits import limits_of
from riskcore.errors import InputError
from riskcore.inputs.levels import says_yes
from riskcore.sources.cells import cell_text
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.text import quoted

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")  # 007 is a code, not a number
_BAND = re.compile(r"<-?[\d.]+|(-?\d+(?:\.\d+)?) to <-?[\d.]+|≥(-?\d+(?:\.\d+)?)")


def level_text(value: object) -> str:
    """Writes a level as it is shown and stored: 2, 2.0 and " 2" are one level, but 1.10 is not 1.1."""
    text = cell_text(value).strip()
    return re.sub(r"\.0+$", "", text) if "." in text and _PLAIN_NUMBER.fullmatch(text) else text


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column's values are numbers or Booleans, whatever its type."""
    numeric = ("floating", "integer", "mixed-integer-float", "decimal", "boolean")
    return pd.api.types.infer_dtype(column) in numeric


def as_numbers(column: pd.Series, strict: bool = True) -> Floats:
    """Reads a column as floats. Missing values become NaN, and so does text unless `strict` refuses it."""
    if not (numeric := pd.api.types.is_numeric_dtype(column.dtype)):
        column = column.astype(object)
        numbers = pd.to_numeric(column, errors="coerce")
        if strict and (text := numbers.isna() & column.notna()).any():
            raise InputError(
                f"The column “{column.name}” must hold numbers, but holds text in {text.sum():,} "
                "of its cells. Correct those cells, or leave them empty."
            )
        column = numbers
    values = column.to_numpy(dtype=float)
    if np.isinf(values).any() and (strict or numeric):
        raise InputError(
            f"The column “{column.name}” holds an infinite value. Correct it, or leave it empty."
        )
    return values


def without_sides(column: pd.Series) -> pd.Series:
    """A column in which a result beyond a limit is that limit, for what describes a range of values."""
    if column.dtype.kind != "f":
        return column
    return pd.Series(limits_of(column.to_numpy(float))[1], column.index, name=column.name)


def count_distinct(column: pd.Series, most: int | None = None) -> int:
    """Counts a column's different values, but for missing ones. Beyond `most`, it may stop counting."""
    if column.dtype.kind != "f":
        return column.nunique()
    values = column.to_numpy(float)
    if most is not None and (count := len(tally(values[:1000])[0])) > most:
        return count
    return len(tally(values)[0])


def without_gaps(values: Floats) -> Floats:
    """The numbers that are not NaN. They are copied only if some are."""
    return values[~gaps] if (gaps := np.isnan(values)).any() else values


def tally(values: Floats) -> tuple[Floats, Ints]:
    """The different numbers in rising order, and how often each occurs. NaN is left out, and −0 is 0."""
    distinct, counts = np.unique(without_gaps(values), return_counts=True)
    return distinct + 0.0, counts


def as_levels(column: pd.Series) -> tuple[Ints, list[str]]:
    """Each cell's position among the levels, or −1 if it is missing. They are sorted, unless ordered."""
    codes, texts = _distinct(column)
    levels = sorted(set(texts) - {""}, key=_natural_order)
    if isinstance(column.array, pd.Categorical) and column.array.ordered:
        place = {level_text(each): at for at, each in enumerate(column.array.categories.tolist())}
        levels.sort(key=place.__getitem__)
    position = {level: index for index, level in enumerate(levels)}
    return np.array([*(position.get(text, -1) for text in texts), -1])[codes], levels


def in_order_of_codes(
    levels: Iterable[str], codes: Mapping[str, str], labels: Mapping[str, str]
) -> list[str] | None:
    """Sorts levels by the file's `codes`, or by the numbers that the user gave `labels`.

    None if some level has no code.

    >>> in_order_of_codes(["High", "Low", "2"], {}, {"10": "High", "1": "Low"})
    ['Low', '2', 'High']
    """
    numbered = {code: label for code, label in labels.items() if _PLAIN_NUMBER.fullmatch(code)}
    if not (coded := numbered | dict(codes)):
        return None
    first = {coded[code]: code for code in sorted(coded, key=_natural_order, reverse=True)}
    order = {level: _natural_order(first.get(level, level)) for level in levels}
    if any(is_text and level not in first for level, (is_text, *_) in order.items()):
        return None
    return sorted(order, key=order.__getitem__)


def as_category(
    values: pd.Series, levels: Sequence[str], codes: Mapping[str, str], labels: Mapping[str, str]
) -> pd.Series:
    """Makes a category, which is ordered if its `levels` have codes. Any other value comes last."""
    if not (order := in_order_of_codes(levels, codes, labels)):
        return values.astype("category")
    present = set(values.dropna())
    others = sorted(present - set(order), key=_natural_order)
    found = pd.Index([each for each in (*order, *others) if each in present], dtype="str")
    return values.astype(pd.CategoricalDtype(found, ordered=True))


def level_positions(column: pd.Series, known: Sequence[str]) -> Ints:
    """Finds each value in `known`. Any other level gets len(known), and a missing value −1."""
    position = {level: index for index, level in enumerate(known)}
    codes, texts = _distinct(column)
    found = [position.get(text, len(known)) if text else -1 for text in texts]
    return np.array([*found, -1])[codes]


def is_among(column: pd.Series, levels: Sequence[str]) -> Bools:
    """Which cells hold one of these levels."""
    positions = level_positions(column, levels)
    return (positions >= 0) & (positions < len(levels))


def rows_by_level(column: pd.Series, most: int, fewest: int) -> dict[str, Bools]:
    """The rows of the `most` largest levels that have `fewest` or more, and of all others together.

    A level that is left over alone keeps its name, unless so rare a name could point to a patient.
    """
    codes, levels = as_levels(column)
    sizes = np.bincount(codes[codes >= 0], minlength=len(levels))
    kept = sorted(i for i in np.argsort(-sizes, kind="stable")[:most] if sizes[i] >= fewest)
    left = [index for index in np.flatnonzero(sizes) if index not in kept]
    if len(left) == 1 and (
        sizes[left[0]] >= FEWEST_PATIENTS or says_yes(levels[left[0]]) is not None
    ):
        kept = sorted([*kept, *left])
    others = (codes >= 0) & ~np.isin(codes, kept)
    parts = {levels[index]: codes == index for index in kept}
    return parts | {"(all others)": others} if others.any() else parts


def _distinct(column: pd.Series) -> tuple[Ints, list[str]]:
    """The values that occur, as texts, and each cell's place among them or −1."""
    array = column.array
    if isinstance(array, pd.Categorical):  # pandas' own way is slow for one patient
        known = array.categories.tolist()
        codes, used = pd.factorize(array.codes)
        return codes, [level_text(known[code]) if code >= 0 else "" for code in used.tolist()]
    codes, values = pd.factorize(array.to_numpy() if column.dtype == object else array)
    return codes, [level_text(value) for value in values.tolist()]


def require_columns(present: Container[str], names: Iterable[str]) -> None:
    """Refuses data that lacks any of these columns."""
    if absent := [name for name in names if name not in present]:
        raise InputError(
            f"The model needs columns that the data lacks: {quoted(absent)}. "
            "Add them under those names; their cells may be empty."
        )


def _natural_order(text: str) -> tuple[bool, float, str]:
    if band := _BAND.fullmatch(text):
        return False, float(band[1] or band[2] or "-inf"), text
    is_number = _PLAIN_NUMBER.fullmatch(text) is not None
    return not is_number, float(text) if is_number else 0.0, text
