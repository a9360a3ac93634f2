"""Training anew on the ledger's latest patients."""

from collections.abc import Sequence
from dataclasses import replace

from riskcore.cohort.question import is_competing
from riskcore.monitoring.recent_cohort import recent_cohort
from riskcore.preparation.steps import Preparation
from riskcore.preparation.visits import COUNTED_FROM
from riskcore.sources.options import ColumnOptions, ReadOptions
from riskcore.study.doubts.of_conditions import WITHHELD
from riskcore.study.doubts.review import Review, answered, review
from riskcore.study.settings import Settings, Statement
from riskcore.study.study import Study
from riskcore.study.training.crossvalidation import Progress
from riskcore.study.training.train import HeldOut, Upload, train
from riskcore.study.updating.recalibration import at_threshold
from riskcore.study.updating.staleness import FROM_THE_LEDGER
from riskcore.workspace.project import Project


def retraining(
    project: Project,
    study: Study,
    count: int,
    threshold: float | None = None,
    answers: Sequence[str] = (),
) -> tuple[Upload, Settings]:
    """The file and settings for training anew on recent patients alone. It asks what `answers` leave open."""
    frame = recent_cohort(project, study, count, to_train=True).table.frame
    study = at_threshold(study, threshold)
    asked = study.settings.question
    question = replace(
        asked,
        events=asked.events[:1],
        competing=asked.competing[:1],
        prevalence=None,  # the ledger has the patients as they came
        weight=None,
        exclude=(),
        earlier_outcomes=(),
        no_events=(study.no_event,),
        patient=study.identifier,
        site=None,
        date=None,
        score=None,
        include=tuple(name for name in asked.include if name in frame),
        subgroups=tuple(name for name in asked.subgroups if name in frame),
    )
    inputs = [study.schema[name] for name in frame.columns if name != study.identifier]
    # The new model must read later files as this one does.
    decimal = "," if any(input.decimal == "," for input in inputs) else "."
    columns = {
        each.name: ColumnOptions(
            each.kind,
            each.label,
            each.unit,
            (*each.missing, *each.presumed),
            each.blank_as,
            None,
            each.merge,
            each.codes,
            confirmed=study.settings.reading.column(each.name).confirmed,
        )
        for each in inputs
    }
    said = (each for each in study.settings.answers if each.doubt != WITHHELD)  # of other patients
    settings = replace(
        study.settings,
        reading=ReadOptions(
            "utf-8", ";", decimal, 1, columns=columns, rename=study.schema.aliases, inherited=True
        ),
        preparation=Preparation(),
        question=question,
        answers=(*said, Statement("looks_sampled", "not_sampled", asked.outcome)),
        chosen=study.chosen if study.settings.gate_target else study.settings.chosen,
    )
    if visits := study.settings.preparation.visits:
        frame = frame.assign(**{COUNTED_FROM: visits.landmark or 0})
    # The version keeps this as its training file, and the review must see what a later reading will.
    data = frame.to_csv(index=False, sep=";", decimal=decimal, na_rep="NA").encode()
    upload = Upload(FROM_THE_LEDGER, data, study.provenance.simulated)

    def look(settings: Settings) -> Review:
        return review(settings.table(upload.data), _as_present(settings, upload))

    settings = answered(settings, answers, look)[0]
    look(settings).cohort()  # asks its questions, and refuses too few events, before any run
    own = study.settings.preparation
    makes_inputs = own.derive or own.visits or own.further or study.scorer.limits
    return upload, replace(settings, preparation=own) if makes_inputs else settings


def _as_present(settings: Settings, upload: Upload) -> Settings:
    """Leaves out the competing value if none of these patients has it."""
    settings = replace(settings, preparation=Preparation())
    question = settings.question
    if not question.competing or is_competing(settings.table(upload.data), question).any():
        return settings
    return replace(settings, question=replace(question, competing=()))


def retrain(
    project: Project, upload: Upload, settings: Settings, progress: Progress
) -> tuple[Study, HeldOut]:
    """Trains on what `retraining` gave. The ledger's values are prepared already, but later files are not."""
    study, held_out = train(upload, _as_present(settings, upload), progress)
    if (competing := settings.question.competing) and not study.question.competing:
        outcome = study.schema[study.question.outcome]  # later patients may yet have it
        inputs = {outcome.name: replace(outcome, levels=(*outcome.levels, *competing))}
        schema = replace(study.schema, inputs=study.schema.inputs | inputs)
        question = replace(study.settings.question, competing=competing)
        study = replace(study, schema=schema, settings=replace(study.settings, question=question))
    if settings.preparation != Preparation():
        earlier = (project.study(version) for version in reversed(project.versions()))
        alike = (each for each in earlier if each.settings.preparation == settings.preparation)
        needed = set(study.scorer.predictors)
        old = next(each for each in alike if set(each.scorer.predictors) >= needed)
        preparation = replace(settings.preparation, keep=old.scorer.limits)
        schema = replace(old.schema, inputs=old.schema.inputs | study.schema.inputs)
        prepared = replace(study.settings, preparation=preparation)
        study = replace(study, schema=schema, settings=prepared)
    return study, held_out
