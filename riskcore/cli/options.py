"""Options that several commands share, and how commands talk to the terminal."""

import json
import math
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text as RichText
from typer import Option

from riskcore.errors import InputError
from riskcore.reading.options import ReadOptions
from riskcore.report.content import Block, Heading, Items, Listing, Text
from riskcore.report.sections.performance import MEASURES
from riskcore.study.crossvalidation import Progress as Report
from riskcore.validation.performance import Performance

_READING = "Reading the file"
Encoding = Annotated[str | None, Option(help="Such as cp1250.", rich_help_panel=_READING)]
Separator = Annotated[
    str | None, Option(help="One character, tab or space.", rich_help_panel=_READING)
]
Decimal = Annotated[str | None, Option(help="A point or a comma.", rich_help_panel=_READING)]
HeaderRow = Annotated[
    int | None, Option(help="From 1; 0 if there is no header.", rich_help_panel=_READING)
]
Sheet = Annotated[str | None, Option(help="A workbook's sheet.", rich_help_panel=_READING)]
Missing = Annotated[
    list[str] | None,
    Option(help="A marker of a missing value. Repeatable.", rich_help_panel=_READING),
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Folder = Annotated[
    Path | None, Option("--workspace", help="The folder of projects. Default: your data folder.")
]
ProjectName = Annotated[str | None, Option("--project", help="A project in the workspace.")]


def read_options(
    encoding: str | None,
    separator: str | None,
    decimal: str | None,
    header_row: int | None,
    sheet: str | None,
    missing: list[str] | None,
) -> ReadOptions:
    return ReadOptions(encoding, separator, decimal, header_row, sheet, tuple(missing or ()))


def check_output(out: Path, *inputs: Path | None) -> None:
    """Before the work, rather than after it."""
    if out.is_dir() or not out.absolute().parent.is_dir():
        raise InputError(f"“{out}” cannot be written: give a file's name in a folder that exists.")
    if any(path and path.resolve() == out.resolve() for path in inputs):
        raise InputError(
            f"“{out}” is one of the inputs, and would be overwritten. Give another name."
        )


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def remark(text: str) -> None:
    print(printable(text), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Report]:
    console = Console(stderr=True)
    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda done, doing: bar.update(task, completed=done, description=printable(doing))


def print_blocks(*blocks: Block) -> None:
    """Charts are left out."""
    console = Console(
        markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 160
    )
    for block in blocks:
        match block:
            case Text(text) | Heading(text):
                print(printable(text))
            case Items(items, tone):
                for item in items:
                    print(f"{'Warning:' if tone == 'warning' else '-'} {printable(item)}")
            case Listing():
                table = Table(title=RichText(printable(block.title)), title_justify="left")
                for name in block.columns:
                    table.add_column(RichText(printable(name)), overflow="fold")
                for row in block.texts:
                    table.add_row(*(RichText(printable(cell)) for cell in row))
                console.print(table)
                print_blocks(*([Text(block.note)] if block.note else []))


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def results_json(
    performance: Performance, events: int, verdict: str, warnings: list[str]
) -> dict[str, Any]:
    def number(value: float) -> float | None:
        return value if math.isfinite(value) else None

    models: dict[str, dict[str, Any]] = {}
    for name, scored in performance.models.items():
        estimates = {measure: getattr(scored, measure) for measure in MEASURES}
        models[name] = {measure: number(estimate.value) for measure, estimate in estimates.items()}
        models[name]["intervals"] = {
            measure: [number(e.low), number(e.high)] for measure, e in estimates.items()
        }
    return {
        "patients": performance.patients,
        "events": events,
        "horizon": performance.horizon,
        "events_by_horizon": performance.events,
        "threshold": performance.threshold,
        "verdict": verdict,
        "warnings": warnings,
        "models": models,
    }
