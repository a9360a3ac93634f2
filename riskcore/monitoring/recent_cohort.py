"""The ledger's latest patients, as a cohort to recalibrate or retrain on."""

import json
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.cohort import Cohort
from riskcore.errors import InputError
from riskcore.monitoring import counted_outcomes
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.replay import Status
from riskcore.monitoring.scope import Scope
from riskcore.scoring.scorer import Scores
from riskcore.study.external.validation import FEW_EVENTS
from riskcore.study.study import Study
from riskcore.study.updating.recalibration import cohort_of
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
        usable = counted.to_retrain(study) if to_train else counted.to_recalibrate
        settled = counted.patients[usable]
        _require_enough(counted.patients, len(settled), "full_of_all" if to_train else "full")
        settled = settled.tail(count)
        records = ledger.entries("records", rowid=settled["rowid"].tolist()).loc[settled["rowid"]]
    patients = scope.inputs(records, as_scored=not to_train)
    names = study.scorer.predictors
    _require_recorded(patients, names)
    scores = scope.scores(patients)
    values = pd.DataFrame(patients, columns=names) if to_train else scores.values
    identifiers = pd.DataFrame({study.identifier: records["patient"].tolist()})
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
            "Too many outcomes are still due. An outcome counts once four in five of the patients around it have "
            f"theirs, and that is so for {f'only {usable:,}' if usable else 'none'} of the {usable + held_back:,} "
            "that are in. Events are entered first, so the new risks would be too high. Add the other patients' "
            "outcomes, and any longer follow-up, first."
        )
    if not usable:
        raise InputError(
            "The model was trained on the recorded patients whose outcome counts. Record new ones first."
            if patients["trained"].any()
            else "No recorded patient has an outcome that counts yet. Add outcomes first."
        )
