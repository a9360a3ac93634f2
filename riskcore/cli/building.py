"""The commands that look at a file and train on it."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from riskcore.cli import options as shared
from riskcore.cli.options import Competing, File, FurtherModels
from riskcore.errors import InputError
from riskcore.sources.options import ReadOptions

if TYPE_CHECKING:
    from riskcore.preparation.steps import Preparation
    from riskcore.study.settings import Settings

_ROWS_AT_ONCE = 20_000


def inspect(
    file: File,
    settings: Annotated[
        Path | None, Option(help="Saved settings, to show the prepared table.")
    ] = None,
    table: shared.FurtherTables = None,
    as_json: shared.AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show how a file is read: its rows, its columns, and every guess and repair."""
    from riskcore.cli import printing
    from riskcore.cli.tables import tables_of
    from riskcore.cohort.unusable import IDENTIFIER, PERSONAL, unusable_columns
    from riskcore.inputs.typos import far_by_column, far_notice, find_typos
    from riskcore.messages.notices import LEFT_OUT, all_worded
    from riskcore.report.blocks import Items, Text
    from riskcore.report.content.cohort import columns_table
    from riskcore.sources.files import load
    from riskcore.sources.tables import FurtherTable
    from riskcore.text import counted, quoted

    chosen = _settings(settings, reading)
    tables = tables_of(table, chosen.preparation if settings else None)
    read = chosen.recipe.apply(chosen.table(load(file), tables))
    far = far_by_column(find_typos(read, chosen.reading, read.inputs))
    notes = all_worded([*read.notices, *map(far_notice, far.values())]) + [
        f"“{name}” {LEFT_OUT[why]}, so it starts out excluded."
        for name, why in unusable_columns(read).items()
        if why in (IDENTIFIER, PERSONAL)
    ]
    for name, further in () if settings else tables.items():
        start = FurtherTable(name, further, ReadOptions()).start()
        names = quoted(column.name for column in start.columns)
        notes.append(f"The table “{name}” has {names}. Settings say how to use it (--settings).")
    listing = columns_table(read)
    if as_json:
        columns = [
            {"name": name, "kind": kind, "missing": missing, "label": label, "unit": unit}
            for name, kind, missing, _, label, unit in listing.rows
        ]
        printing.print_json({"rows": len(read.frame), "notes": notes, "columns": columns})
    else:
        printing.print_blocks(Text(counted(len(read.frame), "row")), listing, Items(notes))


def _settings(path: Path | None, reading: ReadOptions) -> "Settings":
    from riskcore.formats.settings import settings_from_json
    from riskcore.sources.files import load
    from riskcore.study.settings import Settings

    chosen = settings_from_json(load(path)) if path else Settings()
    return replace(chosen, reading=chosen.reading.overridden_by(reading))


def prepare(
    file: File,
    settings: Annotated[Path, Option(help="Saved settings, with the preparation.")],
    out: Annotated[
        Path, Option(help="The table to write: .xlsx for a spreadsheet, or .csv for a program.")
    ],
    table: shared.FurtherTables = None,
    answer: shared.Answers = None,
    *,
    reading: ReadOptions,
) -> None:
    """Write the table as training would take it: joined, worked out, and with only the rows kept."""
    from riskcore.cli import asking, outputs
    from riskcore.cli.table_files import is_workbook
    from riskcore.cli.tables import paths_of, tables_of
    from riskcore.exports.result_tables import to_csv
    from riskcore.exports.xlsx_table import write_workbook
    from riskcore.messages.notices import all_worded, worded
    from riskcore.sources.files import load
    from riskcore.study.doubts.review import review_reading
    from riskcore.study.training.prepared_table import prepared_frame
    from riskcore.text import counted

    outputs.check_output(out, file, settings, *paths_of(table))
    workbook = is_workbook(out)
    chosen = _settings(settings, reading)
    source = asking.Source(load(file), tables_of(table, chosen.preparation), review_reading)
    chosen = source.answered(chosen, answer)
    with asking.listing_questions():
        source.review(chosen).raise_if_unread()
    read = chosen.recipe.apply(source.table(chosen))
    frame, flow = prepared_frame(read, workbook)
    if frame.empty:
        raise InputError(f"No row is left. {worded(flow[-1])} ({counted(flow[-1].count, 'row')}).")
    with outputs.writing(out) as target:
        if workbook:
            write_workbook(frame, target)
        else:
            for start in range(0, len(frame), _ROWS_AT_ONCE):
                target.write(to_csv(frame[start : start + _ROWS_AT_ONCE], header=not start))
    for sentence in all_worded(read.notices):
        shared.remark(f"Note: {sentence}")
    for step in flow[1:]:
        shared.remark(f"{worded(step)} ({counted(step.count, 'row')}).")
    print(f"Saved {out}: {counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}.")


