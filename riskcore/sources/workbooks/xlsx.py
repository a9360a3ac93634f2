"""Excel's zipped workbooks. Calamine reads the values, and the sheet's XML tells what it leaves out."""

import io
import posixpath
import re
import zipfile
from dataclasses import replace
from datetime import date, time
from functools import cache, cached_property
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter.utility import xl_cell_to_rowcol, xl_rowcol_to_cell

from riskcore.arrays import Bools, Ints
from riskcore.sources import limits
from riskcore.sources.cells import Percent
from riskcore.sources.limits import MOST_SHEET_CELLS, check_repeated, check_shape
from riskcore.sources.workbooks import shared_strings
from riskcore.sources.workbooks.sheet import Book, Place, Sheet, format_symbols

WORKBOOK = "xl/workbook.xml"
_BUILT_IN_PERCENT = {"9": "0%", "10": "0.00%"}
_SPARE_CELLS = 1_000_000  # empty ones, which Calamine may allocate between those that are filled
_FIRST_BYTES = 1 << 21
_CELL = b"<c "
_REFERENCE = re.compile(rb"""\br=["']([A-Z]*\d+)["']""")
_NOT_A_NUMBER = r"""^[^>]*\bt=["'][^n]"""


def open_xlsx(data: bytes) -> Book:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return Book(_visible(book), _Package(data, book).read)


def open_xlsb(data: bytes) -> Book:
    """The binary kind, of which only the values are known."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    archive = zipfile.ZipFile(io.BytesIO(data))

    @cache
    def text_size() -> int:
        sizes = shared_strings.sizes_in_binary(_strings(archive))
        sheets = (n for n in archive.namelist() if re.fullmatch(r"(?i)xl/worksheets/[^/]*bin", n))
        places = (shared_strings.places_in_binary(archive.read(name)) for name in sheets)
        return sum(shared_strings.total_size(sizes, each) for each in places)

    def read(name: str) -> Sheet:
        check_repeated(text_size(), len(data))
        return _values(book, name)

    return Book(_visible(book), read)


def _strings(archive: zipfile.ZipFile) -> bytes:
    names = (name for name in archive.namelist() if name.lower().startswith("xl/sharedstrings."))
    return next(map(archive.read, names), b"")


def _visible(book: CalamineWorkbook) -> dict[str, bool]:
    return {
        sheet.name: sheet.visible == SheetVisibleEnum.Visible
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    }


def _values(book: CalamineWorkbook, name: str) -> Sheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    check_shape(sheet.height, sheet.width, MOST_SHEET_CELLS)
    values = np.array(sheet.to_python(), dtype=object).reshape(sheet.height, sheet.width)
    top, left = sheet.start or (0, 0)
    rows, columns = top + np.arange(sheet.height), left + np.arange(sheet.width)
    return Sheet(values, rows, columns, sheet.merged_cell_ranges or ())


class _Markup:
    """A sheet's XML, cut at the start of each cell so that all cells are searched at once."""

    def __init__(self, xml: bytes) -> None:
        if prefix := re.search(rb"<(\w+:)worksheet\b", xml[:2000]):
            xml = xml.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
        references = self._cut(xml)
        if references.null_count or b"<c>" in xml:
            references = self._cut(_with_references(xml))
        letters = references.field("column").dictionary_encode()
        known = [xl_cell_to_rowcol(f"{each.decode()}1")[1] for each in letters.dictionary.tolist()]
        self.columns: Ints = np.array(known, dtype=np.int64)[np.asarray(letters.indices)]
        self.rows: Ints = np.asarray(references.field("row").cast(pa.int64())) - 1
        self.filled = ~self.matching("^[^>]*/>")

    def _cut(self, xml: bytes) -> pa.StructArray:
        self.xml = xml
        pieces = pc.split_pattern(pa.array([xml], pa.large_binary()), _CELL).values
        self._top: bytes = pieces[0].as_py()
        self.cells = pieces[1:]
        reference = r"""^(?:[^>]*\s)??r=["'](?P<column>[A-Z]+)(?P<row>\d+)"""
        return pc.extract_regex(self.cells, reference)

    def matching(self, pattern: str) -> Bools:
        return np.asarray(pc.match_substring_regex(self.cells, pattern))

    def places(self, cells: Bools) -> list[Place]:
        return list(zip(self.rows[cells].tolist(), self.columns[cells].tolist(), strict=True))

    def hidden_rows(self) -> list[int]:
        tags = re.findall(rb"""<row [^>]*\bhidden=["'](?:1|true)[^>]*""", self.xml)
        return [int(found[1]) - 1 for tag in tags if (found := _REFERENCE.search(tag))]

    def moved(self, rows: Ints, columns: Ints) -> bytes:
        """Gives the XML with each filled cell at another place."""
        cells = self.cells.tolist()
        moves = (rows != self.rows) | (columns != self.columns)
        for index in np.flatnonzero(self.filled & moves):
            reference = f'r="{xl_rowcol_to_cell(int(rows[index]), int(columns[index]))}"'
            cells[index] = _REFERENCE.sub(reference.encode(), cells[index], count=1)
        return _CELL.join([self._top, *cells])


