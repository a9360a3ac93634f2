"""A unit for older patients, whose true risks are known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.inputs.conditions import Condition
from riskcore.preparation.steps import Preparation
from riskcore.study.settings import Settings
from tests.simulate import trained

OLDER = Condition("age", ">=", 65)
SETTINGS = Settings(question=Question("died", ("1",)), folds=2, repeats=1, chosen="regression")


def risk(frame):
    score = 0.04 * (frame.age - 70) + 1.7 * frame.shock + 0.9 * np.log(frame.lactate)
    return expit(score + 0.4 * (frame.grade - 2) - 2.6)


def unit(patients=1500, seed=0, odds=1):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"P{seed}{number:05}" for number in range(patients)],
            "age": random.integers(45, 95, patients),
            "shock": (random.random(patients) < 0.25) * 1,
            "lactate": random.lognormal(0.6, 0.5, patients).round(2),
            "grade": random.integers(1, 4, patients),
            "sex": random.choice(["F", "M"], patients),
        }
    )
    true = risk(frame)
    return frame.assign(died=(random.random(patients) < odds * true / (1 + (odds - 1) * true)) * 1)


def kept(frame, *conditions, derive=(), chosen="regression", **question):
    return trained(
        frame,
        replace(
            SETTINGS,
            preparation=Preparation(keep=conditions, derive=derive),
            question=replace(SETTINGS.question, **question),
            chosen=chosen,
        ),
    )


@cache
def plain():
    return kept(unit())


@cache
def older():
    return kept(unit(2500), OLDER)


def referred(result):
    return (result["reason"] == "check_input").to_numpy()
