"""`riskcore train`"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from riskcore.cli import options
from riskcore.cli.options import Competing, FurtherModels
from riskcore.cli.terminal import progress_bar, remark
from riskcore.errors import InputError
from riskcore.sources.options import ReadOptions

if TYPE_CHECKING:
    from riskcore.preparation.steps import Preparation


def train(
    file: options.File,
    out: Annotated[Path, Option(help="The model file to write.")],
    outcome: Annotated[str | None, Option(help="The column that says what happened.")] = None,
    event: Annotated[
        list[str] | None, Option(help="A value that means the event. Repeatable.")
    ] = None,
    time: Annotated[str | None, Option(help="The column of follow-up times.")] = None,
    horizon: Annotated[
        list[float] | None,
        Option(help="A time by which to predict. Repeatable; the first is primary."),
    ] = None,
    time_unit: Annotated[str | None, Option(help="hours, days, weeks, months or years.")] = None,
    exclude: Annotated[
        list[str] | None, Option(help="A column that is no predictor. Repeatable.")
    ] = None,
    include: Annotated[
        list[str] | None,
        Option(help="A column to use although it starts out excluded. Repeatable."),
    ] = None,
    categorical: Annotated[
        list[str] | None, Option(help="A column whose values are categories. Repeatable.")
    ] = None,
    patient: Annotated[str | None, Option(help="The column that identifies patients.")] = None,
    site: Annotated[
        str | None, Option(help="The column of sites, each of which is left out in turn.")
    ] = None,
    date: Annotated[
        str | None, Option(help="The column of dates, to test on later patients.")
    ] = None,
    score: Annotated[
        str | None, Option(help="The column of an existing score to compare with.")
    ] = None,
    subgroup: Annotated[
        list[str] | None, Option(help="A column to break results down by. Repeatable.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="The risk at which to flag, such as 0.1.")
    ] = None,
    accuracy_first: Annotated[
        bool, Option("--accuracy-first", help="Ten trees and boosting. Not readable.")
    ] = False,
    ignore_missingness: Annotated[
        bool, Option("--ignore-missingness", help="Do not learn from which values are missing.")
    ] = False,
    learn_missingness: Annotated[
        bool,
        Option("--learn-missingness", help="Learn from it, even where it predicts the outcome."),
    ] = False,
    landmark: Annotated[
        float | None, Option(help="Take one row a patient: what was known at this time.")
    ] = None,
    visit_time: Annotated[
        str | None, Option(help="The column that says when each row's visit was.")
    ] = None,
    answer: options.Answers = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    settings: Annotated[
        Path | None, Option(help="Saved settings. Other options override them.")
    ] = None,
    table: options.FurtherTables = None,
    bootstrap: Annotated[
        int,
        Option(
            metavar="N",
            help="Measure instability by refitting on N resamples, such as 200.",
            show_default=False,
        ),
    ] = 0,
    expected_auc: options.ExpectedAuc = None,
    expected_r2: options.ExpectedR2 = None,
    jobs: Annotated[int | None, Option(help="Cores to use; -1 for all.")] = None,
    scheduler: Annotated[
        str | None, Option(help="A Dask scheduler's address. The patients are sent to it.")
    ] = None,
    project: options.ProjectName = None,
    workspace: options.Folder = None,
    as_json: options.AsJson = False,
    prevalence: options.Prevalence = None,
    weight: options.Weight = None,
    *,
    rival: Competing,
    further: FurtherModels,
    reading: ReadOptions,
) -> None:
    """Fit and cross-validate the models. Patients are stored only with --project."""
    from riskcore.cli import outputs, printing, questions
    from riskcore.cli.further_tables import paths_of, tables_of
    from riskcore.cli.model_options import with_models, with_published
    from riskcore.cli.projects import workspace_in
    from riskcore.cli.settings import settings_of, with_competing
    from riskcore.editing.competing import check_unit
    from riskcore.formats.modelfile import study_to_bytes
    from riskcore.inputs.table import find_column
    from riskcore.jobs.cluster import spread_over
    from riskcore.messages.notices import worded
    from riskcore.models.tops.kind import ACCURACY_FIRST, TOPS
    from riskcore.monitoring.version_in_use import with_model_in_use
    from riskcore.services.transfer import with_present_pause
    from riskcore.sources.files import load
    from riskcore.study.doubts.review import review
    from riskcore.study.training import train as training
    from riskcore.study.training.bootstrap import check_resamples
    from riskcore.validation.planning import Expected

    if ignore_missingness and learn_missingness:
        raise InputError("Give --ignore-missingness or --learn-missingness, but not both.")
    if bootstrap:
        check_resamples(bootstrap)
    expected = Expected(expected_auc, expected_r2)
    read_from = (file, settings, further.published, *paths_of(table))
    outputs.check_output(out, *read_from, workspace=workspace, is_model=True)
    chosen = with_published(settings_of(settings, reading), further.published, bool(outcome))
    if settings is None and not ((outcome and event) or chosen.question.outcome):
        raise InputError("Give --outcome and --event, or --settings.")
    chosen = with_models(chosen, further)
    upload = training.Upload(file.name, load(file), tables=tables_of(table, chosen.preparation))
    reading = chosen.reading
    if categorical:
        read = replace(chosen, question=replace(chosen.question, patient=patient)).table(
            upload.data, upload.tables
        )
        for name in categorical:
            reading = reading.with_column(find_column(read, name), kind="category")
        del read
    if time_unit and not rival.competing_column:
        check_unit(chosen, time_unit)
    asked = chosen.question.with_outcome(outcome) if outcome else chosen.question
    asked = asked.with_time(time) if time else asked
    asked = asked.meaning("events", event) if event else asked
    given = {
        "horizons": horizon,
        "time_unit": time_unit,
        "patient": patient,
        "site": site,
        "date": date,
        "score": score,
        "subgroups": subgroup,
        "threshold": threshold,
        "prevalence": prevalence,
        "weight": weight,
        "exclude": [*asked.exclude, *(exclude or ())],
        "include": [*asked.include, *(include or ())],
    }
    changes: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in given.items()
        if value is not None
    }
    chosen = replace(
        chosen.with_options(TOPS, ACCURACY_FIRST) if accuracy_first else chosen,
        reading=reading,
        preparation=_with_landmark(chosen.preparation, landmark, visit_time),
        question=replace(asked, **changes),
        learn_missing=learn_missingness or (chosen.learn_missing and not ignore_missingness),
        missingness_confirmed=learn_missingness or chosen.missingness_confirmed,
        seed=chosen.seed if seed is None else seed,
    )
    chosen = with_competing(chosen, rival, upload)
    store = workspace_in(workspace) if project else None
    if store and project:
        store.check_writable(project)
        chosen = with_model_in_use(found, chosen) if (found := store.named(project)) else chosen
    source = questions.Source(upload.data, upload.tables, review)
    chosen = source.answered(chosen, answer)
    reviews = [source.review(chosen)]  # training takes it out, so that its memory is freed
    del source
    with questions.listing_questions(as_json, own_options=True):
        reviews[0].cohort()
    doubts = [questions.as_json(each) for each in reviews[0].doubts if each.taken]
    questions.tell(reviews[0].doubts)
    with spread_over(jobs, scheduler), progress_bar() as progress:
        study, held_out = training.train(
            upload,
            chosen,
            progress,
            lambda notice: remark(worded(notice)),
            bootstrap,
            expected,
            reviews.pop,
        )
    with outputs.writing(out) as model:  # replaced last, so that a failure changes nothing
        content = study_to_bytes(study)
        if store and project:
            kept = store.keep_trained(project, upload, study, held_out)
            with suppress(InputError):  # what is said of the state, below, tells of a lost ledger
                if (paused := with_present_pause(study, kept)).pause:
                    content = study_to_bytes(paused)
        model.write(content)
    printing.print_trained(study, doubts, as_json)
    if project:
        printing.remark_on_state(project, workspace)
    if not as_json:
        print(f"Saved {out}")


def _with_landmark(old: "Preparation", landmark: float | None, time: str | None) -> "Preparation":
    from riskcore.preparation.visits import Visits

    if landmark is None:
        if time:
            raise InputError("--visit-time needs --landmark.")
        return old
    visits = replace(old.visits, at=landmark) if old.visits else Visits(at=landmark)
    return replace(old, visits=replace(visits, time=time or visits.time))
