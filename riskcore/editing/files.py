"""Telling, among several uploaded files, which has the patients and what the others are."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from riskcore.editing.table_guesses import likely_main
from riskcore.errors import InputError
from riskcore.preparation.table_steps import Join
from riskcore.sources.bundles import TableFile
from riskcore.sources.cells import Cells
from riskcore.sources.further_tables import FurtherTable, sheet_names, tables_in
from riskcore.sources.normalisation import name_key
from riskcore.sources.options import ReadOptions
from riskcore.study.training.train import Upload
from riskcore.text import quoted


def named_tables(files: Sequence[TableFile]) -> dict[str, TableFile]:
    """Lists the tables in several files, each under a name of its own."""
    tables: dict[str, TableFile] = {}
    for file in files:
        for name in tables_in(file):
            taken = name_key(name) in map(name_key, tables)
            tables[f"{name} ({len(tables) + 1})" if taken else name] = file
    return tables


def _starts(tables: dict[str, TableFile]) -> dict[str, Cells]:
    """Leaves out a table that cannot be read. Its own page says why."""
    starts = {}
    for name, file in tables.items():
        with suppress(InputError):
            starts[name] = FurtherTable(name, file, ReadOptions()).start()
    return starts


def sorted_out(files: Sequence[TableFile], steps: Sequence[Join] = ()) -> Upload:
    """A file takes the name of the table that `steps` read, if it has that name or alone has its columns."""
    main = files[0]
    tables: dict[str, TableFile] = {}
    if len(files) > 1:
        tables = named_tables(files)
        starts = _starts(tables)
        used = _used(tables, starts, steps)
        spare = {name: cells for name, cells in starts.items() if name not in used}
        if not spare:
            raise InputError(
                f"None of {quoted(file.file_name for file in files)} seems to have the patients."
            )
        main = tables[likely_main(spare)]
        tables = {used.get(name, name): file for name, file in tables.items() if file != main}
    assert isinstance(main.content, bytes)
    return Upload(main.file_name, main.content, tables=tables)


def _used(
    tables: dict[str, TableFile], starts: dict[str, Cells], steps: Sequence[Join]
) -> dict[str, str]:
    headings = {name: [column.name for column in cells.columns] for name, cells in starts.items()}
    for name in tables.keys() - starts.keys():  # perhaps a header alone
        with suppress(InputError):
            headings[name] = FurtherTable(name, tables[name], ReadOptions()).headings()
    used = {n: s.table for s in steps for n in headings if name_key(n) == name_key(s.table)}
    for step in sorted(steps, key=lambda step: -len(step.reads)):
        wanted = set(map(name_key, step.reads))
        spare = (name for name in headings if name not in used)
        fitting = [name for name in spare if wanted <= set(map(name_key, headings[name]))]
        # A key alone is in the main table too.
        if len(wanted) == 1 and len(fitting) == 2 and starts.keys() & fitting:
            fitting.remove(likely_main({name: starts[name] for name in fitting if name in starts}))
        if len(fitting) == 1 and step.table not in used.values():
            used[fitting[0]] = step.table
    return used


def with_main(upload: Upload, name: str) -> tuple[Upload, str | None]:
    """Makes a further table the main one. Gives its sheet, if it is one of several."""
    if (file := upload.tables.get(name)) is None:
        return upload, name
    assert isinstance(file.content, bytes)
    tables = {key: each for key, each in upload.tables.items() if each != file}
    tables = tables_in(TableFile(upload.name, upload.data)) | tables
    sheet = name if name in sheet_names(file.content) else None
    return Upload(file.file_name, file.content, upload.simulated, tables), sheet


def with_likely_sheet(data: bytes, options: ReadOptions) -> ReadOptions:
    """Passes over a workbook's largest sheet if it has many rows for each row of another."""
    if options.sheet is not None or len(sheets := sheet_names(data)) < 2:
        return options
    starts = _starts(dict.fromkeys(sheets, TableFile("", data)))
    if not starts:
        return options
    largest = max(starts.values(), key=lambda cells: len(cells) * len(cells.columns))
    key = largest.columns[0]
    if len(key.distinct()[0]) > 0.8 * len(largest):
        return options
    listing = {}
    for name, cells in starts.items():
        keys = (each for each in cells.columns if name_key(each.name) == name_key(key.name))
        if any(len(each.distinct()[0]) == len(cells) > 20 for each in keys):
            listing[name] = cells
    return replace(options, sheet=likely_main(listing)) if listing else options
