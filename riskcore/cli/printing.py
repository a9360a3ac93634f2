"""How commands show their results in a terminal."""

from pathlib import Path
from typing import Any

from riskcore.cli import json_results
from riskcore.cli.digest import notes_of
from riskcore.cli.projects import in_use
from riskcore.cli.terminal import print_blocks, print_json, remark
from riskcore.errors import InputError
from riskcore.messages.notices import LEFT_OUT, all_worded, paragraph, worded
from riskcore.messages.states import flagging_rule, state_cautions
from riskcore.monitoring.summary import Monitoring, monitor
from riskcore.notices import Notice
from riskcore.report.blocks import Items, Text
from riskcore.report.content import (
    cohort,
    existing,
    gate,
    influence,
    instability,
    measures,
    monitoring,
    performance,
    selection,
    updates,
)
from riskcore.report.content.cautions import beside_the_verdict
from riskcore.report.content.conclusion import verdict_of
from riskcore.report.explanation import explain_all
from riskcore.study.study import External, Study


def print_trained(study: Study, doubts: list[dict[str, object]], as_json: bool) -> None:
    """Prints everything. `doubts` are those that were settled or answered, as JSON."""
    description = study.description
    verdict = study.validation.verdict
    text = paragraph(verdict_of(study))
    warnings = beside_the_verdict(study)
    notes = notes_of(study)
    if as_json:
        further = json_results.further_json(study)
        warnings += further.pop("warnings")
        left_out = {name: LEFT_OUT[why] for name, why in description.left_out.items()}
        content = json_results.results_json(study.performance, description.events, text, warnings)
        content = json_results.with_instability(content, study) | json_results.size_json(study)
        content |= {"recommended": verdict.recommended, "left_out": left_out, "notes": notes}
        content |= {"doubts": doubts} | json_results.competing_json(description)
        print_json(content | json_results.gate_json(study) | further)
        return
    print_blocks(
        Text(text),
        *(
            Text(each)
            for each in (influence.in_words(study), flagging_rule(study.predictor))
            if each
        ),
        gate.conclusion(study),
        *cohort.read_back(description, study.question),
        Items(notes),
        cohort.left_out_table(description.left_out),
        *(
            measures.measures_table(p, f"Predicting {study.question.describe(p.horizon)}", "")
            for p in study.validation.performances
        ),
        Text(performance.how_validated(study)),
        *(block for each in explain_all(study) for block in each.summary()),
        *performance.sites(study),
        *performance.further_checks(study),
        *existing.in_training(study),
        *selection.conclusion(study),
        *selection.tables(study),
        *instability.table(study),
        Items(warnings, "warning"),
    )


def state_remarks(project: str, workspace: Path | None) -> list[str]:
    """Says if a version that was just stored has come into a pause, or has no ledger."""
    try:
        scope = in_use(project, workspace)
        result = monitor(scope.project, scope.study)
        if result.status.state == "not_approved":
            return []
        return [each.text for each in state_cautions(scope.study.predictor, result.status)]
    except InputError as error:
        return [f"Warning: {error}"]


def remark_on_state(project: str, workspace: Path | None) -> None:
    for text in state_remarks(project, workspace):
        remark(text)


def print_validated(
    study: Study,
    result: External,
    events: int,
    recalibrated: Study | None,
    pauses: tuple[bool, bool],
    as_json: bool,
) -> None:
    if not as_json:
        print_blocks(*performance.external(study, result), Text(flagging_rule(study.predictor)))
        if recalibrated:
            print_blocks(*updates.proposal(study, recalibrated, recalibrated.update, pauses))
        return
    warnings = all_worded(result.warnings)
    more: dict[str, Any] = {"shifts": {shift.column: shift.index for shift in result.shifts}}
    more["notes"] = all_worded(result.notes)
    more["external"] = bool(result.separate)
    more["without_risk"] = sum(step.count for step in result.flow if step.code == "lacks_input")
    first = result.performances[0]
    more |= json_results.existing_json(result.existing)
    more |= json_results.precision_json(first, study.chosen)
    if recalibrated and not recalibrated.recalibration:
        more |= json_results.gate_json(recalibrated)
        if not recalibrated.gate.plan.approved:
            warnings.append(gate.approval_in_words(recalibrated))
    elif recalibrated:
        update = recalibrated.update
        more["recalibration"] = json_results.update_json(study, recalibrated, update, pauses)
        if not recalibrated.gate.plan.approved:
            warnings.append(f"After recalibration: {gate.approval_in_words(recalibrated)}")
    verdict = paragraph(result.verdict.notices)
    print_json(json_results.results_json(first, events, verdict, warnings) | more)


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
            *monitoring.pause_history(result),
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
            "patients": result.recorded + status.accounts.borrowed,
            "outcomes": status.counted,
            "waiting": status.waiting,
            "held_back": status.accounts.held_back,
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
