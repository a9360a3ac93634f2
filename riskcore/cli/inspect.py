"""`riskcore inspect`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.terminal import print_blocks, print_json, remark
from riskcore.errors import InputError
from riskcore.sources.options import ReadOptions


def inspect(
    file: options.File,
    settings: Annotated[
        Path | None, Option(help="Saved settings, to show the prepared table.")
    ] = None,
    table: options.FurtherTables = None,
    write_dictionary: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the columns as a sheet to fill in: .xlsx or .csv."),
    ] = None,
    as_json: options.AsJson = False,
    *,
    described: options.ColumnsDescribed,
    reading: ReadOptions,
) -> None:
    """Show how a file is read: its rows, its columns, and every guess and repair."""
    from riskcore.cli import outputs
    from riskcore.cli.further_tables import paths_of, tables_of
    from riskcore.cli.settings import settings_of, with_described
    from riskcore.cohort.excluded_columns import IDENTIFIER, PERSONAL, unusable_columns
    from riskcore.editing.small_codes import small_codes
    from riskcore.exports.column_sheet import column_sheet
    from riskcore.exports.result_tables import for_excel, to_csv
    from riskcore.exports.xlsx_table import write_workbook
    from riskcore.inputs.typos import far_by_column, far_notice, find_typos
    from riskcore.messages.notices import LEFT_OUT, all_worded
    from riskcore.report.blocks import Items, Text
    from riskcore.report.content.cohort import columns_table
    from riskcore.sources.files import load
    from riskcore.sources.further_tables import FurtherTable
    from riskcore.study.training.train import Upload
    from riskcore.text import counted, quoted

    if out := write_dictionary:
        outputs.check_output(out, file, settings, described.dictionary, *paths_of(table))
        if out.exists():
            raise InputError(
                f"“{out}” exists, and may have been filled in. Give another name, or delete it first."
            )
    chosen = settings_of(settings, reading)
    tables = tables_of(table, chosen.preparation if settings else None)
    upload = Upload(file.name, load(file), tables=tables)
    chosen = with_described(chosen, described, upload)
    own = chosen.table(upload.data, tables)
    read = chosen.recipe.apply(own)
    if out:
        sheet, workbook = column_sheet(own, chosen), outputs.is_workbook(out)
        with outputs.writing(out) as target:
            if workbook:
                write_workbook(sheet, target, out.parent)
            else:
                target.write(for_excel(to_csv(sheet)))
        remark(f"Saved {out}. Fill it in, and give it with --dictionary.")
    far = far_by_column(find_typos(read, chosen.reading, read.inputs))
    notes = all_worded([*read.notices, *map(far_notice, far.values())])
    for name, why in unusable_columns(read).items():
        if why in (IDENTIFIER, PERSONAL):
            notes.append(f"“{name}” {LEFT_OUT[why]}, so it starts out excluded.")
    if codes := small_codes(own, chosen):
        notes.append(
            f"Read as amounts, though they may be codes: {quoted(codes)}. To read them as categories, "
            "give --codes-as-categories, or train with --categorical for each."
        )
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
