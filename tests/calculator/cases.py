"""A study of each kind, and patients that probe it: at cut-points, with gaps, and as people type them."""

import json
from dataclasses import fields, is_dataclass, replace
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.exports.calculator.program import Program
from riskcore.exports.result_tables import results_frame
from riskcore.formats.definition import definition_from_json
from riskcore.inputs.conditions import Condition
from riskcore.models.modular.kind import ModularOptions
from riskcore.models.modular.modules import Module
from riskcore.models.points.kind import PointsOptions
from riskcore.models.specified.kind import SpecifiedOptions
from riskcore.models.tops.kind import ToPsOptions
from riskcore.preparation.steps import Derive, Preparation
from riskcore.sources.files import cells_of
from riskcore.sources.options import ColumnOptions, ReadOptions
from riskcore.study.settings import Settings, Statement
from riskcore.study.training.published import define
from riskcore.study.updating.recalibration import recalibrate
from tests import designs
from tests.doubts import planted
from tests.preparation.test_new_extracts import at_landmark, learnt
from tests.published import papers
from tests.simulate import as_csv, hostile_cohort, trained

QUICK = {"folds": 2, "repeats": 1}
FORMULAS = (
    Derive("bmi", "weight / (Height / 100) ^ 2"),
    Derive("age", "years(born, seen)"),
    Derive("low", "part(bp, '/', 2)"),
    Derive("pulse pressure", "part(bp, '/', 1) - low"),
    Derive("build", "if(bmi < 20, 'thin', bmi >= 30, 'heavy', 'usual')"),
    Derive("frail", "build = 'THIN' or (smoker and not sex = 'f') or creat > 2.5"),
    Derive("kidney", "round(ln(creat) / (grade - 4), 2) + earliest(sqrt(creat - 0.5), 1)"),
    Derive("late", "if(seen >= '2021-06-30', max(abs(-grade), 2), missing(creat), -1)"),
)


def clinic(patients, seed=0):
    random = np.random.default_rng(seed)
    seen = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(1000, size=patients), "D")
    age, low = random.normal(66, 11, patients), random.normal(78, 10, patients).round()
    high = low + random.normal(55, 12, patients).round()
    frame = pd.DataFrame(
        {
            "born": (seen - pd.to_timedelta((365.25 * age).round(), "D")).strftime("%Y-%m-%d"),
            "seen": seen.strftime("%Y-%m-%d"),
            "weight": random.normal(78, 15, patients).round(1),
            "height": random.normal(171, 9, patients).round(),
            "bp": [f"{a:.0f}/{b:.0f}" for a, b in zip(high, low, strict=True)],
            "creat": np.exp(random.normal(0.2, 0.5, patients)).round(1),
            "sex": random.choice(["F", "M"], patients),
            "smoker": random.choice(["Yes", "No"], patients),
            "grade": random.integers(1, 4, patients),
            "stage": random.choice(["007", "1.5", "2-3", "IV", "four"], patients),
            "ticked": random.choice(["Yes", ""], patients),
            "flag": random.integers(2, size=patients),
            "unit": random.choice(
                ["A", "B", *(f"U{n}" for n in range(20))], patients, p=[0.49] * 2 + [0.001] * 20
            ),
        }
    )
    score = (
        (age - 66) / 12
        + (frame.weight / (frame.height / 100) ** 2 - 26) / 8
        + (high - low - 55) / 20
    )
    score += np.where(frame.sex == "F", 1.5, -1) * np.log(frame.creat) + 0.6 * frame.grade - 4
    score += (frame.smoker == "Yes") * 0.7 + (frame.ticked == "Yes") + frame.flag
    score += (frame.stage == "2-3") * 0.8 + (frame.unit == "B") * 0.5
    frame["died"] = (random.random(patients) < expit(score)) * 1
    frame.loc[random.random(patients) < 0.08, "creat"] = -99
    return frame.assign(sex=frame.sex.mask(random.random(patients) < 0.03))


