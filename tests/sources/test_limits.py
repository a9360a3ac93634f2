"""Small files that hold a large table are refused before the table is made."""

import io
import struct
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter
import xlwt
from pyarrow import parquet

from riskcore.errors import InputError
from riskcore.sources import delimited, limits
from riskcore.sources.bundles import TableFile
from riskcore.sources.files import read_cells
from riskcore.sources.further_tables import FurtherTable
from riskcore.sources.options import ReadOptions
from riskcore.sources.workbooks import ods, xlsx

TEXT = "long" * 500
ROWS = 200


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_xlsx(text, rows, columns=1, merged=False):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["note"] * columns)
        if merged:
            sheet.write_column(0, 1, ["id", *range(rows)])
            sheet.merge_range(1, 0, rows, 0, text)
        else:
            sheet.write_column(1, 0, [text] * rows)
    return file.getvalue()


def as_xls(text, rows):
    sheet = (book := xlwt.Workbook()).add_sheet("a")
    for row in range(rows + 1):
        sheet.write(row, 0, text if row else "note")
    book.save(file := io.BytesIO())
    return file.getvalue()


def as_ods(text, rows, columns=1):
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>".format
    spaces = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("table", "text")
    )
    content = (
        f'<table:table {" ".join(spaces)} table:name="a">'
        f"<table:table-row>{cell('note') * columns}</table:table-row>"
        f'<table:table-row table:number-rows-repeated="{rows}">{cell(text)}</table:table-row>'
        "</table:table>"
    )
    return zipped({"mimetype": "", "content.xml": content})


def as_xlsb(text, rows):
    def number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)

    def record(kind, body=b""):
        return number(kind) + number(len(body)) + body

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    cells = (
        record(0, struct.pack("<I13x", row)) + record(7, struct.pack("<3I", 0, 0, row > 0))
        for row in range(rows + 1)
    )
    extent = record(148, struct.pack("<4I", 0, rows, 0, 0))
    strings = (record(19, b"\0" + wide(each)) for each in ("note", text))
    sheets = record(156, bytes(8) + wide("r") + wide("a")) + record(144)
    link = '<Relationships><Relationship Id="r" Target="worksheets/sheet1.bin"/></Relationships>'
    root = (
        '<Relationships><Relationship Id="r" Target="xl/workbook.bin" Type="http://schemas.'
        'openxmlformats.org/officeDocument/2006/relationships/officeDocument"/></Relationships>'
    )
    parts = {
        "_rels/.rels": root,
        "xl/workbook.bin": sheets + record(157),
        "xl/_rels/workbook.bin.rels": link,
        "xl/sharedStrings.bin": record(159, struct.pack("<2I", rows + 1, 2)) + b"".join(strings),
        "xl/worksheets/sheet1.bin": extent
        + record(145)
        + b"".join(cells)
        + record(146)
        + record(130),
    }
    return zipped(parts)


def as_parquet(text, rows, **options):
    parquet.write_table(pa.table({"note": [text] * rows}), file := io.BytesIO(), **options)
    return file.getvalue()


def as_stata(text, rows):
    frame = pd.DataFrame({"note": [text] * rows})
    frame.to_stata(file := io.BytesIO(), version=118, convert_strl=["note"], write_index=False)
    return file.getvalue()


BY_DIFFERENCES = {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}
WRITERS = {
    "xlsx": as_xlsx,
    "merged": lambda text, rows: as_xlsx(text, rows, merged=True),
    "xls": as_xls,
    "ods": as_ods,
    "xlsb": as_xlsb,
    "Parquet": as_parquet,
    "Parquet by differences": lambda text, rows: as_parquet(text, rows, **BY_DIFFERENCES),
    "Stata": as_stata,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_text_counts_once_for_each_cell_that_has_it(kind, monkeypatch):
    data = WRITERS[kind](TEXT, ROWS)
    monkeypatch.setattr(limits, "MOST_REPEATED_BYTES", 1.1 * len(TEXT) * ROWS)
    monkeypatch.setattr(limits, "MOST_BYTES", 1.1 * len(TEXT) * ROWS)
    assert read_cells(data, ReadOptions(header_row=1)).frame.note.tolist() == [TEXT] * ROWS
    monkeypatch.setattr(limits, "MOST_BYTES", 0.9 * len(TEXT) * ROWS)
    if kind in ("xlsx", "xlsb"):
        monkeypatch.delattr(xlsx, "_values")  # which would copy the text into every cell
    with pytest.raises(InputError, match="once unpacked"):
        read_cells(data, ReadOptions(header_row=1))


def test_a_small_workbook_has_a_lower_limit_on_its_text():
    with pytest.raises(InputError, match="repeats long texts"):
        read_cells(as_xlsx("long" * 8000, 9000), ReadOptions())


@pytest.mark.parametrize("options", [{}, BY_DIFFERENCES])
def test_a_further_table_is_measured_before_it_is_shown(options, monkeypatch):
    table = FurtherTable("a", TableFile("a", as_parquet(TEXT, ROWS, **options)), ReadOptions())
    assert len(table.start()) == ROWS
    monkeypatch.setattr(limits, "MOST_BYTES", 0.9 * len(TEXT) * ROWS)
    with pytest.raises(InputError, match="once unpacked"):
        table.start()


@pytest.mark.parametrize("separator", ",\t;| ")
def test_a_wide_text_is_refused_before_its_header_is_looked_for(separator, monkeypatch):
    monkeypatch.delattr(delimited, "find_header")
    monkeypatch.delattr(delimited, "names_found")
    row = separator.join(["0.12345678901234"] * (limits.MOST_COLUMNS + 1))
    with pytest.raises(InputError, match="10,000 columns"):
        read_cells(f"Title\n{row}\n{row}\n".encode(), ReadOptions(), {"age": ""})


def test_a_row_may_be_longer_than_any_cell():
    text = "a,b\n" + f"{'x' * 100_000},{'y' * 100_000}\n" * 2
    assert read_cells(text.encode(), ReadOptions()).frame.shape == (2, 2)


@pytest.mark.parametrize("write", [as_xlsx, as_ods])
def test_a_wide_sheet_is_refused_at_its_first_row(write, monkeypatch):
    monkeypatch.setattr(limits, "MOST_COLUMNS", 5)
    assert len(read_cells(write("a", 3, 5), ReadOptions(header_row=1)).columns) == 5
    monkeypatch.delattr(xlsx, "_Markup")
    monkeypatch.delattr(ods, "sheet_of")
    with pytest.raises(InputError, match="5 columns"):
        read_cells(write("a", 3, 6), ReadOptions())
