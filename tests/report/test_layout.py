"""The PDF, Word and HTML reports print all of their text, inside the page, at 7 pt or more."""

import io
import math
import re
from dataclasses import replace
from itertools import combinations

import openpyxl
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text as Drawn
from pypdf import PdfReader

from riskcore.models.modular.explanation.handouts import bedside_card
from riskcore.report.blocks import Document, Heading, Items, Listing, Section, Text
from riskcore.report.charts import sizing
from riskcore.report.charts.chart import Axis, Box, Chart, Series, rows_axis
from riskcore.report.charts.diagrams import modules_diagram
from riskcore.report.charts.static import to_image
from riskcore.report.documents import patient_page, report
from riskcore.report.files import report_file
from riskcore.report.grid import Checklist, ChecklistItem, Grid, Label, Square
from riskcore.report.render.docx import to_docx
from riskcore.report.render.html import to_html
from riskcore.report.render.layout import FOOTER, split_by_columns
from riskcore.report.render.pdf import to_pdf
from riskcore.report.render.xlsx import to_xlsx
from riskcore.study.whatif import assess_patient
from tests.browser.conftest import browser  # noqa: F401
from tests.report.office import as_pdf, near_the_edge

RENDERERS = {".pdf": to_pdf, ".docx": to_docx}
LONG = "Worst mean arterial pressure in the first day of admission"
WIDE_TABLE = Listing(
    "Fourteen columns",
    [f"Thrombocytopenia {i}" for i in range(13)] + ["Note"],
    [["On", *(f"r{r}c{c}x" for c in range(12)), f"few patients in row {r}"] for r in range(9)],
    "A note under the table.",
)
FOREST = Chart(
    "Ninety rows",
    "A tall chart.",
    Axis(LONG),
    rows_axis([f"level{i}x of a predictor" for i in range(90)]),
    (Series("points", range(90), range(90), LONG),),
    height=3000,
    wide=True,
)
CROWDED = Chart(
    "Long labels",
    "A narrow chart.",
    Axis(f"{LONG} {LONG}"),
    rows_axis([f"{i} {LONG.upper()}" for i in range(12)]),
    tuple(Series("points", range(12), range(12), f"{LONG} and night {i}") for i in range(3)),
    height=250,
)
UPRIGHT = Chart(
    "Axis", "Narrow too.", Axis(), Axis(LONG), (Series("line", (0, 1), (0, 1)),), (), 200
)
MODULES = modules_diagram(
    {f"Module{m}x {LONG}": [f"{LONG.upper()} {m}{i}" for i in range(5)] for m in range(6)}, LONG
)
DEEP = replace(
    MODULES,
    x=Axis(limits=(-0.5, 8.5), hidden=True),
    y=Axis(limits=(2.55, -0.55), hidden=True),
    series=(),
    boxes=tuple(Box(x, y, "WHITE CELL COUNT\n1,000 patients") for x in range(9) for y in range(3)),
    height=150,
)
SIX_MODULES = Grid(
    "Sixty-four squares",
    [
        [Label(0, 0, "", columns=3), *(Label(3 + x, 0, "F off") for x in range(8))],
        *(
            [
                *(Label(x, y, "A off") for x in range(3)),
                *(Square(3 + x, y, "29.9%", ["n = 1,234"], 3, True) for x in range(8)),
            ]
            for y in range(1, 9)
        ),
    ],
    [(0, "under 10%"), (3, "10% or more")],
    ["A note under the chart."],
    [Checklist(f"Module {m}", "On if any of", [ChecklistItem(0, LONG)] * 4) for m in range(6)],
)
KNOTS = "; ".join(f"{i} → 0.{i}1" for i in range(10, 60))
AWKWARD = Document(
    "An awkward report",
    "Of long things.",
    [
        Section("", [Text(" ".join(f"word{i}x" for i in range(900))), Text("W" * 150)]),
        Section(
            "Tables: wide/long",
            [
                Heading("A heading"),
                Items(["An item " * 40, "Another"]),
                Items(["A warning " * 40], "warning"),
                WIDE_TABLE,
                Listing("Long cells", ["Name", "Knots"], [["a_b" * 30, KNOTS], ["Age", KNOTS]]),
                Listing("Tall cell", ["A", "B"], [["x", " ".join(f"c{i}x" for i in range(2500))]]),
                Listing("Many rows", ["Row", "Count"], [[f"row{i}x", i] for i in range(320)]),
            ],
            new_page=True,
        ),
        Section("Figures", [SIX_MODULES, FOREST, CROWDED, UPRIGHT, MODULES]),
    ],
)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    return tmp_path_factory.mktemp("office")


def squeezed(text):
    return re.sub(r"[\s\u200b]", "", text).replace("ﬁ", "fi").replace("ﬂ", "fl").replace("ﬀ", "ff")


def printed(pdf):
    """The text of a PDF, having checked that it and the pictures are legible and inside the page."""
    assert near_the_edge(pdf) == []
    sizes, texts = {}, []

    def measure(text, outer, inner, _, size):
        if text.strip():
            sizes[size * math.hypot(*outer[2:4]) * math.hypot(*inner[2:4])] = text

    for page in PdfReader(io.BytesIO(pdf)).pages:

        def picture(operator, operands, matrix, _, page=page):
            if operator != b"Do":
                return
            image = page["/Resources"]["/XObject"][operands[0]]
            if image["/Subtype"] == "/Image" and (width := matrix[0]) > 100:
                drawn_at = sizing.WIDE if width > 350 else sizing.NARROW
                sizes[sizing.SMALL_TYPE * width / drawn_at] = "a picture"
                assert 0 < matrix[4] < page.mediabox.width - width
                assert width < 1.03 * drawn_at
                assert 0 < matrix[5] < page.mediabox.height - matrix[3]

        texts.append(page.extract_text(visitor_text=measure, visitor_operand_before=picture))
    assert {size: text for size, text in sizes.items() if size < 6.99} == {}
    return squeezed("".join(texts))


