"""Reading a document as its reader would: by what is printed, and nothing else."""

from riskcore.report.blocks import Heading, Items, Listing, Text
from riskcore.report.charts.chart import Chart
from riskcore.report.documents import report
from riskcore.report.grid import Grid, Square


def whole(study):
    """The report with its supplement, which is all that any format prints."""
    return report(study, with_supplement=True)


def blocks_of(document, section=""):
    return [b for each in document.sections if section in each.title for b in each.blocks]


def tables(document, title, section=""):
    return [b for b in blocks_of(document, section) if isinstance(b, Listing) and title in b.title]


def charts(document, title, section=""):
    return [b for b in blocks_of(document, section) if isinstance(b, Chart) and title in b.title]


def text_of(blocks):
    said = []
    for block in blocks:
        match block:
            case Text(text) | Heading(text):
                said.append(text)
            case Items(items):
                said += items
            case Listing():
                said += [block.title, *block.columns, *map(" | ".join, block.texts), block.note]
            case Chart():
                said += [block.title, block.caption, *(box.text for box in block.boxes)]
            case Grid():
                squares = [
                    cell for line in block.lines for cell in line if isinstance(cell, Square)
                ]
                said += [block.title, *block.notes]
                said += (" ".join([each.risk, *each.details, each.summary]) for each in squares)
    return "\n".join(said)


def number(text):
    """A log hazard of “none” is that of 0."""
    return -float("inf") if text == "none" else float(text.replace("−", "-"))
