"""`riskcore validate`"""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from riskcore.cli import options
from riskcore.cli.options import TypedMapping
from riskcore.cli.terminal import remark
from riskcore.errors import InputError
from riskcore.sources.normalisation import name_key
from riskcore.sources.options import ReadOptions

if TYPE_CHECKING:
    from riskcore.study.external.new_cohort import Selection
    from riskcore.study.study import Study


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
        list[str] | None,
        Option(metavar="COLUMN", help="Switch off training's condition on a column. Repeatable."),
    ] = None,
    left_out: Annotated[
        bool, Option("--left-out", help="Take the rows that training's conditions leave out.")
    ] = False,
    external: Annotated[
        bool,
        Option("--external", help="State that the model learnt from none of these patients."),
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
    typed: TypedMapping,
    reading: ReadOptions,
) -> None:
    """Measure a saved model on another cohort."""
    from riskcore.cli import outputs, questions
    from riskcore.cli.further_tables import paths_of
    from riskcore.cli.new_files import Reader
    from riskcore.cli.printing import print_validated, remark_on_state
    from riskcore.cli.workspaces import place_of
    from riskcore.formats.modelfile import study_to_bytes
    from riskcore.formats.writing import now
    from riskcore.gate.states import LEAST_TRUST, Pause
    from riskcore.library import load_study
    from riskcore.monitoring.pause_lookup import projects_at
    from riskcore.monitoring.pauses import state_if_adopted
    from riskcore.monitoring.scope import Scope
    from riskcore.scoring.fingerprint import share_a_decider
    from riskcore.services.transfer import with_present_pause
    from riskcore.services.update import adopt_recalibrated
    from riskcore.study.external import validation
    from riskcore.study.external.new_cohort import new_cohort
    from riskcore.study.updating import recalibration
    from riskcore.workspace.project import Project

    if recalibrate not in (None, "intercept", "slope"):
        raise InputError("--recalibrate takes intercept or slope.")
    if out:
        outputs.check_output(out, model, file, *paths_of(table), workspace=workspace, is_model=True)
    study: Study = load_study(model)
    # These patients decide whether a published model may give decisions as it stands.
    updates = bool(recalibrate) or study.awaits_approval
    if threshold is not None and not updates:
        raise InputError("--threshold needs --recalibrate.")
    if adopt and not (updates and project):
        raise InputError("--adopt needs --recalibrate and --project.")
    place = place_of(project, workspace)
    kept = next((Project(p.catalogue, p.id) for p in projects_at(place, study.predictor)), None)
    version = kept and (Scope.of(kept, study).version if adopt else kept.version_of(study))
    study = with_present_pause(study, place) if version and out else study
    rows = _selection(study, ignore_condition or [], left_out)
    rows = replace(
        rows,
        prevalence=prevalence,
        weight=weight,
        score=score,
        answers=tuple(answer or ()),
        external=external,
    )
    reader = Reader(study.scorer, reading, typed, place, time_unit, table)
    cells = reader.whole(file)
    reader.check_named(cells)
    scores = study.scorer.score(cells, reader.mapping)
    with questions.listing_questions(as_json):
        cohort = new_cohort(study, scores, time_unit, rows)
    earlier = kept.learnt_from(version) if kept and version else (None, None)
    study = study if recalibrate else recalibration.at_first_threshold(study, threshold)
    result = validation.validate(study, scores, cohort, rows.named(file.name), *earlier, rows)
    saved = validation.with_external(study, result)
    made = None
    pauses = (False, False)
    if recalibrate or (updates and not result.performances[0].problem):
        slope = recalibrate == "slope" if recalibrate else None
        made = recalibration.recalibrate(saved, cohort, result.name, slope, threshold)
        saved = made.study
        if not share_a_decider(study.scorer, saved.scorer):
            saved = replace(saved, pause=None)
        if kept and version:
            pauses = state_if_adopted(kept, version, saved, made.patients)
        if any(pauses) and not saved.pause:
            saved = replace(saved, pause=Pause(now(), LEAST_TRUST, saved.gate.plan.target))
    with outputs.writing(out) if out else nullcontext() as target:
        if target:
            target.write(study_to_bytes(saved))
        reader.remember()
        if adopt and kept and version and made:
            adopt_recalibrated(kept, version, made)
    print_validated(
        study, result, int(cohort.outcome.event.sum()), saved if made else None, pauses, as_json
    )
    if not (result.separate or result.overlaps):
        remark(
            "These patients could not be checked against those that the model learnt from, so the report will "
            "not call them external. Give the model's --project or, if you know them to be new, --external."
        )
    which = "recalibrated" if recalibrate else "checked"
    if adopt and project and made:
        remark(f"The {which} model is now in use in the project.")
        remark_on_state(project, workspace)
    if out:
        remark(f"Saved {out}")
    elif made and not adopt:
        remark(f"Nothing was saved. Keep the {which} model with --out or --adopt.")


def _selection(study: "Study", ignored: list[str], left_out: bool) -> "Selection":
    """Finds the keep conditions that were named, each by its column or in full."""
    from riskcore.study.external.new_cohort import Selection
    from riskcore.text import quoted

    keep = study.settings.preparation.keep
    if (ignored or left_out) and not keep:
        raise InputError(
            "The model was trained with no condition on its rows, so none is left out."
        )
    off = []
    for text in ignored:
        if not (
            found := [c for c in keep if name_key(text) == name_key(c.column) or text == str(c)]
        ):
            raise InputError(
                f"There is no condition “{text}”. The model has {quoted(map(str, keep))}."
            )
        off += found
    return Selection(tuple(each for each in keep if each in off), left_out)
