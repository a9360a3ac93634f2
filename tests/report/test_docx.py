import io
import zipfile

import docx
from docx.oxml.ns import qn

from riskcore.report.blocks import Document, Heading, Items, Listing, Section, Text
from riskcore.report.charts.chart import Axis, Chart, Series
from riskcore.report.grid import SHADES, Checklist, ChecklistItem, Grid, Label, Square
from riskcore.report.render.docx import to_docx
from tests.simulate import HOSTILE


def opened(*blocks, title="A report"):
    return docx.Document(io.BytesIO(to_docx(Document(title, "", [Section("Part", blocks)]))))


def chart(text):
    return Chart(text, text, Axis(text), Axis(), (Series("line", (0, 1), (0, 1), text),))


def grid(text):
    lines = [
        [Label(0, 0, ""), Label(1, 0, text, columns=2)],
        [Label(0, 1, "Off"), Square(1, 1, "2%"), Square(2, 1, "40%", [text], 4, True, True)],
    ]
    return Grid(
        text, lines, [(0, "Low")], [text], [Checklist(text, "On if", [ChecklistItem(0, text)])]
    )


def everywhere(text):
    table = Listing(text, [text], [[text]], text)
    return opened(
        Text(text), Heading(text), Items([text]), table, chart(text), grid(text), title=text
    )


def test_users_text_stays_text():
    for text in HOSTILE:
        file = everywhere(text)
        assert sum(text in each.text for each in file.element.xpath("//w:t")) == 16
        assert not file.element.xpath("//w:hyperlink | //w:fldSimple | //w:instrText")
        assert not [each for each in file.part.rels.values() if each.is_external]


def test_control_characters_become_spaces():
    file = everywhere("a\x00b\x0bc\ufffed")
    assert file.paragraphs[0].text == file.core_properties.title == "a b c d"


def test_blocks_take_words_own_styles():
    file = opened(Heading("Head"), Text("Body"), Items(["Item"]), Listing("Table 1", ["A"], [[1]]))
    assert [each.style.name for each in file.paragraphs if each.text] == [
        "Title",
        "Heading 1",
        "Heading 2",
        "Body Text",
        "List Bullet",
        "Caption",
    ]
    assert file.styles["Caption"].paragraph_format.keep_with_next
    assert round(file.sections[0].page_width.mm) == 210


def test_a_long_table_repeats_its_header_and_keeps_rows_whole():
    (table,) = opened(Listing("T", ["Name", "Count"], [["a", 1000 + i] for i in range(500)])).tables
    assert len(table._tbl.xpath("w:tr[1]/w:trPr/w:tblHeader")) == 1
    assert len(table._tbl.xpath(".//w:tblHeader")) == 1
    assert len(table._tbl.xpath(".//w:cantSplit")) == 501
    name, count = (cell.paragraphs[0] for cell in table.rows[-1].cells)
    assert (count.text, count.alignment.name, name.alignment) == ("1,499", "RIGHT", None)


def test_the_risk_chart_is_a_shaded_table():
    squares, _ = opened(grid("Kidney")).tables
    assert squares.cell(2, 0).text.split() == ["Low", "Kidney"]  # no page can part it from these
    assert squares.cell(0, 1).text == squares.cell(0, 2).text == "Kidney"
    assert squares.cell(1, 2)._tc.tcPr.find(qn("w:shd")).get(qn("w:fill")) == SHADES[4][0][1:]


def test_two_narrow_charts_share_a_row_and_are_described():
    file = opened(chart("Left"), chart("Right"))
    (table,) = file.tables
    described = table._tbl.xpath("w:tr[1]//wp:docPr/@descr")
    assert described == ["Left. Left", "Right. Right"]
    images = [part.image for part in file.part.package.image_parts]
    assert {(image.content_type, image.horz_dpi) for image in images} == {("image/png", 300)}


def test_the_file_names_no_author_or_library():
    with zipfile.ZipFile(io.BytesIO(to_docx(Document("T", "", [Section("", [])])))) as archive:
        assert not [name for name in archive.namelist() if b"python-docx" in archive.read(name)]
