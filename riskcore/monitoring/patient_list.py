"""The ledger as a list of patients: what each was told, what became of them, and who is due."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskcore.monitoring.counted_outcomes import due, is_final
from riskcore.monitoring.ledger import BRIEF, latest_entries, open_ledger
from riskcore.monitoring.scope import Scope
from riskcore.monitoring.timestamps import timestamp, timestamps
from riskcore.study.study import Study
from riskcore.workspace.project import Project


@dataclass(frozen=True)
class PatientList:
    patients: pd.DataFrame  # the latest first
    of_other_questions: int


def list_patients(project: Project, study: Study) -> PatientList:
    """An outcome is due once the horizon has passed or, where the calendar cannot tell, at once."""
    scope = Scope.of(project, study)
    with open_ledger(project) as ledger:
        every = ledger.entries("records", BRIEF)
        outcomes = ledger.entries("outcomes", model=scope.question_keys)
        clock = timestamp(ledger.clock())
    records = every[every["model"].isin(scope.question_keys)]
    earlier = outcomes[["event", "time"]].astype(float).groupby(outcomes["patient"]).shift()
    followed_on = (earlier["event"] == 0) & (earlier["time"] < outcomes["time"].astype(float))
    of_records = records["patient"][records["patient"].duplicated()]
    of_outcomes = outcomes["patient"][earlier["event"].notna() & ~followed_on]
    corrections = pd.concat([of_records, of_outcomes]).value_counts()
    latest = latest_entries(outcomes)[["event", "time"]].astype(float)
    patients = latest_entries(records).join(latest)
    passes = due(study, timestamps(patients["seen"]))
    settled = patients["event"].notna() & is_final(study, patients)
    numbers = {version.key: version.number for version in scope.versions[::-1]}
    patients = patients.assign(
        version=patients["model"].map(numbers),
        corrections=corrections.reindex(patients.index, fill_value=0),
        due=~settled & ((passes <= clock) | np.isinf(passes)),
    )
    order = ["seen", "at", "patient"]
    listed = patients.reset_index().sort_values(order, ascending=[False, False, True])
    return PatientList(listed, every["patient"].nunique() - len(patients))
