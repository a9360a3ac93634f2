"""A project in use, as the ledger's tests drive it."""

import numpy as np

from riskcore.cohort.examples import EXAMPLES, intensive_care
from riskcore.inputs.schema import SAME_UNIT, FileMapping
from riskcore.monitoring.pauses import status_of
from riskcore.monitoring.recent_cohort import recent_cohort
from riskcore.monitoring.summary import monitor
from riskcore.sources.files import cells_of
from riskcore.study.training.train import with_chosen, with_target
from riskcore.study.updating.recalibration import recalibrate
from tests.monitoring.recording import record_outcomes, record_patients

DIED = "Died in hospital"
NEW = intensive_care(600, seed=5)
WORSE = NEW.assign(**{DIED: np.where(np.arange(600) % 2, "Yes", NEW[DIED])})


def named(frame, prefix):
    """Other patients, seen today."""
    return frame.drop(columns=EXAMPLES["icu"].question.date, errors="ignore").assign(
        **{"Patient ID": [f"{prefix}-{number}" for number in range(len(frame))]}
    )


class Clinic:
    def __init__(self, trained, workspace, name="study"):
        self.trained = trained
        self.project = trained.project(workspace, name)

    @property
    def study(self):
        return self.project.study(self.project.current())

    @property
    def status(self):
        return status_of(self.project, self.study)

    @property
    def monitoring(self):
        return monitor(self.project, self.study)

    def patients(self, frame, **options):
        return record_patients(self.project, self.study, cells_of(frame), **options)

    def outcomes(self, frame, **options):
        return record_outcomes(self.project, self.study, cells_of(frame), **options)

    def both(self, frame, **options):
        self.patients(frame, **options)
        return self.outcomes(frame, mapping=FileMapping(time_unit=SAME_UNIT))

    def retarget(self, target):
        version = self.project.current()
        study = with_target(self.study, *self.project.gate_patients(version), target)
        self.project.add_version(study, "changed the gate's target", version)

    def choose(self, model):
        self.project.add_version(with_chosen(self.study, model), "chose", self.project.current())

    def recalibrate(self, count=1000, slope=False):
        cohort = recent_cohort(self.project, self.study, count)
        made = recalibrate(self.study, cohort, "the ledger", slope)
        self.project.add_version(made.study, "recalibrated", self.project.current(), made.patients)
