"""Content as a Word document, to be edited into a paper."""

import io
import math
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt, RGBColor
from docx.table import Table, _Cell
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from riskcore.report.blocks import Block, Document, Heading, Items, Listing, Text, Tone, in_rows
from riskcore.report.charts import sizing
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.static import to_image
from riskcore.report.charts.text_metrics import xml_safe
from riskcore.report.grid import SHADES, Checklist, Grid, Label, Square
from riskcore.report.render.docx_styles import blank_document, borders, element, shading
from riskcore.report.render.layout import AFTER_NUMBERS, LONGEST_WORD, is_short, split_by_columns

_TONES: dict[Tone, str] = {
    "plain": "Body Text",
    "lead": "Lead",
    "title": "Caption",
    "small": "Small",
    "note": "Note",
    "warning": "Warning",
}
_CHECKLISTS_IN_A_ROW = 4
_LONGEST_LEAD_IN = 600  # characters


def to_docx(document: Document) -> bytes:
    """Renders a document as a Word file, with real tables and Word's own styles."""
    writer = _Writer(document.title)
    writer.paragraph(document.title, "Title")
    writer.paragraph(document.subtitle, "Subtitle")
    for index, section in enumerate(document.sections):
        if section.title or (index and section.new_page):
            heading = writer.paragraph(section.title, "Heading 1" if section.title else "Gap")
            heading.paragraph_format.page_break_before = bool(index and section.new_page) or None
        for row in in_rows(section.blocks):
            writer.add(row)
    writer.file.save(saved := io.BytesIO())
    return saved.getvalue()


