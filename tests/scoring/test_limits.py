"""A result such as <10 keeps its side."""

import json
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.detection_limits import SIDES, beyond, limit_of, limits_of
from riskcore.editing.patient import as_typed, read_form
from riskcore.inputs.conditions import Condition
from riskcore.models.modular.kind import ModularOptions
from riskcore.models.modular.modules import Module
from riskcore.models.points.kind import PointsOptions
from riskcore.models.specified.kind import SpecifiedOptions
from riskcore.sources.files import cells_of
from riskcore.study.doubts.review import answered, review
from riskcore.study.settings import Settings
from riskcore.study.whatif import assess_patient
from riskcore.text import number_text
from tests.calculator.cases import deciding, published
from tests.preparation.extracts import prepared, said, settings_of, values
from tests.simulate import as_csv, trained

NUMBERS = {"columns": {name: {"kind": "number"} for name in "ab"}}


def worked_out(formula, a, b=1):
    frame = pd.DataFrame({"a": np.atleast_1d(a), "b": b})
    steps = {"derive": [{"name": "new", "formula": formula}]}
    return values(prepared(frame, steps, reading=NUMBERS), "new")


def test_a_limit_is_told_from_every_measured_number():
    random = np.random.default_rng(0)
    limits = np.r_[
        0, 1, 10, -30, random.integers(1, 10**6, 300) / 10.0 ** random.integers(9, size=300)
    ]
    for sign, side in SIDES.items():
        results = np.array([beyond(limit, side) for limit in limits])
        assert (np.sign(results - limits) == np.sign(side)).all()
        assert [limit_of(each) for each in results] == [(sign, limit) for limit in limits]
        np.testing.assert_array_equal(limits_of(results), [np.full(len(limits), side), limits])
    measured = np.r_[random.lognormal(0, 4, 200_000), random.random(200_000).round(11), np.nan, 0]
    assert not limits_of(measured)[0].any()


@pytest.mark.parametrize(
    ("formula", "a", "b", "right"),
    [
        ("a >= 10", "<10", 1, 0),
        ("a > 60", ">60", 1, 1),
        ("a > 60", ">=60", 1, None),
        ("a <= 10", "≤10", 1, 1),
        ("a >= 5", "<10", 1, None),
        ("a = 10", "<10", 1, 0),
        ("a >= 0", "<10", 1, 1),
        ("a < b", "<10", ">10", 1),
        ("a < b", "<10", "<20", None),
        ("a / 88.4 + 1000 < 1001", "<88.4", 1, 1),
        ("-ln(a) > 0", "<1", 1, 1),
        ("b / a > 2", "<10", 20, 1),
        ("b / a > 3", "<10", 20, None),
        ("abs(a - 5) > 4", "<10", 1, None),
        ("max(a, 0.7)", "<0.6", 1, 0.7),
        ("a >= 5 or b", "<10", 1, 1),
        ("if(b > 1, a >= 5, 7)", "<10", 1, 7),
        ("if(b, a, 0) >= 5", "<10", 1, None),
    ],
)
def test_formulas(formula, a, b, right):
    assert worked_out(formula, a, b) == [right]


@pytest.mark.parametrize(
    "formula", ["a * b > 30", "(a - 4) ^ 2 <= b", "1 / (a - b) < 0.5", "round(sqrt(a) - b / a) = 1"]
)
def test_an_answer_holds_for_every_value_that_the_limits_allow(formula):
    random = np.random.default_rng(0)
    true = random.uniform(0.1, 12, (2, 2000)).round(3)
    low, high = random.integers(1, 5, (2, 2000)), random.integers(7, 12, (2, 2000))
    shown = np.select(
        [true < low, true > high], ["<" + low.astype(str), ">" + high.astype(str)], true.astype(str)
    )
    found, right = (np.array(worked_out(formula, *each), float) for each in (shown, true))
    settled = ~np.isnan(found)
    assert (settled & (shown != true.astype(str)).any(axis=0)).sum() > 100
    np.testing.assert_array_equal(found[settled], right[settled])


def test_the_side_goes_on_through_further_formulas_and_conditions():
    steps = [("half", "a / 2"), ("low", "half < 5"), ("lower", "half < 2"), ("twice", "2 * lower")]
    preparation = {"derive": [{"name": name, "formula": formula} for name, formula in steps]}
    preparation["keep"] = [{"column": "half", "operator": "<", "value": 5}]
    table = prepared("a\n<10\n10\n>4\n", preparation, reading=NUMBERS)
    assert list(map(number_text, values(table, "half"))) == ["<5", "5", ">2"]
    assert values(table, "low") == [1, 0, None]
    assert [rows.tolist() for rows in table.outside.values()] == [[False, True, True]]
    assert "“twice”: a value is a limit" in said(table)


def test_a_sum_of_decimals_is_not_compared_wrongly_by_rounding():
    random = np.random.default_rng(0)
    first = [Decimal(int(n)) / 100 for n in 10 ** random.uniform(1, 9, 500)]
    a, b = [str(each) for each in first], [str(each + Decimal("0.3")) for each in first]
    for formula in ("b - a - 0.3 >= 0", "b - a <= 0.3", "b - 0.3 - a = 0", "10 * (b - a) - 3 <= 0"):
        assert set(worked_out(formula, a, b)) == {1}, formula
    assert set(worked_out("b - a - 0.3", a, b)) == {0}


def screened(patients=900):
    random = np.random.default_rng(0)
    fit, age = np.exp(random.normal(2.6, 1, patients)).round(), random.integers(40, 85, patients)
    cancer = random.random(patients) < expit(-6 + 0.05 * age + 2.5 * (fit >= 10))
    return pd.DataFrame({"age": age, "fit": fit, "cancer": cancer * 1})