TERMS = "spline(age, 4) + ln(creat) * sex + stage + category(grade) + build + kidney + unit + (bmi > 30)"
CLINIC = Settings(
    ReadOptions(
        columns={
            "creat": ColumnOptions(label="Creatinine", unit="mg/dL", missing=("-99",)),
            "stage": ColumnOptions("category", merge={"four": "IV"}),
            "ticked": ColumnOptions(blank_as="No"),
        }
    ),
    Preparation(derive=FORMULAS, keep=(Condition("age", ">=", 40),)),
    Question("died", ("1",), "death", exclude=("weight", "height", "bp", "low")),
    {"points": PointsOptions(True), "specified": SpecifiedOptions(TERMS)},
    **QUICK,
)
FURTHER = {"points": PointsOptions(True), "specified": SpecifiedOptions("spline(x0, 3) + x1 * x2")}


@cache
def clinic_study():
    return trained(clinic(1500), CLINIC).study


@cache
def competing_study():
    return trained(
        designs.relapse(1200), Settings(question=designs.RELAPSE, options=FURTHER, **QUICK)
    ).study


@cache
def timed_study():
    question = replace(designs.RELAPSE, competing=(), no_events=("died",))
    options = FURTHER | {"tops": ToPsOptions("published")}
    return trained(
        designs.relapse(900), Settings(question=question, options=options, **QUICK)
    ).study


@cache
def hostile_study():
    frame, question = hostile_cohort()
    return trained(frame, Settings(question=question, **QUICK)).study


@cache
def matched_study():
    return trained(designs.matched(300), Settings(question=designs.MATCHED, **QUICK)).study