def _with_references(xml: bytes) -> bytes:
    """Writes out the place of each row and cell that only follows the one before it."""
    row = column = -1

    def placed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        given = _REFERENCE.search(tag[2])
        if tag[1] == b"row":
            row, column = int(given[1]) - 1 if given else row + 1, -1
        else:
            row, column = xl_cell_to_rowcol(given[1].decode()) if given else (row, column + 1)
        reference = str(row + 1) if tag[1] == b"row" else xl_rowcol_to_cell(row, column)
        return tag[0] if given else b'<%b r="%b"%b>' % (tag[1], reference.encode(), tag[2])

    return re.sub(rb"<(row|c)\b([^>]*)>", placed, xml)


class _Package:
    def __init__(self, data: bytes, book: CalamineWorkbook) -> None:
        self._archive = archive = zipfile.ZipFile(io.BytesIO(data))
        self._size = len(data)
        self._book = book
        self._workbook = ElementTree.fromstring(archive.read(WORKBOOK))
        self._links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        self._text_sizes: dict[str, int] = {}  # of each sheet that has been read

    def _part(self, target: str) -> str:
        """Finds a link's entry in the zip, whose names need not agree with it in case."""
        path = posixpath.normpath(posixpath.join("/xl", target.removeprefix("xl/")))[1:].lower()
        return next(name for name in self._archive.namelist() if name.lower() == path)

    def _part_of_sheet(self, name: str) -> str:
        sheet = next(e for e in self._workbook.iterfind(".//{*}sheet") if e.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        return self._part(next(e.attrib["Target"] for e in self._links if e.get("Id") == link))

    @cached_property
    def _percent_styles(self) -> list[int]:
        if "xl/styles.xml" not in self._archive.namelist():
            return []
        styles = ElementTree.fromstring(self._archive.read("xl/styles.xml"))
        formats = _BUILT_IN_PERCENT | {
            each.get("numFmtId", ""): each.get("formatCode", "")
            for each in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        used = (style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
        return [at for at, key in enumerate(used) if "%" in format_symbols(formats.get(key, ""))]

    def read(self, name: str) -> Sheet:
        part = self._part_of_sheet(name)
        self._check_width(part)
        markup = _Markup(self._archive.read(part))
        self._check_texts(part, markup)
        sheet = self._loaded(name, part, markup)
        uncomputed = self._uncomputed(markup)
        numbers = markup.matching(r"^[^>]*[^/]>\s*(<f[^>]*>([^<]*</f>)?\s*)?<v>[^<]")
        numbers &= ~markup.matching(_NOT_A_NUMBER)

        def at(cells: Bools) -> tuple[Ints, Ints]:
            rows, columns = markup.rows[cells], markup.columns[cells]
            return sheet.rows.searchsorted(rows), sheet.columns.searchsorted(columns)

        if styles := "|".join(map(str, self._percent_styles)):
            shares = at(numbers & markup.matching(rf"""^[^>]*\bs=["']({styles})["']"""))
            sheet.values[shares] = np.fromiter(map(Percent, sheet.values[shares]), object)
        # Calamine rounds more digits than a float holds, and makes a date of a code such as −99.
        whole = numbers & markup.matching(r"<v>(-\d+|\d{16,})</v>")
        digits = pc.extract_regex(markup.cells.filter(whole), r"<v>(?P<digits>[-\d]+)").field(0)
        mended = [
            int(text) if len(text) > 15 or isinstance(value, date | time) else value
            for text, value in zip(digits.tolist(), sheet.values[at(whole)], strict=True)
        ]
        sheet.values[at(whole)] = np.array(mended, dtype=object)
        sheet.values[at(numbers & uncomputed)] = ""
        failed = {
            "error_cells": markup.places(markup.matching(r"""^[^>]*\bt=["']e["']""") & ~uncomputed),
            "uncomputed_cells": markup.places(uncomputed),
        }
        return replace(sheet, hidden_rows=markup.hidden_rows(), failed=failed)

    def _check_width(self, part: str) -> None:
        """Goes by the first rows, so that the rest need not be unpacked."""
        with self._archive.open(part) as file:
            rows = file.read(_FIRST_BYTES).split(b"row>")
        check_shape(0, len(re.findall(rb"</(?:\w+:)?c>", max(rows, key=len))))

    @cached_property
    def _string_sizes(self) -> Ints:
        return shared_strings.sizes_in_xml(_strings(self._archive))

    def _check_texts(self, part: str, markup: _Markup) -> None:
        at_most = len(markup.cells) * int(self._string_sizes.max(initial=0))
        if at_most > limits.MOST_REPEATED_BYTES / 10:
            places = shared_strings.places_in_xml(markup.cells)
            self._text_sizes[part] = shared_strings.total_size(self._string_sizes, places)
        check_repeated(sum(self._text_sizes.values()), self._size)

    def _loaded(self, name: str, part: str, markup: _Markup) -> Sheet:
        """Calamine allocates every cell up to the farthest, so it gets a copy without any wide gaps."""
        rows, columns = (np.unique(each[markup.filled]) for each in (markup.rows, markup.columns))
        check_shape(len(rows), len(columns), MOST_SHEET_CELLS)
        extent = (rows.max(initial=0) + 1) * (columns.max(initial=0) + 1)
        if extent - len(rows) * len(columns) < _SPARE_CELLS and columns.max(initial=0) < 1000:
            return _values(self._book, name)
        xml = markup.moved(rows.searchsorted(markup.rows), columns.searchsorted(markup.columns))
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for entry in self._archive.namelist():
                if entry == part or not entry.startswith("xl/worksheets/"):
                    archive.writestr(entry, xml if entry == part else self._archive.read(entry))
        copy.seek(0)
        sheet = _values(CalamineWorkbook.from_filelike(copy), name)
        return replace(sheet, rows=rows[sheet.rows], columns=columns[sheet.columns])

    def _uncomputed(self, markup: _Markup) -> Bools:
        """The formulas with no result. A program that cannot calculate may also store 0 for all of them."""
        formulas = markup.matching(r"^[^>]*[^/]>\s*<f[ />]")
        if not formulas.any():
            return formulas
        settings = self._workbook.iterfind("{*}calcPr")
        to_calculate = any(each.get("fullCalcOnLoad") in ("1", "true") for each in settings)
        if to_calculate and markup.matching("<v>0</v>")[formulas].all():
            return formulas
        return formulas & ~markup.matching(r"""<v( [^>]*)?>[^<]|<is>|^[^>]*\bt=["']str["'].*<v""")