@pytest.fixture(scope="module")
def study():
    module = Module("Stool", (Condition("fit", ">=", 10),))
    options = {"modular": ModularOptions(modules=(module,), discover=False)}
    options |= {"points": PointsOptions(True), "specified": SpecifiedOptions("age + (fit >= 10)")}
    settings = Settings(question=Question("cancer", ("1",)), options=options, folds=2, repeats=1)
    return trained(screened(), settings).study


@pytest.mark.parametrize("key", ["modular", "points", "specified", "published"])
def test_a_model_takes_the_side_or_refers(study, key):
    paper = {
        "name": "Stool test",
        "kind": "logistic",
        "equation": "-4 + 0.01 * age + 2.5 * (fit >= 10)",
    }
    paper["question"] = {"outcome": "cancer", "events": ["1"], "threshold": 0.1}
    study = published(paper) if key == "published" else deciding(study, key)
    cells = ["<10", "9", "10", "<20"]
    scores = study.scorer.score(cells_of(pd.DataFrame({"age": 60, "fit": cells})))
    under, nine, ten, _ = scores.risks[key][:, 0]
    assert under == nine < ten
    assert scores.reason[3] == "check_input" != scores.reason[1]
    assert ("unsettled", ("<20",)) in [(each.code, each.examples) for each in scores.notes[3]]
    entered, problems = read_form(study, {"age": "60", "fit": "<20"})
    assert (as_typed(entered, study.schema), problems) == ({"age": "60", "fit": "<20"}, {})
    assert assess_patient(study, entered).reason == "check_input"
    again = study.scorer.score(
        cells_of(pd.DataFrame(json.loads(scores.values.to_json(double_precision=15))), True)
    )
    np.testing.assert_allclose(again.risks[key][:3], scores.risks[key][:3])


def test_a_model_that_learnt_from_limits_refers_nobody_for_them_and_has_round_cut_points():
    frame = screened()
    frame["fit"] = (
        frame["fit"].astype(str).mask(frame["fit"] < 10, "<10").mask(frame["fit"] > 60, ">60")
    )
    settings = Settings(question=Question("cancer", ("1",)), folds=2, repeats=1)
    study = trained(frame, replace(settings, options={"points": PointsOptions(True)})).study
    assert study.schema["fit"].usual == (10, 60)
    for key, model in study.models.items():
        assert all(each.value % 0.5 == 0 for each in model.conditions)
        assert "check_input" not in deciding(study, key).scorer.score(cells_of(frame)).reason


@pytest.mark.parametrize(("rows", "code"), [(30, "many_implausible"), (2, "implausible")])
def test_a_formulas_result_is_checked_as_a_column_is(rows, code):
    frame = screened()
    frame["then"] = np.random.default_rng(1).integers(1000, 9000, len(frame))
    frame["now"] = frame["then"] + frame.pop("age").mask(frame.index < rows, 300)
    question = {"outcome": "cancer", "events": ["1"]}
    settings = settings_of({"derive": [{"name": "age", "formula": "now - then"}]}, question)

    def look(settings):
        return review(settings.table(as_csv(frame)), settings)

    (doubt,) = (each for each in look(settings).doubts if each.found.column == "age")
    assert (doubt.found.code, doubt.found.count, doubt.found.examples) == (code, rows, ("300",))
    for answer, highest in (("all-missing", 84), ("all-real", 300)):
        settled = answered(settings, [f"{doubt.name}={answer}"], look)[0]
        assert look(settled).cohort().frame["age"].max() == highest


@pytest.mark.parametrize(("cut", "asked"), [(10, []), (5, ["module-unsettled:fit:fit ≥ 5"])])
def test_training_asks_about_a_module_that_limits_do_not_settle(cut, asked):
    frame = screened()
    frame["fit"] = frame["fit"].astype(str).mask(frame["fit"] < 10, "<10")
    modules = (Module("Stool", (Condition("fit", ">=", cut),)),)
    options = {"modular": ModularOptions(modules=modules)}
    settings = Settings(question=Question("cancer", ("1",)), options=options)
    assert [
        each.name for each in review(settings.table(as_csv(frame)), settings).questions
    ] == asked


def test_an_implausible_result_on_the_way_to_a_predictor_refers_the_patient():
    steps = [{"name": "years", "formula": "now - then"}, {"name": "old", "formula": "years >= 65"}]
    frame = screened().assign(then=np.random.default_rng(1).integers(1000, 9000, 900))
    frame["now"] = frame["then"] + frame.pop("age")
    question = {"outcome": "cancer", "events": ["1"], "exclude": ["years", "now", "then"]}
    study = deciding(trained(frame, settings_of({"derive": steps}, question)).study, "regression")
    new = pd.DataFrame({"fit": 5, "then": 3000, "now": [3070, 3300, 2994]})
    assert (study.scorer.score(cells_of(new)).reason == "check_input").tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("column", "signs"),
    [(None, None), ("comparator", "< = >"), ("operator_concept_id", "4171756 4172703 4172704")],
)
def test_summaries_keep_what_a_limit_leaves_open(column, signs):
    labs = pd.DataFrame({"id": [1, 1, 1, 2, 2], "at": 1, "x": ["<10", "5", "30", ">50", "80"]})
    if column:
        labs[column] = np.array(signs.split())[[0, 1, 1, 2, 1]]
        labs["x"] = labs["x"].str.lstrip("<>")
    step = {"table": "labs", "key": "id", "time": "at", "value": "x", "until": 24}
    table = prepared("id,age\n1,50\n2,60\n", {"records": [step]}, labs=labs)
    found = [list(map(number_text, values(table, f"x_{each}"))) for each in ("min", "mean", "max")]
    assert found == [["≤5", ">50"], ["<15", ">65"], ["30", "≥80"]]
