"""Settings for reading a file that change none of its cells, which is often a slip in typing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from riskcore.errors import InputError
from riskcore.inputs.table import Table
from riskcore.notices import Notice
from riskcore.sources.cells import Column
from riskcore.sources.missing_values import marker_key
from riskcore.sources.normalisation import name_key
from riskcore.sources.numbers import parse_number
from riskcore.sources.options import ColumnOptions, ReadOptions
from riskcore.text import quoted

IDLE = ("marker_list", "idle_marker", "idle_label", "idle_blank", "idle_order")


def unmatched(texts: Iterable[str], columns: Iterable[Column]) -> list[str]:
    """Picks the values that no cell holds, in any spelling, as a code or as its label."""
    left = list(texts)
    for column in columns:
        for text in list(left):
            with suppress(ValueError):
                is_grouped = re.fullmatch(r"[1-9]\d{0,2},\d{3}", text)
                if not is_grouped and (column.plain == float(marker_key(text))).any():
                    left.remove(text)
        if not left:
            break
        rows = slice(None) if column.codes else np.isnan(column.plain)
        cells = column.take(np.arange(len(column.texts))[rows]).distinct()[0]
        held = set(map(marker_key, [*cells, *filter(None, map(column.codes.get, cells))]))
        held |= {marker_key(str(n.value("."))) for n in map(parse_number, cells[:1000]) if n}
        left = [text for text in left if marker_key(text) not in held]
    return left


def parts_of(marker: str) -> tuple[str, ...]:
    """Takes a marker for a list. Spaces part only numbers."""
    between = "[,;]" if re.search(r"[^\W\d]", marker) else "[,; ]"
    return tuple(filter(None, map(str.strip, re.split(between, marker))))


def codes_in(marker: str, columns: Sequence[Column]) -> tuple[str, ...]:
    """The parts of a marker that matches no cell, if it seems to be a list of which one code does, or all."""
    parts = parts_of(marker)
    codes = [part for part in parts if re.fullmatch(r"-?[1-9]\d*(\.\d+)?", part)]
    if len(parts) < 2 or re.fullmatch(r"-?\d+,0+", marker):
        return ()
    is_list = len(unmatched(codes, columns)) < len(codes) or not unmatched(parts, columns)
    return parts if is_list else ()


def idle_markers(
    markers: Iterable[str], columns: Sequence[Column], name: str | None = None
) -> Iterator[Notice]:
    """`name` is that of the one column which the markers are for."""
    for marker in unmatched(markers, columns):
        parts = codes_in(marker, columns)
        yield Notice("marker_list" if parts else "idle_marker", name, values={"text": marker})


def refuse_lists(markers: Iterable[str], columns: Sequence[Column]) -> None:
    """Refuses a marker that matches no cell as it stands, though its parts would."""
    for marker in unmatched(markers, columns):
        if parts := codes_in(marker, columns):
            raise InputError(
                f"No cell holds “{marker}”. If you mean {quoted(parts, ' and ')}, write "
                f"“{'; '.join(parts)}”. If it is one number, write it with a decimal point, and "
                "leave thousands unmarked."
            )


def idle_settings(table: Table, options: ReadOptions) -> Iterator[Notice]:
    """Each marker, label, renaming or other choice that has no effect on a training file."""
    if options.inherited:
        return
    own = [column for column in table.sources.values() if not column.computed]
    yield from idle_markers(options.missing, own)
    if not table.times and (options.day_first is not None or options.time_zone):
        yield Notice("idle_dates")
    if options.sheet and not table.cells.sheets:
        yield Notice("idle_sheet")
    written = {name_key(column.name) for column in table.cells.columns}
    for old, new in options.rename.items():
        if written.isdisjoint(map(name_key, (old, new))):
            yield Notice("idle_column", values={"name": old})
    for name, chosen in options.columns.items():
        if name in table.sources:
            yield from _of_column(table, name, chosen)
        # A formula's column may have a label, a unit and confirmed cells.
        elif chosen != ColumnOptions(
            label=chosen.label, unit=chosen.unit, confirmed=chosen.confirmed
        ):
            yield Notice("idle_column", values={"name": name})


def _of_column(table: Table, name: str, chosen: ColumnOptions) -> Iterator[Notice]:
    column = table.sources[name]
    yield from idle_markers(chosen.missing, [column], name)
    # A dictionary lists codes that nobody has, and a file may hold the labels in their place.
    words = [*chosen.merge, *chosen.merge.values()]
    idle = unmatched(chosen.merge, [column])
    fits = idle and chosen.labelled and len(unmatched(words, [column])) < len(words)
    for value in () if fits else idle:
        yield Notice("idle_label", name, values={"text": value})
    if chosen.blank_as is not None and unmatched([""], [column]):
        yield Notice("idle_blank", name)
    if chosen.day_first is not None and table.inputs[name].kind != "date":
        yield Notice("idle_order", name)
