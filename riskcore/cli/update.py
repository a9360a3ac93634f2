"""`riskcore update`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.numbers import count_option
from riskcore.cli.terminal import print_json, remark
from riskcore.errors import InputError

_SLOPE = {"none": None, "intercept": False, "slope": True}


def update(
    project: options.ProjectArgument,
    recalibrate: Annotated[
        str | None,
        Option(help="intercept, or slope for both. none approves a published model as it stands."),
    ] = None,
    retrain: Annotated[
        bool, Option("--retrain", help="Train anew on the ledger's patients.")
    ] = False,
    override: Annotated[
        str | None, Option(metavar="REASON", help="End a pause on your word. It is audited.")
    ] = None,
    latest: Annotated[
        int | None,
        count_option(
            20,
            1_000_000,
            help="Use so many of the latest outcomes. Default: 1,000, or those since a pause's drift.",
        ),
    ] = None,
    threshold: options.NewThreshold = None,
    answer: options.Answers = None,
    yes: Annotated[
        bool, Option("--yes", help="Carry it out. Without this, it is only shown.")
    ] = False,
    out: Annotated[
        Path | None, Option(help="A model file for the version that is then in use.")
    ] = None,
    workspace: options.Folder = None,
    as_json: options.AsJson = False,
) -> None:
    """Recalibrate or retrain a project's model on its ledger, set its threshold, or override its pause."""
    from riskcore.cli import outputs, proposals
    from riskcore.cli.projects import in_use
    from riskcore.formats.modelfile import study_to_bytes
    from riskcore.monitoring.pauses import status_of
    from riskcore.monitoring.recent_cohort import latest_by_default
    from riskcore.services.transfer import with_present_pause
    from riskcore.services.update import set_threshold

    only_threshold = threshold is not None and not (recalibrate or retrain)
    asked = [recalibrate is not None, retrain, only_threshold, override is not None]
    if sum(asked) > 1 or not (any(asked) or out) or recalibrate not in (None, *_SLOPE):
        raise InputError(
            "Give one of --recalibrate intercept, --recalibrate slope, --retrain, --threshold and --override REASON."
        )
    if out:
        outputs.check_output(out, workspace=workspace, is_model=True)
    scope = in_use(project, workspace)
    before = status_of(scope.project, scope.study)
    latest = latest or latest_by_default(before)
    if (recalibrate or retrain) and (waiting := before.accounts.held_back):
        remark(
            f"Note: {waiting:,} of the outcomes are not used, because too many around them are still due."
        )
    content: dict[str, object] = {}
    if override is not None:
        content = proposals.override_pause(scope, override, yes)
    elif threshold is not None and only_threshold:
        content = proposals.offer(
            scope, set_threshold(scope.project, scope.version, threshold), yes, as_json
        )
    elif retrain or recalibrate:
        made = (
            proposals.recalibrated(scope, latest, threshold, _SLOPE[recalibrate])
            if recalibrate
            else proposals.retrained(scope, latest, threshold, answer or [], as_json)
        )
        content = proposals.offer(scope, made, yes, as_json)
    scope = in_use(project, workspace)
    state = status_of(scope.project, scope.study).state
    if any(asked) and not content["adopted"]:
        remark("Nothing was changed. To carry this out, add --yes.")
    elif out:
        with outputs.writing(out) as file:
            file.write(study_to_bytes(with_present_pause(scope.study, scope.project)))
        remark(f"Saved {out}")
    if as_json:
        print_json(content | {"version": scope.version.number, "status": state})
    else:
        print(f"Version {scope.version.number} is in use. Its state: {state.replace('_', ' ')}.")
