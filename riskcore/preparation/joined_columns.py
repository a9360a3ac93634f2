"""What every step that reads a further table gives back."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from riskcore.arrays import Bools, Floats
from riskcore.notices import Notice
from riskcore.sources.cells import Column, Joined
from riskcore.sources.further_tables import Coded
from riskcore.sources.normalisation import is_missing, tidy
from riskcore.text import quoted

_MOST_NAMED = 8
_MOST_LISTED = 200
_COMMON = 0.3
_ENOUGH_TO_MISS_IT = 20  # patients; by chance, none of them has it less than once in 1,000 times


@dataclass(frozen=True)
class JoinedColumns:
    columns: list[Column]
    learnt: Joined
    has_any: Bools  # for each row of the main table
    notices: list[Notice]


def is_common(has: int, patients: int, training: bool, new_names: bool = False) -> bool:
    """Whether many patients have something or, in a new table, whether they still may.

    A few patients may all lack it by chance, unless their table has names that training never saw.
    """
    if training:
        return has >= _COMMON * patients
    return has > 0 or (patients < _ENOUGH_TO_MISS_IT and not new_names)


def column_of_numbers(name: str, values: Floats) -> Column:
    coded = pa.array(values, from_pandas=True).dictionary_encode()  # results repeat; casts are slow
    texts = coded.dictionary.cast(pa.string()).take(coded.indices)
    return Column(pa.chunked_array([texts]), name, computed=True)


def named(table: str, code: str, names: list[str], count: int = 0) -> list[Notice]:
    """Gives a notice about some tests or codes, if there are any."""
    more = len(names) - _MOST_NAMED
    shown = quoted(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
    values: dict[str, Any] = {"table": table, "names": shown, "all": tuple(names[:_MOST_LISTED])}
    return [Notice(code, None, count, values)] if names else []


def labels_of(coded: Coded) -> list[str]:
    """Gives each different name as people know it, and "" for a missing one. NA is sodium."""
    texts = (tidy(text or "") for text in coded.distinct.texts.to_pylist())
    labels = coded.distinct.codes
    return ["" if is_missing(t) and t.upper() != "NA" else labels.get(t, t) for t in texts]
