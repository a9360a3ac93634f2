"""The empty Word document that a report is written into: its page, styles and properties."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from riskcore.report.charts.sizing import WIDE
from riskcore.report.render.layout import FOOTER, PADDING

_BLACK, _GREY = "000000", "565B66"
# Size, whether bold, colour, space before and after, and whether it stays with what follows.
_PARAGRAPHS = {
    "Normal": (9, False, _BLACK, 0, 0, False),
    "Body Text": (9, False, _BLACK, 0, 5, False),
    "Title": (16, True, _BLACK, 0, 4, True),
    "Subtitle": (7.5, False, _GREY, 0, 6, False),
    "Heading 1": (13, True, _BLACK, 11, 5, True),
    "Heading 2": (10, True, _BLACK, 8, 3, True),
    "Caption": (8.5, True, _BLACK, 7, 3, True),
    "List Bullet": (9, False, _BLACK, 0, 4, False),
    "Footer": (7, False, _GREY, 0, 0, False),
    "Lead": (10, True, _BLACK, 0, 5, False),
    "Small": (7.5, False, _GREY, 0, 5, False),
    "Note": (9, True, _BLACK, 3, 5, False),
    "Warning": (8.5, False, _BLACK, 3, 4, False),
    "Table Text": (7.5, False, _BLACK, 0, 0, False),
    "Table Text Small": (7, False, _BLACK, 0, 0, False),
    "Table Note": (7.5, False, _GREY, 3, 6, False),
    "Figure": (9, False, _BLACK, 0, 0, True),
    "Square": (7.5, False, _BLACK, 0, 0, True),
    "Checklist": (8, False, _BLACK, 0, 1, True),
    "Gap": (7, False, _BLACK, 0, 0, False),
}
_EVERY_SIDE = ("top", "left", "bottom", "right", "insideH", "insideV")
# The sides that are ruled, the rules' eighths of a point and colour, and the cells' padding.
_TABLES = {
    "Report Table": (("bottom", "insideH"), 2, "CDCDCD", PADDING, 1.2),
    "Risk Chart": (_EVERY_SIDE, 18, "FFFFFF", 1.5, 1.5),
    "Checklists": (_EVERY_SIDE, 4, _GREY, 5, 3),
    "Figure Pair": ((), 0, _BLACK, 2, 0),
}


def element(name: str, *children: Any, **attributes: object) -> Any:
    node = OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(v) for key, v in attributes.items()})
    node.extend(children)
    return node


def borders(name: str, sides: Sequence[str], eighths: int, colour: str, space: int = 0) -> Any:
    rules = (element(side, val="single", sz=eighths, space=space, color=colour) for side in sides)
    return element(name, *rules)


def shading(fill: str, striped: bool = False) -> Any:
    pattern, colour = ("thinDiagStripe", "8A8F98") if striped else ("clear", "auto")
    return element("shd", val=pattern, color=colour, fill=fill.lstrip("#"))


def blank_document(title: str) -> Document:
    file = docx.Document()
    _paragraph_styles(file)
    _table_styles(file)
    _page(file)
    _properties(file, title)
    return file


def _paragraph_styles(file: Document) -> None:
    decorations = {
        "Heading 1": [borders("pBdr", ["bottom"], 8, "0072B2", 2)],
        "Note": [borders("pBdr", ["left"], 18, "0072B2", 4), shading("DEEDF5")],
        "Warning": [borders("pBdr", ["left"], 18, "E69F00", 4), shading("FCF3DE")],
    }
    for name, (size, bold, colour, before, after, stays) in _PARAGRAPHS.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        style: Any = file.styles[name]
        # The library's template names theme fonts, which would win over any set here.
        style.element._remove_rPr()
        if name != "List Bullet":  # whose properties hold the bullet
            style.element._remove_pPr()
        style.element.get_or_add_pPr().extend(decorations.get(name, []))
        style.font.name, style.font.size, style.font.bold = "Arial", Pt(size), bold
        style.font.color.rgb = RGBColor.from_string(colour)
        form = style.paragraph_format
        form.space_before, form.space_after = Pt(before), Pt(after)
        form.keep_with_next, form.widow_control = stays, True
        form.line_spacing = Pt(4) if name == "Gap" else 1.05 if name == "Body Text" else 1.0
        if name.startswith("Heading"):
            style.element.pPr.append(element("outlineLvl", val=int(name[-1]) - 1))
        if name in ("Note", "Warning"):
            form.left_indent = Pt(6)
        if name == "Square":
            form.alignment = WD_ALIGN_PARAGRAPH.CENTER


def _table_styles(file: Document) -> None:
    for name, (sides, eighths, colour, across, down) in _TABLES.items():
        padding = {"top": down, "left": across, "bottom": down, "right": across}
        margins = (element(side, w=round(20 * pt), type="dxa") for side, pt in padding.items())
        rules = borders("tblBorders", sides, eighths, colour)
        properties = element("tblPr", rules, element("tblCellMar", *margins))
        file.styles.add_style(name, WD_STYLE_TYPE.TABLE).element.append(properties)


def _page(file: Document) -> None:
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(17)
    page.header_distance = page.footer_distance = Mm(9)
    footer = page.footer.paragraphs[0]
    footer.paragraph_format.tab_stops.add_tab_stop(Pt(WIDE), WD_TAB_ALIGNMENT.RIGHT)
    for words, field in ((f"{FOOTER}\t", "PAGE"), (" of ", "NUMPAGES")):
        footer.add_run(words)
        footer._p.append(element("fldSimple", footer.add_run("1")._r, instr=field))


def _properties(file: Document, title: str) -> None:
    about = file.core_properties
    about.title = title[:255]  # the most that a property holds
    about.author = about.last_modified_by = about.comments = ""
    about.created = about.modified = datetime.now(UTC)
    # The template's thumbnail and statistics describe another document.
    relations = file.part.package.rels
    stale = (RELATIONSHIP_TYPE.THUMBNAIL, RELATIONSHIP_TYPE.EXTENDED_PROPERTIES)
    for key in [key for key, each in relations.items() if each.reltype in stale]:
        del relations[key]
    # Otherwise Word opens the file in compatibility mode.
    for setting in file.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
