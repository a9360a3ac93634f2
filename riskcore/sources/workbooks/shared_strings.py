"""Measuring a sheet's text before it is read. A workbook stores a text once, however many cells have it."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskcore.arrays import Ints

_SHARED_CELL = r"""^[^>]*\bt=["']s["'][^>]*>\s*<v[^>]*>\s*(?P<place>\d{1,18})"""
_BINARY_TEXT = 19  # the type of the record BrtSSTItem
_BINARY_CELL = re.compile(rb"\x07\x0c..\x00\x00....(....)", re.DOTALL)  # BrtCellIsst


def sizes_in_xml(strings: bytes) -> Ints:
    """The size of each shared string of an xlsx workbook."""
    texts = pa.array([strings], pa.large_binary())
    items = pc.split_pattern_regex(texts, r"<(\w+:)?si\b[^>]*>").values[1:]
    return np.asarray(pc.binary_length(pc.replace_substring_regex(items, "<[^>]*>", "")))


def places_in_xml(cells: pa.Array) -> Ints:
    """Which shared string each cell has, of those that have one."""
    return np.asarray(pc.extract_regex(cells, _SHARED_CELL).drop_null().field(0).cast(pa.int64()))


def sizes_in_binary(strings: bytes) -> Ints:
    """The characters of each shared string of an xlsb workbook."""
    counts = (body[1:5] for kind, body in _records(memoryview(strings)) if kind == _BINARY_TEXT)
    return np.frombuffer(b"".join(counts), "<u4").astype(np.int64)


def places_in_binary(sheet: bytes) -> Ints:
    return np.frombuffer(b"".join(_BINARY_CELL.findall(sheet)), "<u4").astype(np.int64)


def total_size(sizes: Ints, places: Ints) -> int:
    return int(sizes[places[places < len(sizes)]].sum())


def _records(data: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Each record starts with its type and its length, in seven bits a byte."""
    at = 0

    def number() -> int:
        nonlocal at
        value = 0
        for shift in range(0, 28, 7):
            value |= (data[at] & 0x7F) << shift
            at += 1
            if data[at - 1] < 0x80:
                break
        return value

    while at < len(data):
        kind, length = number(), number()
        yield kind, data[at : at + length]
        at += length