class _Writer:
    def __init__(self, title: str) -> None:
        self.file = blank_document(xml_safe(title))
        # python-docx searches every style each time that one is named.
        self._styles = {style.name: style.style_id for style in self.file.styles}

    def _write(self, paragraph: Paragraph, text: str, style: str) -> Paragraph:
        paragraph._p.style = self._styles[style]
        if text:
            paragraph.add_run(xml_safe(text))
        return paragraph

    def paragraph(self, text: str, style: str) -> Paragraph:
        return self._write(self.file.add_paragraph(), text, style)

    def add(self, row: Sequence[Block]) -> None:
        match block := row[0]:
            case Text(text, tone):
                self._text(text, tone)
            case Heading(text):
                self.paragraph(text, "Heading 2")
            case Items(items, tone):
                for item in items:
                    if tone == "warning":
                        self._text(item, tone)
                    else:
                        self.paragraph(item, "List Bullet")
            case Listing():
                for part in split_by_columns(block):
                    self._listing(part)
            case Grid():
                self._grid(block)
            case Chart():
                self._charts([each for each in row if isinstance(each, Chart)])

    def _text(self, text: str, tone: Tone) -> None:
        paragraph = self.paragraph("", _TONES[tone])
        if tone in ("lead", "small") and len(text) < _LONGEST_LEAD_IN:
            paragraph.paragraph_format.keep_with_next = True
        if tone == "warning":
            paragraph.add_run("Warning. ").bold = True
        paragraph.add_run(xml_safe(text))

    def _table(self, rows: int, columns: int, style: str) -> Table:
        """Adds a table of equal columns across the page."""
        table = self.file.add_table(1, columns, style)
        table.autofit = False
        first = table.rows[0]._tr
        first.get_or_add_trPr().append(element("cantSplit"))
        table._tbl.extend(deepcopy(first) for _ in range(rows - 1))
        return table

    def _after_table(self, note: str) -> None:
        """Word joins two tables that have no paragraph between them."""
        self.paragraph(note, "Table Note" if note else "Gap")

    def _listing(self, listing: Listing) -> None:
        self.paragraph(listing.title, "Caption")
        table = self._table(len(listing.rows) + 1, len(listing.columns), "Report Table")
        _fit_to_text(table, listing)
        body = "Table Text Small" if len(listing.columns) > 5 else "Table Text"
        is_whole = is_short(listing.rows)
        numeric = listing.numeric
        last = len(listing.rows)
        lines = [listing.columns, *listing.texts]
        for index, (row, texts) in enumerate(zip(table.rows, lines, strict=True)):
            properties = row._tr.get_or_add_trPr()
            if not index:
                properties.append(element("tblHeader"))
            elif not is_short([texts]):
                properties.clear()
            stays = bool(listing.note) if index == last else is_whole or not index
            is_marked = index - 1 == listing.marked
            for column, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
                shown = ("► " if is_marked and not column else "") + text
                paragraph = self._write(cell.paragraphs[0], shown, body)
                if stays:
                    paragraph.paragraph_format.keep_with_next = True
                if numeric[column]:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                    paragraph.paragraph_format.right_indent = Pt(AFTER_NUMBERS)
                if shown and (not index or is_marked or text == "On"):
                    paragraph.runs[0].bold = True
                if not index:
                    _decorate(cell, borders("tcBorders", ["bottom"], 6, "565B66"), align="bottom")
                elif text == "On":
                    _decorate(cell, shading("F8E5D6"))
        self._after_table(listing.note)

    def _charts(self, charts: Sequence[Chart]) -> None:
        parts = [part for chart in charts for part in sizing.in_parts(chart)]
        if len(charts) == len(parts) == 2:
            table = self._table(1, 2, "Figure Pair")
            for cell, chart in zip(table.rows[0].cells, charts, strict=True):
                self._chart(chart, cell.paragraphs[0], cell.add_paragraph(), cell.add_paragraph())
            self._after_table("")
            return
        for part in parts:
            self._chart(part, *(self.file.add_paragraph() for _ in range(3)))

    def _chart(self, chart: Chart, title: Paragraph, picture: Paragraph, note: Paragraph) -> None:
        self._write(title, chart.title, "Caption")
        run = self._write(picture, "", "Figure").add_run()
        shape = run.add_picture(io.BytesIO(to_image(chart, "png")), Pt(sizing.width(chart)))
        # Unless told otherwise, LibreOffice leaves a margin that pushes a picture out of its cell.
        shape._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
        shape._inline.docPr.set("descr", xml_safe(f"{chart.title}. {chart.caption}".strip()))
        self._write(note, chart.caption, "Table Note")

    def _grid(self, grid: Grid) -> None:
        self.paragraph(grid.title, "Caption")
        table = self._table(len(grid.lines) + 1, grid.width, "Risk Chart")
        *cells, below = (row.cells for row in table.rows)
        for cell in (cell for row in cells for cell in row):
            self._write(cell.paragraphs[0], "", "Square")
        for each in (each for line in grid.lines for each in line):
            cell = cells[each.y][each.x]
            if isinstance(each, Square):
                self._square(cell, each, 9.5 if grid.width > 6 else 12)
                continue
            if each.rows * each.columns > 1:
                cell = cell.merge(cells[each.y + each.rows - 1][each.x + each.columns - 1])
            if each.text:
                self._label(cell, each)
        # A merge leaves new paragraphs, which must also keep the chart on one page.
        for paragraph in table._tbl.xpath(".//w:p"):
            paragraph.style = self._styles["Square"]
        self._legend(below[0].merge(below[-1]), grid)
        self._after_table("")
        if grid.checklists:
            self._checklists(grid.checklists)

    def _legend(self, cell: _Cell, grid: Grid) -> None:
        """It is the grid's last row, since LibreOffice keeps rows together but not two tables."""
        line = self._write(cell.paragraphs[0], "", "Table Note")
        line.alignment = WD_ALIGN_PARAGRAPH.CENTER
        for shade, words in grid.legend:
            fill, ink = SHADES[shade]
            swatch = _run(line, f"   {words}   ".replace(" ", "\u00a0"), ink)
            swatch._r.get_or_add_rPr().append(shading(fill))
            line.add_run(" ")
        self._write(cell.add_paragraph(), " ".join(grid.notes), "Table Note")

    def _label(self, cell: _Cell, label: Label) -> None:
        fill, ink = ("#454B57", "#FFFFFF") if label.is_on else ("#E4E4E4", "#000000")
        _run(cell.paragraphs[0], label.text, ink).bold = True
        _decorate(cell, shading(fill), align="center")

    def _square(self, cell: _Cell, square: Square, size: float) -> None:
        paragraph = cell.paragraphs[0]
        if not square.risk:
            paragraph.add_run("–")
            _decorate(cell, align="center")
            return
        fill, ink = SHADES[square.shade]
        if square.reaches_threshold:
            _run(paragraph, "▲", ink)
        risk = _run(paragraph, square.risk, ink)
        risk.font.size, risk.bold, risk.italic = Pt(size), not square.is_thin, square.is_thin
        for detail in square.details:
            _run(paragraph, f"\n{detail}", ink)
        for run in paragraph.runs if square.is_thin else ():
            run._r.get_or_add_rPr().append(shading(fill))  # keeps the stripes off the figures
        sides = ["top", "left", "bottom", "right"]
        outline = [borders("tcBorders", sides, 24, "0050C8")] if square.is_marked else []
        _decorate(cell, *outline, shading(fill, square.is_thin), align="center")

    def _checklists(self, checklists: Sequence[Checklist]) -> None:
        down = math.ceil(len(checklists) / _CHECKLISTS_IN_A_ROW)
        across = math.ceil(len(checklists) / down)
        table = self._table(down, across, "Checklists")
        cells = [cell for row in table.rows for cell in row.cells]
        for cell in cells:
            self._write(cell.paragraphs[0], "", "Checklist")
        for cell, each in zip(cells, checklists, strict=False):
            title = " · ".join(filter(None, [each.title, each.state]))
            cell.paragraphs[0].add_run(xml_safe(title)).bold = True
            self._write(cell.add_paragraph(), each.lead, "Checklist")
            for item in each.items:
                box = "" if item.is_heading else "☑ " if item.is_ticked else "☐ "
                line = self._write(cell.add_paragraph(), "", "Checklist")
                line.add_run(xml_safe(box + item.text)).italic = item.is_heading or None
                line.paragraph_format.left_indent = Pt(10 * (item.depth + 1))
                line.paragraph_format.first_line_indent = Pt(-10)
        self._after_table("")


def _fit_to_text(table: Table, listing: Listing) -> None:
    """Leaves the columns to Word. LibreOffice keeps those that it is given, so they start near their text's."""
    table.autofit = True
    for width in table._tbl.xpath(".//w:tcW"):
        width.getparent().remove(width)
    shares = []
    for texts in zip(listing.columns, *listing.texts, strict=True):
        word = max((len(word) for text in texts for word in text.split()), default=0)
        longest = max(map(len, texts[1:]), default=0)
        shares.append(3 + max(min(word, LONGEST_WORD), min(longest, 4 * math.sqrt(longest))))
    for column, share in zip(table.columns, shares, strict=True):
        column.width = Pt(sizing.WIDE * share / sum(shares))


def _run(paragraph: Paragraph, text: str, ink: str) -> Run:
    run = paragraph.add_run(xml_safe(text))
    run.font.color.rgb = RGBColor.from_string(ink.lstrip("#"))
    return run


def _decorate(cell: _Cell, *properties: Any, align: str = "") -> None:
    """Word wants borders, then shading, then alignment, in that order."""
    aligned = [element("vAlign", val=align)] if align else []
    cell._tc.get_or_add_tcPr().extend([*properties, *aligned])