def train(
    file: File,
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
    answer: shared.Answers = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    settings: Annotated[
        Path | None, Option(help="Saved settings. Other options override them.")
    ] = None,
    table: shared.FurtherTables = None,
    bootstrap: Annotated[
        int,
        Option(
            metavar="N",
            help="Measure instability by refitting on N resamples, such as 200.",
            show_default=False,
        ),
    ] = 0,
    expected_auc: shared.ExpectedAuc = None,
    expected_r2: shared.ExpectedR2 = None,
    jobs: Annotated[int | None, Option(help="Cores to use; -1 for all.")] = None,
    scheduler: Annotated[
        str | None, Option(help="A Dask scheduler's address. The patients are sent to it.")
    ] = None,
    project: shared.ProjectName = None,
    workspace: shared.Folder = None,
    as_json: shared.AsJson = False,
    prevalence: shared.Prevalence = None,
    weight: shared.Weight = None,
    *,
    rival: Competing,
    further: FurtherModels,
    reading: ReadOptions,
) -> None:
    """Fit and cross-validate the models. Patients are stored only with --project."""
    from riskcore.cli import asking, outputs, printing
    from riskcore.cli.competing import with_competing
    from riskcore.cli.models import with_models, with_published
    from riskcore.cli.tables import paths_of, tables_of
    from riskcore.cli.workspaces import workspace_in
    from riskcore.editing.competing import check_unit
    from riskcore.formats.modelfile import study_to_bytes
    from riskcore.inputs.table import find_column
    from riskcore.jobs.cluster import spread_over
    from riskcore.messages.notices import worded
    from riskcore.models.tops.kind import ACCURACY_FIRST, TOPS
    from riskcore.monitoring.model_file_pauses import as_it_stands
    from riskcore.monitoring.version_in_use import with_model_in_use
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
    chosen = with_published(_settings(settings, reading), further.published, bool(outcome))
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
    source = asking.Source(upload.data, upload.tables, review)
    chosen = source.answered(chosen, answer)
    reviews = [source.review(chosen)]  # training takes it out, so that its memory is freed
    del source
    with asking.listing_questions(as_json, own_options=True):
        reviews[0].cohort()
    doubts = [asking.as_json(each) for each in reviews[0].doubts if each.taken]
    asking.tell(reviews[0].doubts)
    with spread_over(jobs, scheduler), printing.progress_bar() as progress:
        study, held_out = training.train(
            upload,
            chosen,
            progress,
            lambda notice: shared.remark(worded(notice)),
            bootstrap,
            expected,
            reviews.pop,
        )
    with outputs.writing(out) as model:  # replaced last, so that a failure changes nothing
        content = study_to_bytes(study)
        if store and project:
            kept = store.keep_trained(project, upload, study, held_out)
            with suppress(InputError):  # what is said of the state, below, tells of a lost ledger
                if (stands := as_it_stands(study, [kept])[0]).pause:
                    content = study_to_bytes(stands)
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