@cache
def long_table():
    """A risk table that lists only the rows that had patients."""
    cuts = [(f"x{at % 3}", at // 3 / 2 - 1) for at in range(13)]
    modules = tuple(
        Module(f"M{at}", (Condition(x, ">=", cut),)) for at, (x, cut) in enumerate(cuts)
    )
    options = {"modular": ModularOptions("published", modules, discover=False)}
    question = Question("group", ("case",), patient="id")
    settings = Settings(question=question, options=options, chosen="modular", **QUICK)
    settings = replace(settings, answers=(Statement("looks_sampled", "not_sampled", "group"),))
    return trained(designs.matched(150), settings).study


def with_codes_and_gaps():
    """Its models may not learn from gaps, and nobody has confirmed that 999 is one."""
    case = planted.planted([planted.telling_gaps], 0)
    case.frame.loc[case.some(0.15), "age"] = 999
    return deciding(trained(case.frame, case.settings).study, "tops")


def deciding(study, model):
    return replace(study, settings=replace(study.settings, chosen=model), key="")


def recalibrated(study, frame, slope=True):
    settings = study.settings
    return recalibrate(
        study, settings.cohort(settings.table(as_csv(frame))), "new.csv", slope
    ).study


def published(paper):
    return define(*definition_from_json(json.dumps(paper).encode()))


def approved(paper, frame):
    return recalibrated(
        published(paper), frame[[c for c in frame if c not in ("id", "sodium", "sex")]], None
    )


_AT_65 = {"born": datetime(1956, 3, 14), "seen": datetime(2021, 3, 14)}
MODELS = ("regression", "tops", "modular", "points", "specified")
_STUDIES = {
    **{f"clinic {key}": lambda key=key: deciding(clinic_study(), key) for key in MODELS},
    **{f"competing {key}": lambda key=key: deciding(competing_study(), key) for key in MODELS},
    **{
        f"timed {key}": lambda key=key: deciding(timed_study(), key)
        for key in ("regression", "tops", "specified")
    },
    "recalibrated": lambda: recalibrated(deciding(clinic_study(), "tops"), clinic(600, 1)),
    "recalibrated competing": lambda: recalibrated(
        deciding(competing_study(), "modular"), designs.relapse(700, 1)
    ),
    "case-control": lambda: deciding(matched_study(), "tops"),
    "hostile": lambda: deciding(hostile_study(), "tops"),
    "long table": long_table,
    "codes and gaps": with_codes_and_gaps,
    "landmark": lambda: at_landmark().study,
    "further tables": lambda: learnt().study,
    "published logistic": lambda: approved(papers.WARD, papers.ward(900)),
    "published cox": lambda: published(papers.TIMED),
    "published points": lambda: approved(papers.TALLY, papers.ward(900)),
}
NAMES = list(_STUDIES)


@cache
def study_of(name):
    return _STUDIES[name]()


def _conditions(part):
    if isinstance(part, Condition):
        yield part
    elif is_dataclass(part):
        yield from _conditions(tuple(getattr(part, each.name) for each in fields(part)))
    elif isinstance(part, tuple):
        for each in part:
            yield from _conditions(each)


def _usual(input, random):
    if input.kind == "date":
        start = datetime(1935, 1, 1) if input.name == "born" else datetime(2020, 1, 1)
        return start + timedelta(int(random.integers(15_000 if input.name == "born" else 1000)))
    if input.kind == "text":
        return f"{random.integers(110, 170)}/{random.integers(60, 100)}"
    if options := input.levels or input.grades:
        return options[random.integers(len(options))]
    return round(random.uniform(*(input.usual or (1, 90))), 2)


def _odd(study, input):
    """The values that deserve a patient each."""
    found = [None, "NA", "abc", *input.missing, *input.presumed, *input.merge]
    if input.kind == "date":
        found += ["9999-12-31", "2021-06-30", "2021-02-30"]
        return [*found, datetime(2021, 6, 29), datetime(2030, 1, 1)]
    if input.kind == "text":
        return [None, "120", "120 / 80", "120,5/80"]
    if input.kind == "category":
        spelt = [f" {level.swapcase()}" for level in input.levels[:2]]
        return [*found, *spelt, "yes", "n", 1, 7, 1.5, "?", "*"]
    cuts = {c.value for c in _conditions(study.models[study.chosen]) if c.column == input.name}
    cuts = sorted(
        cut for cut in cuts | {*(input.plausible or (7, 65))} if isinstance(cut, float | int)
    )
    near = [x for cut in cuts for x in (cut, cut - 1e-9, cut + 1e-9, float(np.float32(cut)))]
    return [*found, *near, "not done", "yes", "2", "1,5", "-0.5", 0, 0.5, 4, -99, 1e6]


def patients_for(study, ordinary=30):
    random = np.random.default_rng(0)
    inputs = [study.schema[name] for name in Program(study).cells]

    def patient(gaps=0.0):
        return {i.name: None if random.random() < gaps else _usual(i, random) for i in inputs}

    return [
        *(patient(gaps) for gaps in np.resize([0, 0, 0.2, 0.6], ordinary)),
        patient(1),
        *(patient() | _AT_65 for each in inputs if each.name == "born"),
        *(patient() | {each.name: value} for each in inputs for value in _odd(study, each)),
    ]


def scored(study, patients, paused=False):
    """What `predict` gives. The columns that the deciding model does not read are typical."""
    reference = study.description.profile.reference()
    frame = pd.DataFrame(patients, dtype=object)
    rest = [name for name in study.scorer.predictors if name not in Program(study).predictors]
    frame = frame.assign(**{name: reference[name] for name in rest})
    scores = study.scorer.score(cells_of(frame), paused=paused)
    notes = {row: [n for n in own if n.column not in rest] for row, own in scores.notes.items()}
    return results_frame(study.scorer, replace(scores, notes=notes))


def assert_same(study, patients, results, paused=False):
    found, wanted = pd.DataFrame(results), scored(study, patients, paused)
    risks = [f"risk_{study.chosen}{suffix}" for suffix in study.suffixes]
    assert list(found) == [*risks, "decision", "reason", "decision_note"]
    close = np.isclose(found[risks].astype(float), wanted[risks], rtol=0, atol=1e-6, equal_nan=True)
    texts = ["decision", "reason", "decision_note"]
    for each in (found, wanted):  # each program writes a number in its own way
        each["decision_note"] = each["decision_note"].replace(
            r"“-?\d[-+.\deE]*”", "“#”", regex=True
        )
    same = close.all(axis=1) & (found[texts].fillna("") == wanted[texts]).all(axis=1)
    wrong = [
        (patients[row], found.iloc[row].tolist(), wanted[list(found)].iloc[row].tolist())
        for row in np.flatnonzero(~same)
    ]
    assert not wrong, f"{len(wrong)} of {len(patients)} differ, such as\n" + "\n".join(
        map(str, wrong[:4])
    )
