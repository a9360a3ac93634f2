import io
import re
import zipfile
from dataclasses import dataclass, field
from datetime import time

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from odf import number, style, table, text
from odf.opendocument import OpenDocumentSpreadsheet

from riskcore import InputError
from riskcore.detection_limits import SIDES, beyond
from riskcore.messages.notices import paragraph
from riskcore.sources.files import read_cells
from riskcore.sources.options import ColumnOptions, ReadOptions
from tests.simulate import read

NAN = np.nan
ROWS = [["id", "age", "hb"], [1, 61, 12.5], [2, 70, 9.5], [3, 55, 14.5]]
CLEAN = pd.DataFrame(ROWS[1:], columns=ROWS[0], dtype=float)


@dataclass
class Tab:
    """A cell is a value, or a number with its format. Places count from 0."""

    rows: list
    more: dict = field(default_factory=dict)
    merged: tuple = ()  # top, left, bottom, right
    hidden_rows: tuple = ()
    hidden: bool = False

    def cells(self):
        cells = {(i, j): cell for i, row in enumerate(self.rows) for j, cell in enumerate(row)}
        for (row, column), cell in sorted((cells | self.more).items()):
            if cell is not None:
                yield row, column, *(cell if isinstance(cell, tuple) else (cell, "General"))


def xlsx(**tabs):
    book = openpyxl.Workbook()
    for name, tab in tabs.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if tab.hidden else "visible"
        for row, column, value, shown in tab.cells():
            sheet.cell(row + 1, column + 1, value).number_format = shown
        for top, left, bottom, right in tab.merged:
            sheet.merge_cells(None, top + 1, left + 1, bottom + 1, right + 1)
        for row in tab.hidden_rows:
            sheet.row_dimensions[row + 1].hidden = True
    book.save(file := io.BytesIO())
    return file.getvalue()


def xls(**tabs):
    xlwt = pytest.importorskip("xlwt")
    book = xlwt.Workbook()
    book.add_sheet("Sheet")
    for name, tab in tabs.items():
        sheet = book.add_sheet(name, cell_overwrite_ok=True)
        sheet.visibility = int(tab.hidden)
        for top, left, bottom, right in tab.merged:
            sheet.merge(top, bottom, left, right)
        for row, column, value, shown in tab.cells():
            if value == "#DIV/0!":
                sheet.row(row).set_cell_error(column, value)
            else:
                sheet.write(row, column, value, xlwt.easyxf(num_format_str=shown))
        for row in tab.hidden_rows:
            sheet.row(row).hidden = True
    book.save(file := io.BytesIO())
    return file.getvalue()


def ods_cell(value, shown):
    if shown.endswith("%"):
        return table.TableCell(valuetype="percentage", value=value)
    if ":" in shown:
        hours, minutes = divmod(round(value * 1440), 60)
        named = {"stylename": "elapsed"} if "[" in shown else {}
        return table.TableCell(valuetype="time", timevalue=f"PT{hours}H{minutes}M00S", **named)
    if not isinstance(value, str):
        return table.TableCell(valuetype="float", value=value)
    if value.startswith("="):
        return table.TableCell(formula=f"of:{value}")
    cell = table.TableCell(valuetype="string")
    cell.addElement(text.P(text=value))
    if value == "#DIV/0!":
        calc = "urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0"
        cell.setAttrNS(calc, "value-type", "error")
    return cell


def ods(**tabs):
    book = OpenDocumentSpreadsheet()
    hidden = style.Style(name="hidden", family="table")
    hidden.addElement(style.TableProperties(display="false"))
    book.automaticstyles.addElement(hidden)
    book.styles.addElement(number.TimeStyle(name="long", truncateonoverflow="false"))
    book.styles.addElement(style.Style(name="elapsed", family="table-cell", datastylename="long"))
    for name, tab in tabs.items():
        sheet = table.Table(name=name, **({"stylename": "hidden"} if tab.hidden else {}))
        last = (-1, -1)
        for row, column, value, shown in tab.cells():
            if row > last[0] + 1:
                sheet.addElement(table.TableRow(numberrowsrepeated=row - last[0] - 1))
            if row > last[0]:
                line = table.TableRow(visibility="filter" if row in tab.hidden_rows else "visible")
                sheet.addElement(line)
                last = (row, -1)
            if column > last[1] + 1:
                line.addElement(table.TableCell(numbercolumnsrepeated=column - last[1] - 1))
            line.addElement(cell := ods_cell(value, shown))
            for top, left, bottom, right in tab.merged:
                if (top, left) == (row, column):
                    cell.setAttribute("numberrowsspanned", bottom - top + 1)
                    cell.setAttribute("numbercolumnsspanned", right - left + 1)
            last = (row, column)
        book.spreadsheet.addElement(sheet)
    book.save(file := io.BytesIO())
    return file.getvalue()


