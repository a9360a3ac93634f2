"""A study's report and figures as files.

Matplotlib and Typst are slow to import, so the renderers that need them are loaded on demand.
"""

import io
import re
import zipfile
from collections.abc import Sequence

from riskcore.errors import InputError
from riskcore.report.blocks import Document
from riskcore.report.charts.chart import Chart
from riskcore.report.content.full_model import full_model
from riskcore.report.disclosure import for_printing
from riskcore.report.documents import marked, report
from riskcore.report.render.html import to_html
from riskcore.study.study import Study


def pdf_file(document: Document) -> bytes:
    """Renders a document as a PDF."""
    from riskcore.report.render.pdf import to_pdf

    return to_pdf(document)


def unprintable_text(study: Study) -> str | None:
    """A warning, if the PDF has no font for some of the study's text."""
    from riskcore.report.render.pdf import font_warning

    names, left_out = [each.name for each in study.external], study.description.left_out
    texts = (study.settings, study.provenance, study.schema, left_out, names, study.manuscript)
    return font_warning(repr(texts))


def report_file(study: Study, suffix: str, marks: Sequence[str] = ()) -> bytes:
    """Renders the report in the format of a file's suffix. `marks` are warnings to open it with."""
    if suffix not in (".html", ".pdf", ".docx", ".xlsx"):
        raise InputError("The report's name must end in .html, .pdf, .docx or .xlsx.")
    study = for_printing(study)
    document = marked(report(study, with_supplement=suffix == ".xlsx"), marks)
    if suffix == ".docx":
        from riskcore.report.render.docx import to_docx

        return to_docx(document)
    if suffix == ".xlsx":
        from riskcore.report.render.xlsx import to_xlsx

        return to_xlsx(document, full_model(study))
    return to_html(document) if suffix == ".html" else pdf_file(document)


def figures_file(study: Study) -> bytes:
    """A zip of every figure in the report and its supplement, as SVG and as PNG at 300 dots an inch."""
    from riskcore.report.charts.static import to_image

    sections = report(study, with_supplement=True).sections
    blocks = [block for section in sections for block in section.blocks]
    charts = [block for block in blocks if isinstance(block, Chart)]
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for chart in charts:
            name = re.sub(r"\W+", "-", chart.title.lower()).strip("-")[:50]
            archive.writestr(f"{name}.svg", to_image(chart, "svg"))
            archive.writestr(f"{name}.png", to_image(chart, "png"))
    return file.getvalue()
