"""Updating a project's model by command: show it, ask, and only then adopt it."""

from riskcore.cli import questions
from riskcore.cli.json_results import update_json
from riskcore.cli.terminal import agrees, print_blocks, progress_bar, remark
from riskcore.errors import InputError
from riskcore.messages.notices import worded
from riskcore.monitoring import pauses
from riskcore.monitoring.recent_cohort import recent_cohort
from riskcore.monitoring.scope import Scope
from riskcore.report.blocks import Text
from riskcore.report.content import updates
from riskcore.report.content.doubts import settled
from riskcore.services.update import Proposal, adopt, recalibrate, retrain
from riskcore.study.updating.staleness import FROM_THE_LEDGER


def recalibrated(
    scope: Scope, latest: int, threshold: float | None, slope: bool | None
) -> Proposal:
    """Recalibrates on the ledger's latest patients."""
    cohort = recent_cohort(scope.project, scope.study, latest)
    stored_as = (scope.project, scope.version)
    return recalibrate(scope.study, stored_as, cohort, FROM_THE_LEDGER, slope, threshold)


def retrained(
    scope: Scope, latest: int, threshold: float | None, answers: list[str], as_json: bool
) -> Proposal:
    """Retrains on the ledger's latest patients, and says how that went."""
    with questions.listing_questions(as_json), progress_bar() as progress:
        made = retrain(scope.project, scope.version, latest, threshold, answers, progress)
    remark("Retraining has finished.")
    for notice in settled(made.new.description.findings):
        remark(f"Settled: {worded(notice)}")
    if not as_json:
        print_blocks(Text(updates.verdict(made.new)))
    return made


def offer(scope: Scope, made: Proposal, yes: bool, as_json: bool) -> dict[str, object]:
    """Shows a proposal, and adopts it if the user agrees. Gives what --json prints of it."""
    if not as_json:
        print_blocks(*updates.proposal(made.old, made.new, made.update, made.pauses))
    elif made.update:
        for notice in made.old.if_sampled_again(made.update.after.rate):
            remark(f"Warning: {worded(notice)}")
    if adopted := yes or agrees("Put this version in use?"):
        if scope.project.info().current != scope.current:
            raise InputError("Another version was put in use meanwhile. Nothing was changed.")
        adopt(scope.project, scope.version, made)
    return update_json(made.old, made.new, made.update, made.pauses) | {"adopted": adopted}


def override_pause(scope: Scope, reason: str, yes: bool) -> dict[str, object]:
    """Ends the pause if the user agrees."""
    pauses.check_override(pauses.status_of(scope.project, scope.study), reason)
    remark(
        "An override lets the model give decisions again, although its outcomes do not support that. "
        "It enters the audit trail."
    )
    if adopted := yes or agrees("Override the pause?"):
        pauses.override(scope.project, scope.study, reason)
    return {"adopted": adopted}