def wording(document):
    for block in (block for section in document.sections for block in section.blocks):
        match block:
            case Text() | Heading():
                yield block.text
            case Items():
                yield from block.items
            case Listing():
                yield from (block.title, block.note, *block.columns)
                yield from (cell for row in block.rows for cell in row if isinstance(cell, str))
            case Chart():
                yield from (block.title, block.caption)
            case _:
                yield from (block.title, *block.notes)


def missing(document, text):
    """Words are sought singly, since a page's footer can come between any two."""
    words = {word for each in wording(document) for word in each.split() if len(word) < 40}
    return sorted(word for word in words if squeezed(word) not in text)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", RENDERERS)
@pytest.mark.parametrize("name", ["icu", "heart", "relapse"])
def test_a_report_prints_whole_and_legibly(name, suffix, request, office):
    study = request.getfixturevalue(name).study
    text = printed(as_pdf(report_file(study, suffix), suffix, office))
    assert missing(report(study), text) == []
    assert squeezed(FOOTER) in text


@pytest.mark.slow
@pytest.mark.parametrize("suffix", RENDERERS)
def test_awkward_content_prints_whole_and_legibly(suffix, office):
    text = printed(as_pdf(RENDERERS[suffix](AWKWARD), suffix, office))
    assert missing(AWKWARD, text) == []
    assert "W" * 150 in text and "a_b" * 30 in text


def test_a_chart_taller_than_a_page_runs_on_with_each_row_once():
    text = printed(to_pdf(Document("Charts", "", [Section("", [FOREST, MODULES])])))
    assert {text.count(f"level{i}x") for i in range(90)} == {1}
    assert {text.count(f"Module{m}x") for m in range(6)} == {1}
    for part in (*sizing.in_parts(FOREST), *sizing.in_parts(MODULES)):
        assert sizing.height(sizing.with_wrapped_text(part)) <= sizing.TALLEST


def test_the_cards_are_legible(either):
    study = either.study
    values = either.frame.iloc[0][study.required_columns].dropna().to_dict()
    for card in (bedside_card(study), patient_page(study, 1, assess_patient(study, values))):
        assert missing(card, printed(to_pdf(card))) == []


def test_a_card_that_cannot_fit_flows_on():
    card = Document("Card", "", [Section("", [Text(f"Line{i}x.") for i in range(110)])])
    pdf = to_pdf(card)
    assert len(PdfReader(io.BytesIO(pdf)).pages) > 1 and missing(card, printed(pdf)) == []


@pytest.mark.parametrize("chart", [FOREST, CROWDED, UPRIGHT, MODULES, DEEP], ids=range(5))
def test_a_charts_text_is_inside_it_and_apart(chart, monkeypatch):
    figures, extents = [], []
    draw = Drawn.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            extents.append((text, (text.get_bbox_patch() or text).get_window_extent(renderer)))
            figures.append(text.get_figure(root=True).bbox.frozen())

    monkeypatch.setattr(Drawn, "draw", record)
    monkeypatch.setattr(Figure, "draw", _forgetting(Figure.draw, extents))
    for part in sizing.in_parts(chart):
        to_image(part, "png")
        page = figures[-1].padded(1)
        assert extents
        assert [
            t for t, e in extents if not (page.contains(*e.min) and page.contains(*e.max))
        ] == []
        assert [(a, b) for (a, x), (b, y) in combinations(extents, 2) if x.overlaps(y)] == []


def _forgetting(draw, seen):
    """A figure is drawn once to be laid out, and again to be saved."""

    def again(figure, renderer):
        seen.clear()
        draw(figure, renderer)

    return again


def test_a_table_too_wide_is_split_with_a_key_in_each_part():
    parts = split_by_columns(WIDE_TABLE)
    assert len(parts) > 1 and {part.columns[0] for part in parts} == {"No."}
    assert [name for part in parts for name in part.columns[1:]] == WIDE_TABLE.columns


def test_a_workbook_holds_every_word():
    book = openpyxl.load_workbook(io.BytesIO(to_xlsx(AWKWARD, [])))
    cells = [str(cell) for sheet in book for row in sheet.values for cell in row if cell]
    assert missing(AWKWARD, squeezed("".join(cells))) == []


def test_a_lookup_sheet_has_one_cell_for_each_value():
    table = Listing("Risks", ["Name", "Knots", "Risk"], [["Age", KNOTS, 0.123456789012345]])
    document = Document("Report", "", [Section("Risks", [Text("A section of the same name.")])])
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(document, [table])))["Risks"]
    assert [list(row) for row in sheet.values] == [table.columns, *table.rows]
    assert sheet["B2"].alignment.wrap_text and sheet.row_dimensions[2].height > 40


OVERFLOWING = """() => [document.documentElement, ...document.querySelectorAll(".scroll, .squares, td, th")]
    .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.textContent.slice(0, 60))"""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["icu", "heart", "relapse", None])
def test_html_fits_the_window_and_the_page(name, request, browser):  # noqa: F811
    document = report(request.getfixturevalue(name).study) if name else AWKWARD
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.set_content(to_html(document).decode())
        assert page.locator("table").count() and page.evaluate(OVERFLOWING) == []
        assert missing(document, printed(page.pdf(prefer_css_page_size=True))) == []
