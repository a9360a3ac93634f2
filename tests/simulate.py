"""Seeded cohorts for the tests."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from riskcore.cohort.question import Question
from riskcore.library import SavedStudy
from riskcore.sources.files import cells_of
from riskcore.sources.options import ReadOptions
from riskcore.study.doubts.of_values import of_reading
from riskcore.study.manuscript import Manuscript
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.study.training.train import HeldOut, Upload, train


def logistic_cohort(patients, predictors=10, seed=0, reversed_subgroup=False):
    """With `reversed_subgroup`, the effects of x1 to x3 change sign where x0 is above 0.5."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(patients, predictors))
    effect = x[:, 1:4] @ [0.8, -0.6, 0.5]
    effect = np.where(x[:, 0] > 0.5, -effect, effect) if reversed_subgroup else effect
    y = random.random(patients) < expit(effect + 0.3 * x[:, -1] - 1)
    return pd.DataFrame(x).add_prefix("x"), y.astype(int)


def survival(event, time):
    return np.rec.fromarrays(
        [np.asarray(event, dtype=bool), np.asarray(time, dtype=float)], names="event,time"
    )


def censored_cohort(patients, seed=0, ties=False):
    """The predictors, the outcome, and the true risk by time 1."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(patients, 3))
    hazard = 0.35 * np.exp(x @ [0.7, -0.4, 0])
    death = random.exponential(1 / hazard)
    leaving = random.exponential(2.5, patients)
    if ties:
        death = np.ceil(death * 5) / 5
        leaving = np.ceil(leaving * 5) / 5
    return (
        pd.DataFrame(x).add_prefix("x"),
        survival(death <= leaving, np.minimum(death, leaving)),
        1 - np.exp(-hazard),
    )


def competing_cohort(patients, seed=0, ties=False, leaving=1.15):
    """The predictors, the outcome, who had the competing event, and the true risk by time 1.

    About 40% are censored before time 1. x0 raises both hazards, and x2 only the competing one.
    """
    random = np.random.default_rng(seed)
    x = random.normal(size=(patients, 3))
    own, other = 0.35 * np.exp(x @ [0.7, -0.4, 0]), 0.4 * np.exp(x @ [0.5, 0, 0.8])
    first = random.exponential(1 / (own + other))
    is_event = random.random(patients) < own / (own + other)
    left = random.exponential(leaving, patients)
    if ties:
        first, left = np.ceil(first * 5) / 5, np.ceil(left * 5) / 5
    return (
        pd.DataFrame(x).add_prefix("x"),
        survival(is_event & (first <= left), np.minimum(first, left)),
        ~is_event & (first <= left),
        own / (own + other) * -np.expm1(-own - other),
    )


def case_control(cases, controls, seed=0, prevalence=0.05, strength=1):
    """A sample by outcome: predictors, outcome and true risk.

    Each class is normal with its own mean, so the true risk is logistic.
    """
    random = np.random.default_rng(seed)
    y = np.repeat([1, 0], [cases, controls])
    effect = strength * np.array([0.9, -0.5, 0])
    x = random.normal(size=(len(y), 3)) + np.outer(y, effect)
    risk = expit(logit(prevalence) + x @ effect - effect @ effect / 2)
    return pd.DataFrame(x).add_prefix("x"), y, risk


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def read(text, **options):
    return Settings(ReadOptions(**options)).table(text.encode() if isinstance(text, str) else text)


@dataclass(frozen=True)
class Trained:
    frame: pd.DataFrame
    upload: Upload
    study: Study
    held_out: HeldOut

    def scores(self, frame):
        return self.study.scorer.score(cells_of(frame))

    def project(self, workspace, name="study"):
        workspace.keep_trained(name, self.upload, self.study, self.held_out)
        return workspace.named(name)


def trained(frame, settings):
    upload = Upload("cohort.csv", as_csv(frame))
    study, held_out = train(upload, settings)
    return Trained(frame, upload, as_loaded(study), held_out)


def written(study, **manuscript):
    return replace(study, manuscript=Manuscript(**manuscript))


def as_loaded(study):
    return SavedStudy(**{part.name: getattr(study, part.name) for part in fields(study)})


HOSTILE = (
    "<img src=http://127.0.0.1:9/a><b>x</b>",
    "![i](http://127.0.0.1:9/b) **y** $z$",
    '#panic("t") _u_ @v',
    "=SUM(1,2)",
    "Größe Ελλάδα Возраст",
)


def hostile_cohort():
    """Its names and levels hold HTML, Markdown, Typst markup and a formula."""
    frame, y = logistic_cohort(700, 4, reversed_subgroup=True)
    frame = frame.round(2).set_axis(HOSTILE[:4], axis=1)
    level = np.where(
        y + np.random.default_rng(1).random(700) > 0.7, HOSTILE[0], np.resize(HOSTILE[1:4], 700)
    )
    frame = frame.assign(
        **{
            HOSTILE[4]: level,
            "site": np.resize(HOSTILE[:3], 700),
            "y": np.where(y, HOSTILE[1], "no"),
        }
    )
    return frame, Question("y", (HOSTILE[1],), site="site", subgroups=(HOSTILE[4],))


def after(table, kind):
    """The columns' options once the one doubt about a table has an answer of this kind."""
    (doubt,) = of_reading(table, Settings(), table.inputs)
    (answer,) = (each for each in doubt.choices if each.kind == kind)
    return answer.change(Settings()).reading.columns
