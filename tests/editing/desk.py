from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.cohort.question import Question
from riskcore.editing import question
from riskcore.editing.modules import ModuleEdits
from riskcore.inputs.labels import Labels
from riskcore.study.training.train import Upload, train
from riskcore.workspace.editor import Editor
from tests.simulate import as_loaded

ASKED = Question("died", ("1",))


def ward(patients=300, seed=0):
    random = np.random.default_rng(seed)
    temperature = random.normal(37.5, 0.8, patients).round(2)
    return pd.DataFrame(
        {
            "MRN": np.arange(patients) * 37 + 5000 + seed,
            "temp": temperature,
            "sex": random.integers(1, 3, patients),
            "bp": [f"{a}/80" for a in random.integers(11, 15, patients) * 10],
            "flag": random.integers(0, 2, patients),
            "died": (random.random(patients) < 1 / (1 + np.exp(38 - temperature))).astype(int),
        }
    )


def blank_editor(predictors):
    return ModuleEdits((), (), predictors, Labels({}), False)


class Desk:
    """A project, and one person who edits it."""

    def __init__(self, workspace, data, settings):
        with workspace.creating("ward") as self.project:
            self.project.set_data(Upload("ward.csv", data), settings)
        self.editor = Editor(self.project, self.project.info().revision)
        self.apply = self.editor.apply

    @property
    def settings(self):
        return self.project.info().settings

    @property
    def table(self):
        return self.project.file(self.project.info().data).table(self.settings)

    @property
    def doubts(self):
        found = self.project.file(self.project.info().data).typos(self.settings)
        return [(each.column, each.text, each.line) for each in found]

    def role(self, name, role):
        self.apply(question.set_role(self.table, name, role))

    def train(self):
        upload = self.project.upload(self.project.info().data)
        study, held_out = train(upload, replace(self.settings, folds=2, repeats=1))
        self.project.add_version(study, "trained", held_out)
        return as_loaded(study)
