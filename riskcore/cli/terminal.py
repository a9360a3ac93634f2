"""Writing to the terminal, and asking at it. Importing this loads no slow library."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from typer import confirm

if TYPE_CHECKING:
    from riskcore.report.blocks import Block

Progress = Callable[[float, str], None]

_SECONDS_BETWEEN_LINES = 30
_HELD: ContextVar[list[str] | None] = ContextVar("held", default=None)


def printable(text: str) -> str:
    """Removes the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def remark(text: str) -> None:
    if (held := _HELD.get()) is None:
        print(printable(text), file=sys.stderr)
    else:
        held.append(text)


@contextmanager
def holding_remarks(wanted: bool) -> Iterator[list[str]]:
    """Collects remarks, for a caller whose result must come first. A failure prints them after all."""
    held: list[str] = []
    token = _HELD.set(held if wanted else None)
    try:
        yield held
    except BaseException:
        for text in held:
            print(printable(text), file=sys.stderr)
        raise
    finally:
        _HELD.reset(token)


def can_ask() -> bool:
    """Whether a person is at the terminal. A script is never asked anything."""
    return all(each and each.isatty() for each in (sys.stdin, sys.stdout, sys.stderr))


def agrees(question: str) -> bool:
    return can_ask() and confirm(question, err=True)


@contextmanager
def progress_bar(in_a_log: bool = True) -> Iterator[Progress]:
    """Shows a bar in a terminal and, unless told not to, a line now and then anywhere else."""
    if not sys.stderr.isatty():
        yield _progress_lines() if in_a_log else lambda *_: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda done, doing: bar.update(task, completed=done, description=printable(doing))


def _progress_lines() -> Progress:
    """Writes a line now and then, so that a long run in a log is seen to be alive."""
    start = last = time.monotonic()

    def report(done: float, doing: str) -> None:
        nonlocal last
        if (now := time.monotonic()) - last >= _SECONDS_BETWEEN_LINES:
            last = now
            remark(f"{done:.0%} done after {now - start:.0f} s. {doing}")

    return report


def print_blocks(*blocks: "Block") -> None:
    """Prints content, without its charts."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text as RichText

    from riskcore.report.blocks import Heading, Items, Listing, Text

    width = None if sys.stdout.isatty() else 160
    console = Console(markup=False, highlight=False, emoji=False, width=width)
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
                if block.note:
                    print(printable(block.note))


def print_json(content: dict[str, Any]) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))
