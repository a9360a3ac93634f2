"""Definitions as people write and paste them."""

import json

import numpy as np
import pandas as pd
import pytest

from riskcore.editing import published as form
from riskcore.errors import InputError
from riskcore.formats.definition import definition_from_json, definition_to_json
from riskcore.models.published import pasting
from riskcore.models.published.definition import Definition
from riskcore.models.published.model import PublishedModel
from riskcore.models.published.table import equation_of
from riskcore.study.training.published import define
from tests.published.papers import TALLY, TIMED, WARD, hazard, ward, ward_risk

EXAMPLE = {"values": {"age": 70, "urea": 10, "smoke": "F"}, "risk": "74.5%"}


def read(base, **changes):
    return definition_from_json(json.dumps(base | changes).encode())


def risks(definition, frame):
    return PublishedModel.alone(definition).predict(frame)


def test_each_kind_gives_its_papers_risks():
    frame = ward(300)
    assert risks(read(WARD)[0], frame)[:, 0] == pytest.approx(ward_risk(frame), nan_ok=True)
    assert risks(read(TIMED)[0], frame) == pytest.approx(
        1 - np.exp(-np.outer(hazard(frame), [2, 1]))
    )
    total = (frame["age"] >= 65) + 2 * (frame["urea"] > 7) + 2 * (frame["smoke"] == "F")
    expected = np.array([0.15, 0.3, 0.3, 0.48, 0.7, 0.7])[total]
    expected[frame["urea"].isna()] = np.nan
    assert risks(read(TALLY)[0], frame)[:, 0] == pytest.approx(expected, nan_ok=True)


