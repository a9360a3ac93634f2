"""Adding the further tables' columns to the main table's cells, before any of them is converted."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.errors import Flag, InputError
from riskcore.inputs.schema import NO_MAPPING, FileMapping
from riskcore.inputs.table import Table, find_column
from riskcore.inputs.times import Times
from riskcore.notices import Notice
from riskcore.preparation.codes import flag_codes
from riskcore.preparation.joined_columns import JoinedColumns
from riskcore.preparation.keys import Keys
from riskcore.preparation.records import summarise
from riskcore.preparation.steps import Preparation, times_of
from riskcore.preparation.table_steps import Codes, Join, Records, Timed
from riskcore.preparation.windows import Window
from riskcore.sources.bundles import Tables
from riskcore.sources.cells import Cells, Column, Joined
from riskcore.sources.further_tables import Coded, FurtherTable, find_table, taken_or_blank
from riskcore.sources.missing_values import marker_key
from riskcore.sources.normalisation import name_key
from riskcore.sources.options import ReadOptions
from riskcore.text import counted, quoted

# Finds a key and an origin among the cells, and converts the origin.
Convert = Callable[[Cells, Sequence[str]], Table]


def _lacking(name: str, tables: Tables) -> InputError:
    others = f", or give one of {quoted(tables)} that name" if tables else ""
    problem = f"The table “{name}” is needed, and was not given. Add it"
    return InputError(problem, Flag(f"--table {name}=FILE"), f"{others}.")


def joined(
    cells: Cells,
    preparation: Preparation,
    tables: Tables,
    convert: Convert,
    missing: tuple[str, ...],
    learnt: Sequence[Joined] | None = None,
    mapping: FileMapping = NO_MAPPING,
) -> Cells:
    """Runs each step that reads a table.

    A new file comes with what training `learnt`. It may have a table's columns in place of the table.
    """
    for index, step in enumerate(preparation.further):
        known = learnt[index] if learnt else None
        if (file := find_table(tables, step.table)) is None:
            if known is None:
                raise _lacking(step.table, tables)
            cells = replace(cells, joined=(*cells.joined, Joined()))
            continue
        options = preparation.tables.get(step.table, ReadOptions())
        markers = (*missing, *options.missing, *(known.missing if known else ()))
        options = replace(options, missing=tuple(dict.fromkeys(markers)))
        table = FurtherTable(step.table, file, options, mapping.tests_of(step.table))
        made = _run_step(step, table, cells, convert, known)
        presumed: tuple[tuple[str, float], ...] = ()
        while known is None and made.learnt.presumed != presumed:  # one code can hide another
            presumed = made.learnt.presumed
            made = _run_step(step, table, cells, convert, None, presumed)
        of_reading = [each for each in table.notices if each not in cells.notices]
        made = replace(made, notices=of_reading + made.notices)
        cells = _added(cells, step, made, options.missing, known is None)
    return cells


def _run_step(
    step: Join,
    table: FurtherTable,
    cells: Cells,
    convert: Convert,
    known: Joined | None,
    presumed: tuple[tuple[str, float], ...] = (),
) -> JoinedColumns:
    main = convert(cells, step.needs)
    try:
        key, *origin = (find_column(main, name) for name in step.needs)
    except InputError as error:
        problem = f"The table “{step.table}” cannot be matched to the main one. "
        raise InputError(problem, *error.args) from None
    keys = Keys(step.table, main.sources[key], not isinstance(step, Codes))
    training = known is None
    if not isinstance(step, Timed):
        made = _one_to_one(step, table, keys, cells, known)
        return replace(made, notices=keys.notices(made.has_any, training))
    start, zone = _origin(main, origin[0]) if origin else (None, "")
    window = Window(step, table, keys, start, known, zone)
    if isinstance(step, Records):
        made = summarise(step, table, window, len(cells), known, presumed)
    else:
        assert isinstance(step, Codes)
        made = flag_codes(step, table, window, len(cells), known)
    of_keys = keys.notices(made.has_any, training)
    notices = [*window.notices(training), *of_keys, *made.notices]
    learnt = window.learnt(made.learnt)
    return replace(made, learnt=learnt, notices=notices)


def _origin(main: Table, name: str) -> tuple[Times | Floats, str]:
    """Where each row's window is measured from, and the zone that the user gave for it."""
    input = main.inputs[name]
    origin = main.frame[name].to_numpy(float) if input.kind == "number" else times_of(main, name)
    return origin, input.zone


def _one_to_one(
    step: Join, table: FurtherTable, keys: Keys, cells: Cells, known: Joined | None
) -> JoinedColumns:
    key, others = table.whole(step.key)
    records, rows = keys.pairs(Coded.of(key))
    records = np.arange(len(key.texts))[records]
    source = np.full(len(cells), -1)
    source[rows] = records
    again = records != source[rows]
    differs = np.zeros(int(again.sum()), dtype=bool)
    for column in others if again.any() else ():
        index = column.distinct()[1]
        differs |= index[records[again]] != index[source[rows[again]]]
    if differs.any():
        repeated = key.take(records[again][differs]).distinct()[0]
        raise InputError(
            f"The table “{step.table}” has several different rows for {counted(len(repeated), 'key')}, such as "
            f"{quoted(repeated[:3])}. Keep one row each, or summarise it as records."
        )
    taken = set(map(name_key, known.headings if known else (c.name for c in cells.columns)))
    # The main table's markers reach these columns when they are converted.
    own_markers = [each for each in table.options.missing if each not in cells.options.missing]
    columns = []
    for column in others:
        apart = f"{column.name} ({step.table})"
        clashes = name_key(apart if known else column.name) in taken
        columns.append(_of_rows(column, source, apart if clashes else column.name, own_markers))
    if known:
        columns = [column for column in columns if name_key(column.name) in taken]
    return JoinedColumns(columns, Joined(), source >= 0, [])


def _of_rows(column: Column, source: Ints, name: str, missing: Sequence[str]) -> Column:
    if markers := set(map(marker_key, missing)):
        texts, index = column.distinct()
        is_marker = np.array([marker_key(text) in markers for text in texts])
        source = np.where(is_marker[index[source]], -1, source)
    return replace(taken_or_blank(column, source), name=name)


def _added(
    cells: Cells, step: Join, made: JoinedColumns, missing: tuple[str, ...], training: bool
) -> Cells:
    new = {name_key(column.name) for column in made.columns}
    again = [column.name for column in cells.columns if name_key(column.name) in new]
    if again and training:
        raise InputError(
            f"The table “{step.table}” would make {quoted(again[:3])} a second time. "
            "Give its columns a prefix."
        )
    notices = [Notice("columns_replaced", None, len(again), {"table": step.table})] if again else []
    learnt = replace(made.learnt, headings=tuple(c.name for c in made.columns), missing=missing)
    columns = [c for c in cells.columns if name_key(c.name) not in new] + made.columns
    told = (*cells.notices, *made.notices, *notices)
    return replace(cells, columns=columns, notices=told, joined=(*cells.joined, learnt))
