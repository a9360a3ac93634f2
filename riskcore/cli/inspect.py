"""`riskcore inspect`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.terminal import print_blocks, print_json
from riskcore.sources.options import ReadOptions


def inspect(
    file: options.File,
    settings: Annotated[
        Path | None, Option(help="Saved settings, to show the prepared table.")
    ] = None,
    table: options.FurtherTables = None,
    as_json: options.AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show how a file is read: its rows, its columns, and every guess and repair."""
    from riskcore.cli.further_tables import tables_of
    from riskcore.cli.settings import settings_of
    from riskcore.cohort.excluded_columns import IDENTIFIER, PERSONAL, unusable_columns
    from riskcore.inputs.typos import far_by_column, far_notice, find_typos
    from riskcore.messages.notices import LEFT_OUT, all_worded
    from riskcore.report.blocks import Items, Text
    from riskcore.report.content.cohort import columns_table
    from riskcore.sources.files import load
    from riskcore.sources.further_tables import FurtherTable
    from riskcore.text import counted, quoted

    chosen = settings_of(settings, reading)
    tables = tables_of(table, chosen.preparation if settings else None)
    read = chosen.recipe.apply(chosen.table(load(file), tables))
    far = far_by_column(find_typos(read, chosen.reading, read.inputs))
    notes = all_worded([*read.notices, *map(far_notice, far.values())])
    for name, why in unusable_columns(read).items():
        if why in (IDENTIFIER, PERSONAL):
            notes.append(f"“{name}” {LEFT_OUT[why]}, so it starts out excluded.")
    for name, further in () if settings else tables.items():
        start = FurtherTable(name, further, ReadOptions()).start()
        names = quoted(column.name for column in start.columns)
        notes.append(f"The table “{name}” has {names}. Settings say how to use it (--settings).")
    listing = columns_table(read)
    if as_json:
        columns = [
            {"name": name, "kind": kind, "missing": missing, "label": label, "unit": unit}
            for name, kind, missing, _, label, unit in listing.rows
        ]
        print_json({"rows": len(read.frame), "notes": notes, "columns": columns})
    else:
        print_blocks(Text(counted(len(read.frame), "row")), listing, Items(notes))