def test_a_total_that_the_table_lacks_has_no_risk():
    definition, _ = read(TALLY, risks={"0": 0.1, "1": 0.2})
    frame = pd.DataFrame({"age": [70, 70], "urea": [3, 9], "smoke": "N"})
    assert risks(definition, frame)[:, 0] == pytest.approx([0.2, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("base", "changes", "said"),
    [
        (WARD, {"kind": "probit"}, "at kind"),
        (WARD, {"equation": "-6 + 0,05 * age"}, "decimals with a point"),
        (WARD, {"equation": "log(urea)"}, "Which logarithm"),
        (WARD, {"equation": "3"}, "names no input"),
        (WARD, {"equation": "age + Age"}, "two ways"),
        (WARD, {"equation": "if(age > 1, 'a', 'b')"}, "must give a number"),
        (WARD, {"equation": "smoke + (smoke = 'F')"}, "not a number"),
        (WARD, {"equation": "0.1 * died"}, "two purposes"),
        (WARD, {"intercept": -6}, "at intercept"),
        (WARD, {"question": {}}, "which column will hold the outcome"),
        (WARD, {"question": WARD["question"] | {"threshold": 30}}, "For 10%, give 0.1"),
        (WARD, {"question": WARD["question"] | {"prevalence": 0.1}}, "describes a cohort"),
        (WARD, {"inputs": {"creatinine": {"unit": "mg/dL"}}}, "no input “creatinine”"),
        (WARD, {"inputs": {"smoke": {"levels": ["Former", "Never"]}}}, "not among its levels"),
        (WARD, {"example": EXAMPLE | {"risk": 0.47}}, "gives 74.5%, and the paper 47%"),
        (WARD, {"example": {"values": {"age": 70}, "risk": 0.5}}, "needs a value for “urea”"),
        (TIMED, {"baseline_survival": []}, "baseline survival at each"),
        (TIMED, {"baseline_survival": {"1": 92}}, "For 92%, give 0.92"),
        (TIMED, {"baseline_survival": {"1": 0.1, "2": 0.2}}, "rises with time"),
        (TIMED, {"question": {"outcome": "status", "events": ["dead"]}}, "follow-up time"),
        (TALLY, {"risks": {}}, "needs a table"),
        (TALLY, {"risks": {"0-2": 0.1, "2+": 0.3}}, "overlap"),
        (TALLY, {"risks": {"0": 12}}, "For 12%"),
    ],
)
def test_a_faulty_definition_is_refused_with_its_cause(base, changes, said):
    with pytest.raises(InputError, match=said):
        define(*read(base, **changes))


@pytest.mark.parametrize(
    "text", [b"", b"[1]", b"\xff\x00", b'{"name": "a", "name": "b"}', b"[" * 10**5]
)
def test_what_is_no_definition_is_refused(text):
    with pytest.raises(InputError, match="definition"):
        definition_from_json(text)


@pytest.mark.parametrize(
    ("scale", "table"),
    [
        ("coefficients", "(Intercept)\t−6\nage\t0·05\nln(urea)\t0.9\nsmoke = F\t1.5\nsmoke = N\tRef"),
        ("coefficients", "Constant -6\nAge per 10 years 0,5\nln(urea): 0.9\nsmoke=F 1.5 (1.2, 1.8)"),
        ("coefficients", "Term;n;SE;β\nIntercept;9;.1;-6\nage;9;.1;0.05\nln(urea);9;.1;.9\nsmoke = F;3;.1;1.5"),
        ("coefficients", "   Estimate  Std. Error\n(Intercept)  -6  1\n"
         "age  0.05  1\nln(urea)  0.9  1\nsmoke = F  1.5  1"),
        ("ratios", "| Term | β | OR |\n|Intercept|0|0.00247875|\n"
         "|age|0|1.051271|\n|ln(urea)|0|2.459603|\n|smoke = F|0|4.481689|"),
    ],
)  # fmt: skip
def test_pasted_tables_give_the_same_risks(scale, table):
    frame = ward(50, gaps=0).assign(Age=lambda each: each["age"])
    definition = Definition("Pasted", "logistic", equation_of(table, scale))
    assert risks(definition, frame)[:, 0] == pytest.approx(ward_risk(frame), abs=1e-4)


@pytest.mark.parametrize(
    ("scale", "table", "said"),
    [
        ("coefficients", "Term\tOdds ratio\nage\t1.05", "one column of coefficients"),
        ("ratios", "Term\tMen OR\tWomen OR\nage\t1.07\t1.05", "one column of ratios"),
        ("ratios", "age\t1.05\nsodium\t-0.02", "ratio is above 0"),
        ("coefficients", "age\t0.05\nSmoking\nFormer\t1.5", "“Smoking” needs a term"),
        ("coefficients", "age 0.05 0.004\nurea 0.9 0.1", "tab or a semicolon"),
    ],
)
def test_an_ambiguous_table_is_refused(scale, table, said):
    with pytest.raises(InputError, match=said):
        equation_of(table, scale)


@pytest.mark.parametrize("base", [WARD | {"example": EXAMPLE}, TIMED, TALLY])
def test_a_definition_survives_the_file_and_the_form(base):
    inputs = {"age": {"unit": "years", "range": [18, 100]}, "smoke": {"levels": ["F", "N", "C"]}}
    definition, question = read(base, inputs=inputs)
    assert definition_from_json(definition_to_json(definition, question).encode())[0] == definition
    texts = form.texts_of(definition, question)
    typed = form.definition_in(texts)
    again = define(typed, form.question_in(texts, typed))
    study = define(definition, question)
    assert (again.schema, again.question) == (study.schema, study.question)
    assert risks(typed, ward(50)) == pytest.approx(risks(definition, ward(50)), nan_ok=True)


def test_models_whose_made_up_patients_have_no_risk_are_still_told_apart():
    keys = {define(*read(WARD, equation=f"{x} * ln(-age)")).key for x in (1, 2)}
    assert len(keys) == 2


@pytest.mark.parametrize(
    ("label", "term"),
    [
        ("albumin (per 1 g/dL decrease)", "(-albumin)"),
        ("ef per 5% decrease", "(-(ef / 5))"),
        ("age, per 10-year increase", "(age / 10)"),
        ("age per decade", "(age / 10)"),
        ("age per year", "age"),
        ("platelet per 10^9/L", "platelet"),
        ("bili per doubling", "(ln(bili) / ln(2))"),
        ("age >= 65 years", "(age >= 65)"),
        ("urea > 7 mmol/L", "(urea > 7)"),
        ("grade = 2 vs 1", "(grade = 2)"),
        ("grade = 2 or 3", "(grade = 2 or grade = 3)"),
        ("size = >50", "(size = '>50')"),
        ("stage = 3a", "(stage = '3a')"),
    ],
)
def test_a_terms_words_keep_their_meaning(label, term):
    assert equation_of(f"{label}\t2 points", "coefficients") == f"2 * {term}"


@pytest.mark.parametrize(
    "label",
    [
        *(
            "platelet per 1,000",
            "platelet (per 10 000)",
            "platelet < 100,000",
            "platelet < 100 000",
        ),
        *("age per SD", "age per 1 SD increase", "urea per 10 years over 50", "crp per log unit"),
        *("crp per 2-fold increase", "(stage = 3 or 4)", "age < 40 or > 70"),
    ],
)
def test_words_that_could_mean_something_else_are_refused(label):
    with pytest.raises(InputError, match=r"for certain|thousand|bare number|character"):
        equation_of(f"{label}\t2", "ratios")


def test_a_table_of_survival_is_not_taken_for_risks():
    with pytest.raises(InputError, match="100% less the survival"):
        pasting.number_lines("Score\t1-year survival\n0-1\t95%\n2+\t40%")