every_format = pytest.mark.parametrize("save", [xlsx, xls, ods])


def counts(found):
    return {(each.code, each.column): each.count for each in found.notices}


def one_column(*cells):
    return Tab([["id", "x"], *([i + 1, cell] for i, cell in enumerate(cells))])


def rewritten(data, change):
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if "worksheets/" in name else old.read(name))
    return file.getvalue()


@every_format
def test_merged_cells_fill_their_range_but_titles_and_headings_stay_what_they_are(save):
    rows = [
        ["The ward's patients"],
        ["id", "Pressure", None, "died"],
        [None, "before", "after"],
        [1, 120, 110, 0],
        [None, 130, None, 0],
        ["Second ward"],
        [2, 140, 150, 1],
        [None, 145, 155, 1],
        ["Source: the ward book"],
    ]
    wide = [(row, 0, row, 3) for row in (0, 5, 8)]
    header = [(1, 0, 2, 0), (1, 1, 1, 2), (1, 3, 2, 3)]
    found = read(
        save(Data=Tab(rows, merged=(*wide, *header, (3, 0, 4, 0), (4, 1, 4, 2), (6, 0, 7, 0))))
    )
    assert found.frame.to_dict("list") == {
        "id": [1, 1, 2, 2],
        "before": [120, 130, 140, 145],
        "after": [110, 130, 150, 155],
        "died": [0, 0, 1, 1],
    }
    assert (counts(found)["merged_cells", None], counts(found)["heading_rows", None]) == (3, 1)


@every_format
def test_cells_that_are_merged_for_looks_make_no_copies(save):
    rows = [["id", "age", None, "hb"], [1, 61, None, 12.5], [], [2, 70, None, 9.5]]
    merged = ((0, 1, 0, 2), (1, 0, 2, 0), (1, 1, 2, 2), (1, 3, 2, 3), (3, 1, 3, 2))
    pd.testing.assert_frame_equal(read(save(Data=Tab(rows, merged=merged))).frame, CLEAN[:2])


@every_format
def test_a_hidden_sheet_is_read_only_if_it_is_chosen(save):
    old = Tab(ROWS + ROWS[1:], hidden=True)
    data = save(Old=old, Data=Tab(ROWS))
    assert (len(read(data).frame), len(read(data, sheet="Old").frame)) == (3, 6)
    assert "Hidden sheets were passed over: “Old”" in paragraph(read(data).notices)
    with pytest.raises(InputError, match=r"hidden one.*“Old”"):
        read(save(Old=old))


@every_format
def test_hidden_rows_and_errors_are_counted(save):
    tab = one_column(1.5, "#DIV/0!", None, "#DIV/0!", 2.5)
    tab.hidden_rows = (1, 3, 9)
    found = read(save(Data=tab), columns={"x": ColumnOptions(blank_as="0")})
    assert found.frame["x"].tolist() == pytest.approx([1.5, NAN, 0, NAN, 2.5], nan_ok=True)
    assert (counts(found)["hidden_rows", None], counts(found)["error_cells", "x"]) == (2, 2)


@pytest.mark.parametrize("save", [xlsx, ods])
def test_formulas_without_a_result_are_counted(save):
    found = read(save(Data=one_column(1.5, "=A3*2", "=A4*2")))
    assert (found.frame["x"].count(), counts(found)["uncomputed_cells", "x"]) == (1, 2)


@pytest.mark.parametrize(("stored", "values"), [((0, 0), [NAN, NAN]), ((0, 4), [0, 4])])
def test_zeros_that_stand_in_for_every_result_are_no_values(stored, values):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "x"])
        for row, result in enumerate(stored, 1):
            sheet.write(row, 0, row)
            sheet.write_formula(row, 1, f"=A{row + 1}*4-4", None, result)
    assert read(file.getvalue()).frame["x"].tolist() == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize(
    ("save", "place", "cell"),
    [
        (xlsx, (1_048_575, 16_383), "XFD1048576"),
        (xlsx, (2, 16_383), "XFD3"),
        (xlsx, (999_999, 1), "B1000000"),
        (xlsx, (500, 40), "AO501"),
        (ods, (1_048_575, 1023), "AMJ1048576"),
        (xls, (65_535, 255), "IV65536"),
    ],
)
def test_a_stray_cell_is_skipped_with_a_note(save, place, cell):
    found = read(save(Data=Tab(ROWS, {place: 7})))
    pd.testing.assert_frame_equal(found.frame, CLEAN)
    assert f"at {cell}, 1 stray cell" in paragraph(found.notices)
    other = read(save(Notes=Tab([["Read me"]], {place: 7}), Data=Tab(ROWS)))
    pd.testing.assert_frame_equal(other.frame, CLEAN)


