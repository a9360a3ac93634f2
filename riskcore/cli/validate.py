"""`riskcore validate`"""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.terminal import remark
from riskcore.errors import InputError
from riskcore.sources.normalisation import name_key
from riskcore.sources.options import ReadOptions

if TYPE_CHECKING:
    from riskcore.inputs.conditions import Condition
    from riskcore.study.study import External, Study


def validate(
    model: options.ModelFile,
    file: options.File,
    out: Annotated[
        Path | None, Option(help="A new model file that holds this validation, or is recalibrated.")
    ] = None,
    recalibrate: Annotated[
        str | None, Option(help="intercept, or slope for both. Shows the model before and after.")
    ] = None,
    score: Annotated[
        str | None,
        Option(help="The column of an existing score to compare with. Default: training's."),
    ] = None,
    threshold: options.NewThreshold = None,
    adopt: Annotated[
        bool, Option("--adopt", help="Put the recalibrated model in use in the project.")
    ] = False,
    ignore_condition: Annotated[
        options.Repeated,
        Option(metavar="COLUMN", help="Switch off training's condition on a column. Repeatable."),
    ] = None,
    left_out: Annotated[
        bool, Option("--left-out", help="Take the rows that training's conditions leave out.")
    ] = False,
    external: Annotated[
        bool, Option("--external", help="State that the model learnt from none of these patients.")
    ] = False,
    project: Annotated[
        str | None, Option(help="A project, for its mapping and its training patients.")
    ] = None,
    workspace: options.Folder = None,
    as_json: options.AsJson = False,
    table: options.FurtherTables = None,
    time_unit: options.TimeUnit = "",
    prevalence: options.Prevalence = None,
    weight: options.Weight = None,
    answer: options.Answers = None,
    *,
    typed: options.TypedMapping,
    reading: ReadOptions,
) -> None:
    """Measure a saved model on another cohort."""
    from riskcore.cli import outputs, questions
    from riskcore.cli.further_tables import paths_of
    from riskcore.cli.new_files import NewFileReader
    from riskcore.cli.printing import print_validated, remark_on_state
    from riskcore.cli.projects import stored_as
    from riskcore.cli.workspaces import place_of
    from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
    from riskcore.services import update
    from riskcore.services.transfer import with_present_pause
    from riskcore.services.validate import validate
    from riskcore.sources.files import load
    from riskcore.study.external.new_cohort import RowChoice
    from riskcore.study.training.published import with_local_threshold

    if recalibrate not in (None, "intercept", "slope"):
        raise InputError("--recalibrate takes intercept or slope.")
    if out:
        outputs.check_output(out, model, file, *paths_of(table), workspace=workspace, is_model=True)
    study = study_from_bytes(load(model))
    # These patients decide whether a published model may give decisions as it stands.
    updates = bool(recalibrate) or study.awaits_approval
    _check_flags(updates, threshold, adopt, project)
    place = place_of(project, workspace)
    stored = stored_as(study, place, required=adopt)
    study = with_present_pause(study, place) if stored and out else study
    rows = RowChoice(
        _conditions(study, ignore_condition or [], left_out),
        left_out,
        prevalence=prevalence,
        weight=weight,
        score=score,
        answers=tuple(answer or ()),
        external=external,
    )
    reader = NewFileReader(study.scorer, reading, typed, place, time_unit, table)
    reader.check_named(cells := reader.whole(file))
    scores = study.scorer.score(cells, reader.mapping)
    with questions.listing_questions(as_json):
        first_threshold = None if recalibrate else threshold
        validated = validate(study, scores, file.name, time_unit, rows, stored, first_threshold)
    result, saved, made = validated.result, validated.with_result, None
    if recalibrate or (updates and not result.performances[0].problem):
        slope = recalibrate == "slope" if recalibrate else None
        made = update.recalibrate(saved, stored, validated.cohort, result.name, slope, threshold)
        saved = made.for_model_file
    with outputs.writing(out) if out else nullcontext() as target:
        if target:
            target.write(study_to_bytes(saved))
        reader.remember()
        if adopt and stored and made:
            update.adopt(*stored, made)
    events = int(validated.cohort.outcome.event.sum())
    pauses = made.pauses if made else (False, False)
    judged = with_local_threshold(validated.study, validated.cohort)
    print_validated(judged, result, events, saved if made else None, pauses, as_json)
    which = "recalibrated" if recalibrate else "checked"
    _remark_on_checks(result)
    if adopt and project and made:
        remark(f"The {which} model is now in use in the project.")
        remark_on_state(project, workspace)
    if out or (made and not adopt):
        unsaved = f"Nothing was saved. Keep the {which} model with --out or --adopt."
        remark(f"Saved {out}" if out else unsaved)


def _check_flags(updates: bool, threshold: float | None, adopt: bool, project: str | None) -> None:
    if threshold is not None and not updates:
        raise InputError("--threshold needs --recalibrate.")
    if adopt and not (updates and project):
        raise InputError("--adopt needs --recalibrate and --project.")


def _remark_on_checks(result: "External") -> None:
    if not (result.separate or result.overlaps):
        remark(
            "These patients could not be checked against those that the model learnt from, so the report will "
            "not call them external. Give the model's --project or, if you know them to be new, --external."
        )


def _conditions(study: "Study", ignored: list[str], left_out: bool) -> tuple["Condition", ...]:
    """Finds the keep conditions that were named, each by its column or in full."""
    from riskcore.text import quoted

    keep = study.settings.preparation.keep
    if (ignored or left_out) and not keep:
        raise InputError(
            "The model was trained with no condition on its rows, so none is left out."
        )
    off = []
    for text in ignored:
        found = [c for c in keep if name_key(text) == name_key(c.column) or text == str(c)]
        if not found:
            raise InputError(
                f"There is no condition “{text}”. The model has {quoted(map(str, keep))}."
            )
        off += found
    return tuple(each for each in keep if each in off)
