"""The risk table as a picture, its card, and the warnings that go with them."""

import io
from dataclasses import replace

import numpy as np
import pytest
from pypdf import PdfReader

from riskcore import Condition
from riskcore.cohort.examples import EXAMPLES, heart_failure, intensive_care
from riskcore.models.modular.explanation import risk_chart, rules, table
from riskcore.models.modular.explanation.handouts import bedside_card
from riskcore.models.modular.kind import MODULAR, ModularOptions
from riskcore.models.modular.modules import Module
from riskcore.report.content.cautions import cautions, in_brief
from riskcore.report.files import pdf_file
from riskcore.report.grid import Label, Square
from riskcore.study.settings import Settings
from riskcore.study.training.train import with_chosen
from riskcore.study.whatif import assess_patient
from tests.simulate import trained


def own(frame, question, *modules):
    options = ModularOptions(modules=tuple(Module(*each) for each in modules), discover=False)
    settings = Settings(question=question, options={"modular": options}, folds=2, repeats=1)
    return trained(frame, settings).study


def cells(grid, kind):
    return [cell for line in grid.lines for cell in line if isinstance(cell, kind)]


def test_the_headings_of_a_patients_square_are_their_modules(either):
    study = either.study
    for _, row in either.frame[study.required_columns][:25].iterrows():
        patient = assess_patient(study, row.dropna().to_dict())
        model = study.model(MODULAR)
        met = model.met_by(patient.values)
        grid = risk_chart.grid(study, met=met)
        (square,) = (each for each in cells(grid, Square) if each.is_marked)
        labels = [each for each in cells(grid, Label) if each.text]
        beside = [each for each in labels if each.y <= square.y < each.y + each.rows]
        above = [each for each in labels if each.x <= square.x < each.x + each.columns]
        assert [each.is_on for each in beside + above] == [f.is_on(met) for f in model.functions]
        risk = patient.risks["modular"][0]
        assert float(square.risk[:-1]) == pytest.approx(100 * risk, abs=0.5)
        assert square.reaches_threshold == (risk >= study.gate.plan.threshold)
        assert square.is_thin == (model.rows.patients[model.row_with(met)] < 20)


def test_what_cannot_occur_is_not_shown():
    low, lower, lowest = (Condition("Ejection fraction", "<", cut) for cut in (35, 30, 20))
    question = EXAMPLES["heart_failure"].question
    study = own(heart_failure(500), question, ("Low", (low,)), ("Lower", (lower, lowest)))
    assert sum(bool(each.risk) for each in cells(risk_chart.grid(study), Square)) == 3
    listing = table.risk_table(study)
    assert sorted(row[1:3] for row in listing.rows) == [["On", "On"], ["On", "off"], ["off", "off"]]
    assert not any("ajority" in name for name in listing.columns)
    truth = rules.truth_table(study, study.model(MODULAR).functions[1])
    assert [row[:2] for row in truth.rows] == [["no", "no"], ["yes", "no"], ["yes", "yes"]]


def card_of(study):
    """The card's text, and its smallest type in points."""
    (page,) = PdfReader(io.BytesIO(pdf_file(bedside_card(study)))).pages
    sizes = []

    def measure(text, matrix, text_matrix, _, size):
        if text.strip():
            sizes.append(size * abs(matrix[0] * text_matrix[0]))

    return " ".join(page.extract_text(visitor_text=measure).split()), min(sizes)


def test_a_card_of_six_modules_is_legible_and_carries_the_warnings():
    columns = ("Age", "Creatinine", "PaO2/FiO2", "Lactate", "Temperature", "Albumin")
    frame = intensive_care(500)
    modules = [
        (
            f"Module number {index}",
            tuple(
                Condition(name, ">=", frame[name].quantile(0.4 + index / 12))
                for name in np.roll(columns, index)[:4].tolist()
            ),
        )
        for index in range(6)
    ]
    study = own(frame, replace(EXAMPLES["icu"].question, site=None, date=None), *modules)
    text, smallest = card_of(study)
    assert smallest >= 7
    warnings = in_brief(study, "modular")
    assert len(warnings) > 3 and all(each[:40] in text for each in warnings)


def test_the_card_says_which_model_decides(icu):
    assert "ToPs makes the decisions" in card_of(with_chosen(icu.study, "tops"))[0]
    assert "This table makes the decisions" in card_of(with_chosen(icu.study, "modular"))[0]


def test_only_an_auc_that_missingness_raised_is_called_optimistic(icu):
    study = icu.study
    scored = study.performance.models
    lower = replace(scored["tops"], auc=replace(scored["tops"].auc, value=0.6))

    def warned(models):
        blind = replace(study.performance, models=models)
        validation = replace(study.validation, without_missingness=blind)
        training = replace(study.training, validation=validation)
        return [each for each in cautions(replace(study, training=training)) if "optim" in each]

    assert warned(scored) == []
    (warning,) = warned(scored | {"tops": lower})
    assert "ToPs" in warning and "risk table" not in warning


def test_a_risk_is_not_rounded_into_another_colour(either):
    edges = risk_chart._edges(either.study, 0)
    for risk in (edge + step for edge in edges for step in (-0.001, 0.001)):
        shown = float(risk_chart._in_words(risk, edges).removesuffix("%")) / 100
        assert sum(shown >= edge - 1e-9 for edge in edges) == sum(risk >= edge for edge in edges)


def test_the_list_refers_the_rows_that_the_grid_does(icu):
    study = with_chosen(icu.study, MODULAR.key)
    gate = study.gates[MODULAR.key]
    risk = study.model(MODULAR).rows.risk[:, 0]
    referred = int((gate.plan.decide(risk, False)[0] == "refer").sum())
    squares = cells(risk_chart.grid(study), Square)
    assert referred and sum("refer" in square.details for square in squares) == referred
    assert sum("close call: refer" in row for row in table.risk_table(study).rows) == referred


def test_the_headline_and_the_held_out_rates_follow_the_horizon(heart):
    study = heart.study
    for index, horizon in enumerate(study.question.axis):
        (rates,) = table.held_out(study, horizon=index)
        outcome = study.question.describe(horizon)
        assert outcome in rates.title and outcome in table.conclusion(study, index).text
        bands = study.validation.performances[index].models[MODULAR.key].curves.bands
        assert [row[1] for row in rates.rows] == [band.patients for band in bands]
    assert index