@every_format
def test_a_patient_far_below_the_others_is_no_stray(save):
    tab = Tab(ROWS[:3], {(5000, column): cell for column, cell in enumerate(ROWS[3])})
    found = read(save(Data=tab))
    pd.testing.assert_frame_equal(found.frame, CLEAN)
    assert found.cells.lines.tolist() == [2, 3, 5001]


@every_format
def test_percent_cells_are_read_as_they_are_shown(save):
    tab = one_column((0.15, "0%"), "<10%", (0.07, "0.0%"), (0.01234, "0.000%"), (1, "0%"))
    tab.more = {(60_000, 200): "stray"}
    found = read(save(Data=tab))
    assert (found.frame["x"].tolist(), found.inputs["x"].unit) == (
        [15, beyond(10, SIDES["<"]), 7, 1.234, 100],
        "%",
    )
    mixed = read(save(Data=one_column((0.15, "0%"), (0.2, "0%"), 0.3)))
    assert counts(mixed)["bare_among_percentages", "x"] == 1


@pytest.mark.parametrize("save", [xlsx, xls])
def test_a_printed_percent_sign_scales_nothing(save):
    assert read(save(Data=one_column((15, '0"%"'), (7, r"0\%")))).frame["x"].tolist() == [15, 7]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb'<c (r="\w+") ([^>]*)>', rb"<c \2 \1>", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
    ],
)
def test_other_programs_markup_gives_the_same(change):
    data = rewritten(xlsx(Data=one_column((0.15, "0%"), (0.5, "0%"))), change)
    assert read(data).frame.to_dict("list") == {"id": [1, 2], "x": [15, 50]}


@every_format
@pytest.mark.parametrize(
    ("shown", "hours"),
    [("[h]:mm", [12, 36.5, 24, 1800]), ("h:mm", [12, 36.5, 24, 1800]), ("[h]:mm", [0, 6.25])],
)
def test_elapsed_times_are_hours(save, shown, hours):
    found = read(save(Data=one_column(*((each / 24, shown) for each in hours))))
    assert (found.frame["x"].tolist(), found.inputs["x"].unit) == (hours, "hours")


@every_format
def test_times_of_day_stay_as_they_are(save):
    cells = read_cells(save(Data=one_column((0.5, "h:mm"), (0.25, "h:mm"))), ReadOptions())
    assert cells.frame["x"].tolist() == [str(time(12)), str(time(6))]


def test_a_sheet_or_row_of_nothing_but_failures_says_so():
    with pytest.raises(InputError, match="formulas have no stored results"):
        read(xlsx(Data=Tab([["a", "b"], ["=1", "=2"]])))
    found = read(xlsx(Data=Tab([*ROWS, ["#N/A"] * 3])))
    assert (len(found.frame), counts(found)["failed_rows", None]) == (3, 1)


@pytest.mark.parametrize("save", [xlsx, xls])
def test_a_negative_code_among_dates_is_no_date(save):
    data = save(Data=one_column((45322, "yyyy-mm-dd"), (-99, "yyyy-mm-dd")))
    assert read(data, missing=("-99",)).frame["x"].tolist() == [pd.Timestamp("2024-01-31"), pd.NaT]


def test_long_identifiers_keep_every_digit():
    long = [12345678901234567891, 12345678901234567892]
    data = rewritten(
        xlsx(Data=one_column(91, 92)), lambda xml: xml.replace(b"<v>9", b"<v>1234567890123456789")
    )
    for each in (data, ods(Data=one_column(*long))):
        assert read(each).frame["x"].tolist() == list(map(str, long))


def test_a_marker_in_a_percent_cell_is_still_a_marker():
    book = openpyxl.Workbook()
    for row in [("age", "share"), (50, 0.15), (60, -99), (70, 0.2)]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = "0%"
    book.save(buffer := io.BytesIO())
    assert read(buffer.getvalue(), missing=("-99",)).frame.share.fillna(-1).tolist() == [15, -1, 20]
