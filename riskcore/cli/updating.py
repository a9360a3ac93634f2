"""Updating a project's model by command: show it, ask, and only then adopt it."""

from riskcore.cli import questions
from riskcore.cli.json_results import update_json
from riskcore.cli.terminal import agrees, print_blocks, progress_bar, remark
from riskcore.errors import InputError
from riskcore.messages.notices import worded
from riskcore.monitoring import pauses as life
from riskcore.monitoring.recent_cohort import recent_cohort, retrain, retraining
from riskcore.monitoring.scope import Scope
from riskcore.report.blocks import Text
from riskcore.report.content import updates
from riskcore.report.content.doubts import settled
from riskcore.services.update import adopt_recalibrated, adopt_retrained
from riskcore.study.study import Study, Update
from riskcore.study.training.train import held_out_patients
from riskcore.study.updating.recalibration import compare, recalibrate
from riskcore.study.updating.staleness import FROM_THE_LEDGER


def _adopts(
    scope: Scope, new: Study, update: Update | None, yes: bool, as_json: bool
) -> dict[str, object]:
    pauses = life.state_if_adopted(scope.project, scope.version, new)
    if not as_json:
        print_blocks(*updates.proposal(scope.study, new, update, pauses))
    elif update:
        for notice in scope.study.if_sampled_again(update.after.rate):
            remark(f"Warning: {worded(notice)}")
    adopted = yes or agrees("Put this version in use?")
    if adopted and scope.project.info().current != scope.current:
        raise InputError("Another version was put in use meanwhile. Nothing was changed.")
    return update_json(scope.study, new, update, pauses) | {"adopted": adopted}


def recalibrate_on_the_ledger(
    scope: Scope, latest: int, threshold: float | None, slope: bool | None, yes: bool, as_json: bool
) -> dict[str, object]:
    cohort = recent_cohort(scope.project, scope.study, latest)
    made = recalibrate(scope.study, cohort, FROM_THE_LEDGER, slope, threshold)
    result = _adopts(scope, made.study, made.study.update, yes, as_json)
    if result["adopted"]:
        adopt_recalibrated(scope.project, scope.version, made)
    return result


def retrain_on_the_ledger(
    scope: Scope,
    latest: int,
    threshold: float | None,
    answers: list[str],
    yes: bool,
    as_json: bool,
) -> dict[str, object]:
    project = scope.project
    with questions.listing_questions(as_json):
        upload, settings = retraining(project, scope.study, latest, threshold, answers)
    with progress_bar() as progress:
        study, held_out = retrain(project, upload, settings, progress)
    remark("Retraining has finished.")
    for notice in settled(study.description.findings):
        remark(f"Settled: {worded(notice)}")
    if not as_json:
        print_blocks(Text(updates.verdict(study)))
    update = compare(scope.study, study, *held_out_patients(study, upload.data, held_out))
    result = _adopts(scope, study, update, yes, as_json)
    if result["adopted"]:
        adopt_retrained(project, scope.study, upload, study, held_out)
    return result


def override_pause(scope: Scope, reason: str, yes: bool) -> dict[str, object]:
    life.check_override(life.status_of(scope.project, scope.study), reason)
    remark(
        "An override lets the model give decisions again, although its outcomes do not support that. "
        "It enters the audit trail."
    )
    if adopted := yes or agrees("Override the pause?"):
        life.override(scope.project, scope.study, reason)
    return {"adopted": adopted}
