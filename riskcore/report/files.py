"""A study's report and figures as files.

Matplotlib and Typst are slow to import, so the renderers that need them are loaded on demand.
"""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace

from riskcore.charts.chart import Chart
from riskcore.errors import InputError
from riskcore.report.content import Document, Section, Text
from riskcore.report.documents import marked, report
from riskcore.report.fullmodel import full_model
from riskcore.report.hiding import NOTHING_HIDDEN, Hiding
from riskcore.report.html import to_html
from riskcore.study.study import Study


def pdf_file(document: Document) -> bytes:
    from riskcore.report.pdf import to_pdf

    return to_pdf(document)


def unprintable_text(study: Study) -> str | None:
    """A warning, if the PDF has no font for some of the study's text."""
    from riskcore.report.pdf import font_warning

    names = [each.name for each in study.external]
    return font_warning(
        repr((study.settings, study.provenance, study.schema, study.description.left_out, names))
    )


def report_file(
    study: Study, suffix: str, hiding: Hiding = NOTHING_HIDDEN, marks: Sequence[str] = ()
) -> bytes:
    if suffix not in (".html", ".pdf", ".docx", ".xlsx"):
        raise InputError("The report's name must end in .html, .pdf, .docx or .xlsx.")
    document = marked(report(study, hiding), marks)
    if suffix == ".docx":
        from riskcore.report.word import to_docx

        return to_docx(document)
    if suffix != ".xlsx":
        return to_html(document) if suffix == ".html" else pdf_file(document)
    from riskcore.report.xlsx import to_xlsx

    if not hiding:
        return to_xlsx(document, full_model(study))
    omitted = Section(
        "Full model",
        [
            Text(
                "The full model is left out, because its exact risks would give away hidden counts."
            )
        ],
    )
    return to_xlsx(replace(document, sections=[*document.sections, omitted]), [])


def figures_file(study: Study, hiding: Hiding = NOTHING_HIDDEN) -> bytes:
    """A zip of every figure in the report, as SVG and as PNG at 300 dots an inch."""
    from riskcore.charts.static import to_image

    charts = [
        block
        for section in report(study, hiding).sections
        for block in section.blocks
        if isinstance(block, Chart)
    ]
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for number, chart in enumerate(charts, start=1):
            name = re.sub(r"\W+", "-", chart.title.lower()).strip("-")[:50]
            archive.writestr(f"{number:02}-{name}.svg", to_image(chart, "svg"))
            archive.writestr(f"{number:02}-{name}.png", to_image(chart, "png"))
    return file.getvalue()
