"""How commands show their results in a terminal."""

import json
import math
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text as RichText

from riskcore.cli.new_files import in_use
from riskcore.cli.options import printable, remark
from riskcore.errors import InputError
from riskcore.models.modular.fitting import MODULAR
from riskcore.models.points.fitting import POINTS
from riskcore.models.specified.fitting import SPECIFIED
from riskcore.notices import Notice
from riskcore.report.cautions import cautions
from riskcore.report.content import Block, Heading, Items, Listing, Text
from riskcore.report.sections import (
    cohort,
    existing,
    gate,
    measures,
    monitoring,
    performance,
    points,
    rules,
    selection,
    specified,
    updates,
)
from riskcore.report.sections.standing import of_the_state
from riskcore.report.wording import LEFT_OUT, all_worded, paragraph, worded
from riskcore.study.crossvalidation import Progress as Report
from riskcore.study.description import Description
from riskcore.study.study import External, Study, Update
from riskcore.text import number_text
from riskcore.validation.estimates import Estimate
from riskcore.validation.existing import ScoreComparison
from riskcore.validation.performance import Performance
from riskcore.workspace.monitoring import Monitoring, monitor

_SECONDS_BETWEEN_LINES = 30
_VISITS = (
    'To take one row a patient, give --settings a file with {"preparation": {"visits": {"time": "COLUMN", "at": 0}}}. '
    'There, "at" is a landmark, "first" or "last".'
)


@contextmanager
def progress_bar() -> Iterator[Report]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _progress_lines()
        return
    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda done, doing: bar.update(task, completed=done, description=printable(doing))


def _progress_lines() -> Report:
    """Writes a line now and then, so that a long run in a log is seen to be alive."""
    start = last = time.monotonic()

    def report(done: float, doing: str) -> None:
        nonlocal last
        if (now := time.monotonic()) - last >= _SECONDS_BETWEEN_LINES:
            last = now
            remark(f"{done:.0%} done after {now - start:.0f} s. {doing}")

    return report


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


def number(value: float) -> float | None:
    return value if math.isfinite(value) else None


def results_json(
    result: Performance, events: int, verdict: str, warnings: list[str]
) -> dict[str, Any]:
    return {
        "patients": result.patients,
        "events": events,
        "horizon": result.horizon,
        "events_by_horizon": result.events,
        "observed_risk": number(result.rate),
        "weighted": result.weighted,
        "threshold": result.threshold,
        "verdict": verdict,
        "warnings": warnings,
        "models": _models_json(result),
    }


def _models_json(result: Performance) -> dict[str, dict[str, Any]]:
    models: dict[str, dict[str, Any]] = {}
    for name, scored in result.models.items():
        estimates = {measure: getattr(scored, measure) for measure in measures.MEASURES}
        models[name] = {measure: number(estimate.value) for measure, estimate in estimates.items()}
        models[name]["intervals"] = {
            measure: [number(e.low), number(e.high)] for measure, e in estimates.items()
        }
        models[name]["without_risk"] = scored.lacking
    return models


def _estimate_json(estimate: Estimate) -> dict[str, float | None]:
    return {part: number(getattr(estimate, part)) for part in ("value", "low", "high")}


def _existing_json(comparisons: Sequence[ScoreComparison]) -> dict[str, Any]:
    found = {
        each.key: {
            "name": each.column,
            "patients": each.patients,
            "without_risk": each.lacking,
            "reversed": each.reversed,
            "auc": _estimate_json(each.auc),
            "auc_gains": {name: _estimate_json(gain) for name, gain in each.gains.items()},
            "models": _models_json(each.performance) if each.performance else {},
        }
        for each in comparisons
    }
    return {"existing": found} if found else {}


def _further_json(study: Study) -> dict[str, Any]:
    content: dict[str, Any] = {"predictors": study.scorer.predictors}
    if found := study.validation.selection:
        content["selection"] = {
            "chosen": found.chosen,
            "shares": found.shares,
            "auc_by_size": {each.predictors: _estimate_json(each.auc) for each in found.sizes},
        }
    if inference := study.summaries.inference:
        content["coefficients"] = specified.coefficients_json(inference)
        model = study.model(SPECIFIED)
        content["equation"] = " ".join(model.equation.lines(model.blueprint))
        if hazards := model.log_hazards:
            content["baseline_survival"] = {
                number_text(horizon): math.exp(-math.exp(hazard))
                for horizon, hazard in zip(study.question.horizons, hazards, strict=True)
            }
    if POINTS.key in study.models:
        score = study.model(POINTS)
        content["card"] = {
            "items": [{"condition": str(i.condition), "points": i.points} for i in score.items],
            "risks": score.risk[:, 0].tolist(),
        }
    return content | _existing_json(study.validation.existing)


