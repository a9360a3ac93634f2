"""How commands show their results in a terminal."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text as RichText

from riskcore.cli.options import printable
from riskcore.notices import Notice
from riskcore.report.cautions import cautions
from riskcore.report.content import Block, Heading, Items, Listing, Text
from riskcore.report.sections import cohort, gate, performance
from riskcore.report.wording import LEFT_OUT, all_worded, paragraph, worded
from riskcore.study.crossvalidation import Progress as Report
from riskcore.study.study import External, Study
from riskcore.validation.performance import Performance
from riskcore.workspace.monitoring import Monitoring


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
    """Prints content, without its charts."""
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
    result: Performance, events: int, verdict: str, warnings: list[str]
) -> dict[str, Any]:
    def number(value: float) -> float | None:
        return value if math.isfinite(value) else None

    models: dict[str, dict[str, Any]] = {}
    for name, scored in result.models.items():
        estimates = {measure: getattr(scored, measure) for measure in performance.MEASURES}
        models[name] = {measure: number(estimate.value) for measure, estimate in estimates.items()}
        models[name]["intervals"] = {
            measure: [number(e.low), number(e.high)] for measure, e in estimates.items()
        }
    return {
        "patients": result.patients,
        "events": events,
        "horizon": result.horizon,
        "events_by_horizon": result.events,
        "threshold": result.threshold,
        "verdict": verdict,
        "warnings": warnings,
        "models": models,
    }


def print_trained(study: Study, as_json: bool) -> None:
    description = study.description
    verdict = study.validation.verdict
    text = paragraph(verdict.notices)
    warnings = cautions(study)
    notes = all_worded(notice for notice in description.reading if not notice.is_question)
    if as_json:
        left_out = {name: LEFT_OUT[why] for name, why in description.left_out.items()}
        content = results_json(study.performance, description.events, text, warnings)
        print_json(
            content | {"recommended": verdict.recommended, "left_out": left_out, "notes": notes}
        )
        return
    print_blocks(
        *cohort.read_back(description, study.question),
        Items(notes),
        cohort.left_out_table(description.left_out),
        *(
            performance.measures_table(p, f"Predicting {study.question.describe(p.horizon)}", "")
            for p in study.validation.performances
        ),
        Text(performance.how_validated(study)),
        *performance.sites(study),
        *performance.further_checks(study),
        Items(warnings, "warning"),
        Text(text),
    )


def print_validated(study: Study, result: External, events: int, as_json: bool) -> None:
    if as_json:
        content = results_json(
            result.performances[0],
            events,
            paragraph(result.verdict.notices),
            all_worded(result.warnings),
        )
        print_json(content | {"shifts": {shift.column: shift.index for shift in result.shifts}})
    else:
        print_blocks(*performance.external(study, result))


def print_monitored(
    study: Study, version: int, result: Monitoring, notices: list[Notice], as_json: bool
) -> None:
    status = result.status
    if not as_json:
        trust = Text(f"Answer probability: {status.answer_probability:.2f}")
        print_blocks(
            Items(all_worded(notices)),
            *gate.monitoring_summary(result),
            trust,
            *gate.monitoring_charts(study, result),
        )
        return
    print_json(
        {
            "status": status.state,
            "why": worded(status.why),
            "answer_probability": status.answer_probability,
            "version": version,
            "patients": result.recorded,
            "outcomes": result.counted,
            "waiting": result.waiting,
            "events": result.events,
            "decisions": result.decisions,
            "oe_ratio": float(status.oe_ratio[-1]) if result.counted else None,
            "notes": all_worded(notices),
        }
    )
