"""Using several cores: on long columns at once, and on the next part of a file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa

_LONG = 20_000  # rows; on shorter columns, threads mostly wait for Python's lock

Result = TypeVar("Result")


class cached_apart(cached_property[Result]):
    """A cached property that threads work out at once, each for its own object.

    In Python 3.11, `cached_property` has one lock for all objects.
    """

    lock = property(lambda _: nullcontext(), lambda *_: None)


def side_by_side(rows: int, work: Callable[..., Result], *columns: Iterable[Any]) -> list[Result]:
    """Maps `work` over columns of so many `rows`. Arrow and NumPy can use every core for long ones."""
    if rows < _LONG:
        return list(map(work, *columns))
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        return list(pool.map(work, *columns))


def by_column(
    work: Callable[[str, pd.Series], Result], frame: pd.DataFrame, names: Sequence[str]
) -> list[Result]:
    """Gives `work` each name with its column. No other thread sees the frame, which is unsafe to share."""
    return side_by_side(len(frame), work, names, (frame[name] for name in names))


def ahead(parts: Iterator[Result]) -> Iterator[Result]:
    """Reads the next part while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, parts, None)
        while (part := coming.result()) is not None:
            coming = pool.submit(next, parts, None)
            yield part
