"""The ledger's latest patients, as a cohort to recalibrate or retrain on."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.question import is_competing
from riskcore.errors import InputError
from riskcore.monitoring import counted_outcomes
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.replay import Status
from riskcore.monitoring.scope import Scope
from riskcore.preparation.steps import Preparation
from riskcore.preparation.visits import COUNTED_FROM
from riskcore.scoring.scorer import Scores
from riskcore.sources.options import ColumnOptions, ReadOptions
from riskcore.study.doubts.of_conditions import WITHHELD
from riskcore.study.doubts.review import Review, answered, review
from riskcore.study.external.validation import FEW_EVENTS
from riskcore.study.settings import Settings, Statement
from riskcore.study.study import Study
from riskcore.study.training.crossvalidation import Progress
from riskcore.study.training.train import HeldOut, Upload, train
from riskcore.study.updating.recalibration import at_threshold, cohort_of
from riskcore.study.updating.staleness import FROM_THE_LEDGER
from riskcore.text import counted, quoted
from riskcore.workspace.project import Project

_USUALLY = 1000  # patients


def latest_by_default(status: Status) -> int:
    """During a pause, the patients since the gate last trusted the model. Earlier ones would dilute the drift."""
    return min(status.drift.patients, _USUALLY) if status.paused and status.drift else _USUALLY


def _require_recorded(patients: list[dict[str, Any]], names: list[str]) -> None:
    needed = set(names)
    if not (lacking := [at for at, each in enumerate(patients) if not each.keys() >= needed]):
        return
    absent = [name for name in names if name not in patients[lacking[-1]]]
    usable = len(patients) - lacking[-1] - 1
    remedy = f"Use the latest {usable:,}." if usable else "Record patients with this version first."
    raise InputError(
        f"{counted(len(lacking), 'patient')} came into the ledger under a version that lacked, or "
        f"merged values of, {quoted(absent[:8])}, or worked it out in another way. {remedy}"
    )


def recent_cohort(project: Project, study: Study, count: int, to_train: bool = False) -> Cohort:
    """The latest patients whose outcome counts, under any version that asks the same question.

    Recalibration corrects the risks as they were given. Training learns from what was measured,
    and also from the patients with doubtful inputs, since a new level is to be learnt.
    """
    scope = Scope.of(project, study)
    with open_ledger(project) as ledger:
        counted = counted_outcomes.count(ledger, scope)
        settled = counted.to_retrain(study) if to_train else counted.to_recalibrate
        _require_enough(counted.patients, len(settled), "full_of_all" if to_train else "full")
        settled = settled.tail(count)
        records = ledger.entries("records", rowid=settled["rowid"].tolist()).loc[settled["rowid"]]
    patients = scope.inputs(records, as_scored=not to_train)
    names = study.scorer.predictors
    _require_recorded(patients, names)
    scores = scope.scores(patients)
    values = pd.DataFrame(patients, columns=names) if to_train else scores.values
    identifiers = pd.DataFrame({study.identifier: settled["patient"].tolist()})
    inside = ~_outside(study, scores, records["notes"])
    if not inside.any():
        raise InputError(
            "None of those patients is known to meet the conditions that the model is for. If their file lacked "
            "such a column, record it again with that column, as a correction."
        )
    frame = identifiers.join(values)[inside].reset_index(drop=True)
    return cohort_of(study, frame, counted_outcomes.outcome_in(study, settled[inside]))


def _outside(study: Study, scores: Scores, notes: pd.Series) -> Bools:
    """Who fails one of the study's limits. The ledger keeps only predictors, so of another column a note tells."""
    outside = np.zeros(len(notes), dtype=bool)
    for limit in study.scorer.limits:
        noted = json.dumps({"condition": str(limit)})
        if (failing := scores.table.outside.get(limit)) is None:
            failing = notes.str.contains(noted, regex=False).to_numpy()
        outside |= failing
    return outside


def _require_enough(patients: pd.DataFrame, usable: int, full: str) -> None:
    held_back = int((~patients[full] & patients["reliable"] & ~patients["trained"]).sum())
    if held_back > usable < FEW_EVENTS:
        raise InputError(
            f"Too many outcomes are still due. Only {usable:,} lie in a stretch of patients in which four in five "
            f"are in, and another {held_back:,} do not. Events are entered first, so the new risks would be too "
            "high. Add the other patients' outcomes, and any longer follow-up, first."
        )
    if not usable:
        raise InputError(
            "The model was trained on the recorded patients whose outcome counts. Record new ones first."
            if patients["trained"].any()
            else "No recorded patient has an outcome that counts yet. Add outcomes first."
        )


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
        reading=ReadOptions("utf-8", ";", decimal, 1, columns=columns, rename=study.schema.aliases),
        preparation=Preparation(),
        question=question,
        answers=(*said, Statement("looks_sampled", "not_sampled", asked.outcome)),
        chosen=study.chosen if study.settings.gate_target else study.settings.chosen,
    )
    if visits := study.settings.preparation.visits:
        frame = frame.assign(**{COUNTED_FROM: visits.landmark or 0})
    upload = Upload(
        FROM_THE_LEDGER,
        frame.to_csv(index=False, sep=";", decimal=decimal, na_rep="NA").encode(),
        study.provenance.simulated,
    )

    def look(settings: Settings) -> Review:
        return review(settings.table(upload.data), as_present(settings, upload))

    settings = answered(settings, answers, look)[0]
    look(settings).cohort()  # asks its questions, and refuses too few events, before any run
    own = study.settings.preparation
    makes_inputs = own.derive or own.visits or own.further or study.scorer.limits
    return upload, replace(settings, preparation=own) if makes_inputs else settings


def as_present(settings: Settings, upload: Upload) -> Settings:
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
    study, held_out = train(upload, as_present(settings, upload), progress)
    if (competing := settings.question.competing) and not study.question.competing:
        outcome = study.schema[study.question.outcome]  # later patients may yet have it
        inputs = {outcome.name: replace(outcome, levels=(*outcome.levels, *competing))}
        study = replace(
            study,
            schema=replace(study.schema, inputs=study.schema.inputs | inputs),
            settings=replace(
                study.settings, question=replace(study.settings.question, competing=competing)
            ),
        )
    if settings.preparation != Preparation():
        earlier = (project.study(version) for version in reversed(project.versions()))
        old = next(
            each
            for each in earlier
            if each.settings.preparation == settings.preparation
            and set(each.scorer.predictors) >= set(study.scorer.predictors)
        )
        preparation = replace(settings.preparation, keep=old.scorer.limits)
        schema = replace(old.schema, inputs=old.schema.inputs | study.schema.inputs)
        study = replace(
            study, schema=schema, settings=replace(study.settings, preparation=preparation)
        )
    return study, held_out
