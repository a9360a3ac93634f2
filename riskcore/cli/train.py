"""`riskcore train`"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from riskcore.cli import options
from riskcore.cli.numbers import count_option
from riskcore.cli.terminal import holding_remarks, progress_bar, remark
from riskcore.errors import InputError
from riskcore.notices import Notice
from riskcore.sources.options import ReadOptions


def train(
    context: Context,
    file: options.File,
    out: options.ModelOut,
    *,
    asked: options.QuestionOptions,
    answer: options.Answers = None,
    seed: Annotated[int | None, Option(help="Default: 0.")] = None,
    settings: Annotated[
        Path | None, Option(help="Saved settings. Other options override them.")
    ] = None,
    table: options.FurtherTables = None,
    bootstrap: Annotated[
        int,
        count_option(
            help="Measure instability by refitting on N resamples, such as 200.",
            show_default=False,
        ),
    ] = 0,
    expected_auc: options.ExpectedAuc = None,
    expected_r2: options.ExpectedR2 = None,
    jobs: Annotated[int | None, Option(help="The most cores to use. Default: all.")] = None,
    scheduler: Annotated[
        str | None, Option(help="A Dask scheduler's address. The patients are sent to it.")
    ] = None,
    project: options.ProjectName = None,
    workspace: options.Folder = None,
    as_json: options.AsJson = False,
    verbose: Annotated[
        bool, Option("--verbose", help="Print every result and note, and not just one screen.")
    ] = False,
    prevalence: options.Prevalence = None,
    weight: options.Weight = None,
    rival: options.CompetingOptions,
    further: options.FurtherModels,
    described: options.ColumnsDescribed,
    reading: ReadOptions,
) -> None:
    """Fit and cross-validate the models. Patients are stored only with --project."""
    from riskcore.jobs.cluster import spread_over

    context.with_resource(spread_over(jobs, scheduler))  # before any thread starts, or file is read

    from riskcore.cli import outputs, questions
    from riskcore.cli.digest import digest
    from riskcore.cli.further_tables import paths_of, tables_of
    from riskcore.cli.model_options import with_models, with_published
    from riskcore.cli.settings import settings_of, with_competing, with_described, with_question
    from riskcore.editing.competing import check_unit
    from riskcore.formats.modelfile import study_to_bytes
    from riskcore.messages.notices import worded
    from riskcore.services.train import train, with_model_in_use
    from riskcore.sources.files import load
    from riskcore.study.doubts.review import review
    from riskcore.study.training.train import Upload
    from riskcore.validation.planning import Expected

    _check_flags(asked, bootstrap)
    expected = Expected(expected_auc, expected_r2)
    read_from = (file, settings, described.dictionary, further.published, *paths_of(table))
    outputs.check_output(out, *read_from, workspace=workspace, is_model=True)
    chosen = with_published(settings_of(settings, reading), further.published, bool(asked.outcome))
    if settings is None and not ((asked.outcome and asked.event) or chosen.question.outcome):
        raise InputError("Give --outcome and --event, or --settings.")
    chosen = with_models(replace(chosen, seed=chosen.seed if seed is None else seed), further)
    upload = Upload(file.name, load(file), tables=tables_of(table, chosen.preparation))
    if asked.time_unit and not rival.competing_column:
        check_unit(chosen, asked.time_unit)
    in_full = verbose or as_json
    with holding_remarks(not as_json) as held:
        chosen = with_question(chosen, asked, upload, prevalence=prevalence, weight=weight)
        chosen = with_described(chosen, described, upload, asked)
        chosen = with_competing(chosen, rival, upload)
        if project:
            from riskcore.cli.projects import workspace_in

            store = workspace_in(workspace)
            store.check_writable(project)
            chosen = with_model_in_use(found, chosen) if (found := store.named(project)) else chosen
        source = questions.ReviewedFile(upload.data, upload.tables, review)
        chosen = source.answered(chosen, answer)
        reviews = [source.review(chosen)]  # training takes it out, so that its memory is freed
        del source
        with questions.listing_questions(as_json, own_options=True):
            reviews[0].cohort()
    doubts = [questions.as_json(each) for each in reviews[0].doubts if each.taken]
    settled = questions.settled_alone(reviews[0].doubts)
    forecasts: list[str] = []

    def forewarn(notice: Notice) -> None:
        """It is of no use afterwards, so a log that opens with the verdict goes without."""
        if in_full or sys.stderr.isatty():
            forecasts.append(worded(notice))
            remark(forecasts[-1])

    with progress_bar(in_a_log=in_full) as progress:
        trained = train(
            upload,
            chosen,
            progress,
            forewarn=forewarn,
            resamples=bootstrap,
            expected=expected,
            reviewed=reviews.pop,
        )
    with outputs.writing(out) as model:  # replaced last, so that a failure changes nothing
        content = study_to_bytes(trained.study)
        kept = trained.keep(store, project) if project else trained.study
        model.write(study_to_bytes(kept) if kept.pause else content)
    state = _state_remarks(project, workspace)
    saved = f"Saved {out}"
    if in_full:
        from riskcore.cli.printing import print_trained

        print_trained(trained.study, doubts, as_json)
        sys.stdout.flush()
        for text in held:
            remark(text)
        questions.tell(settled)
    else:
        print(digest(trained.study, settled, held, [*forecasts, *state, saved]), flush=True)
    for text in state:
        remark(text)
    if not as_json:
        print(saved)


def _state_remarks(project: str | None, workspace: Path | None) -> list[str]:
    if not project:
        return []
    from riskcore.cli.printing import state_remarks

    return state_remarks(project, workspace)


def _check_flags(asked: options.QuestionOptions, bootstrap: int) -> None:
    from riskcore.study.training.bootstrap import check_resamples

    if asked.ignore_missingness and asked.learn_missingness:
        raise InputError("Give --ignore-missingness or --learn-missingness, but not both.")
    if bootstrap:
        check_resamples(bootstrap)