def print_trained(study: Study, as_json: bool) -> None:
    description = study.description
    verdict = study.validation.verdict
    text = paragraph(verdict.notices)
    warnings = cautions(study)
    repeats = [each for each in description.findings if each.code == "repeated_visits"]
    causes = all_worded(map(study.labels.notice, repeats))
    warnings = [f"{text} {_VISITS}" if text in causes else text for text in warnings]
    notes = all_worded(notice for notice in description.reading if not notice.is_question)
    inference = study.summaries.inference
    if as_json:
        warnings += all_worded(inference.notices if inference else ())
        left_out = {name: LEFT_OUT[why] for name, why in description.left_out.items()}
        content = results_json(study.performance, description.events, text, warnings)
        print_json(
            content
            | {"recommended": verdict.recommended, "left_out": left_out, "notes": notes}
            | _competing_json(description)
            | _gate_json(study)
            | _further_json(study)
        )
        return
    print_blocks(
        *cohort.read_back(description, study.question),
        Items(notes),
        cohort.left_out_table(description.left_out),
        *(
            measures.measures_table(p, f"Predicting {study.question.describe(p.horizon)}", "")
            for p in study.validation.performances
        ),
        Text(performance.how_validated(study)),
        *([rules.rules_table(study)] if study.model(MODULAR).functions else []),
        *(specified.blocks(study, inference) if inference else []),
        *(points.card(study) if POINTS.key in study.models else []),
        *performance.sites(study),
        *performance.further_checks(study),
        *existing.in_training(study),
        *selection.conclusion(study),
        *selection.tables(study),
        Items(warnings, "warning"),
        Text(text),
        gate.conclusion(study),
    )


def _competing_json(description: Description) -> dict[str, Any]:
    if (found := description.competition) is None:
        return {}
    return {"competing_events": found.events, "risk_if_censored": found.if_censored[0]}


def _gate_json(study: Study) -> dict[str, Any]:
    plan = study.gate.plan
    return {
        "deciding": study.chosen,
        "approved": plan.approved,
        "patients_to_approve": plan.patients_to_approve,
    }


def remark_on_state(project: str, workspace: Path | None) -> None:
    """Says if a version that was just stored has come into a pause, has left one behind, or has no ledger."""
    try:
        scope = in_use(project, workspace)
        result = monitor(scope.project, scope.study)
        if result.status.state != "not_approved":
            for caution in of_the_state(scope.study, result.status):
                remark(caution.text)
        for text in monitoring.left_behind(result):
            remark(f"Warning: {text}")
    except InputError as error:
        remark(f"Warning: {error}")


def update_json(
    old: Study, new: Study, update: Update | None, pauses: tuple[bool, bool]
) -> dict[str, Any]:
    assert update is not None
    before, after = (
        {name: number(getattr(scored, name).value) for name in measures.MEASURES}
        for scored in (update.before.models[old.chosen], update.after.models[new.chosen])
    )
    answering = update.answering_before[old.chosen]
    before_gate = {
        "deciding": old.chosen,
        "approved": answering.approved,
        "referred": answering.referred,
    }
    return {
        "before": before | before_gate,
        "after": after
        | _gate_json(new)
        | {"referred": update.answering_after[new.chosen].referred, "paused": any(pauses)},
    }


def print_validated(
    study: Study,
    result: External,
    events: int,
    recalibrated: Study | None,
    pauses: tuple[bool, bool],
    as_json: bool,
) -> None:
    if not as_json:
        print_blocks(*performance.external(study, result))
        if recalibrated:
            print_blocks(*updates.proposal(study, recalibrated, recalibrated.update, pauses))
        return
    warnings = all_worded(result.warnings)
    more: dict[str, Any] = {"shifts": {shift.column: shift.index for shift in result.shifts}}
    more["notes"] = all_worded(result.notes)
    more["without_risk"] = sum(step.count for step in result.flow if step.code == "lacks_input")
    more |= _existing_json(result.existing)
    if recalibrated and not recalibrated.recalibration:
        more |= _gate_json(recalibrated)
        if not recalibrated.gate.plan.approved:
            warnings.append(gate.approval_in_words(recalibrated))
    elif recalibrated:
        more["recalibration"] = update_json(study, recalibrated, recalibrated.update, pauses)
        if not recalibrated.gate.plan.approved:
            warnings.append(f"After recalibration: {gate.approval_in_words(recalibrated)}")
    verdict = paragraph(result.verdict.notices)
    print_json(results_json(result.performances[0], events, verdict, warnings) | more)


def print_monitored(
    study: Study, version: int, result: Monitoring, notices: list[Notice], as_json: bool
) -> None:
    status = result.status
    if not as_json:
        print_blocks(
            Items(all_worded(notices)),
            *monitoring.summary(result),
            Text(f"Version {version}. Answer probability: {status.answer_probability:.2f}"),
            *monitoring.what_changed(study, result),
            *monitoring.ways_by_command(study, result),
            *monitoring.life(result),
            *monitoring.shifts(study, result),
        )
        return
    changed = monitoring.findings(study, status.drift) if status.drift else {}
    pause = result.pause if status.paused else None
    print_json(
        {
            "status": status.state,
            "why": worded(Notice(status.why)),
            "answer_probability": status.answer_probability,
            "version": version,
            "patients": result.recorded,
            "outcomes": status.counted,
            "waiting": status.waiting,
            "events": status.events,
            "decisions": result.decisions,
            "oe_ratio": float(status.oe_ratios[-1]) if status.counted else None,
            "paused_since": pause and pause.since,
            "paused_by": pause and pause.cause,
            "changed": [name for name, found in changed.items() if found],
            "outcomes_to_resume": status.to_resume,
            "notes": all_worded(notices),
        }
    )
