"""The points score's card, and its tables in the full model."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
from pypdf import PdfReader

from riskcore import Condition
from riskcore.inputs.conditions import meets
from riskcore.models.points import explanation
from riskcore.models.points.kind import POINTS
from riskcore.models.points.model import Item, PointsModel
from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet
from riskcore.report.blocks import Document, Section, percent
from riskcore.report.disclosure import for_printing
from riskcore.report.explanation import explain
from riskcore.report.render.pdf import to_pdf
from riskcore.stats.links import Recalibration
from tests.simulate import written


def having(study, model):
    return replace(study, models=study.models | {POINTS.key: model})


def scored(trained):
    """The study with a points score, and its patients' converted values."""
    study = trained.study
    cohort = study.settings.cohort(study.settings.table(trained.upload.data))
    samples = [Sample.of(cohort.outcome, horizon) for horizon in study.question.axis]
    return having(
        study, POINTS.fit(TrainingSet(cohort.frame, samples), POINTS.options(), 0)
    ), cohort.frame


def longest(study):
    items = tuple(Item(Condition("Age", ">=", 40 + 5 * step), 5) for step in range(10))
    axis = study.question.axis
    risk = np.outer(np.linspace(0.01, 0.9, 51), np.array(axis) / max(axis))
    return PointsModel(axis, items, risk, np.full(51, 30.0))


def test_a_patients_ticks_add_up_to_the_marked_total(either):
    study, frame = scored(either)
    for row in range(15):
        patient = frame[row : row + 1]
        lead, items, totals = explanation.card(study, patient)
        total = sum(worth for tick, _, worth, _ in items.rows if tick == "☑")
        ends = totals.rows[totals.marked][0].split(" to ")
        assert int(ends[0]) <= total <= int(ends[-1]) and f"has {total} point" in lead.text
        assert "this patient" in totals.rows[totals.marked][-1]
        risk = study.model(POINTS).predict(patient)[0, 0]
        assert ("▲" in totals.rows[totals.marked][-3]) == (risk >= study.gate.plan.threshold)
    unknown = pd.DataFrame(np.nan, index=[0], columns=frame.columns)
    assert sum(row[3] for row in items.rows) == study.model(POINTS).total(unknown)[0]
    assert sum(row[-2] for row in totals.rows) == len(frame)


def test_the_tables_give_the_models_risks(either):
    study, frame = scored(either)
    items, risks = explain(study, "points").tables()
    total = sum(worth * meets(frame, Condition(*test)) for *test, worth in items.rows)
    table = {(at, horizon): risk for at, horizon, risk in risks.rows}
    found = [[table[at, horizon] for horizon in study.question.horizons or [""]] for at in total]
    assert found == study.model(POINTS).predict(frame).tolist()


def test_the_longest_card_fits_one_page(heart):
    blocks = explanation.card(having(heart.study, longest(heart.study)))
    assert len(blocks[2].rows) == 51
    assert ["on top of" in row[1] for row in blocks[1].rows] == [False] + [True] * 9
    pdf = to_pdf(Document("Points score", "A card", [Section("", blocks)]))
    assert len(PdfReader(io.BytesIO(pdf)).pages) == 1


def test_thin_totals_are_merged_marked_and_hidden(heart):
    patients = np.r_[1, 2, np.full(20, 50), 3, np.full(20, 50), np.zeros(8)]
    study = having(heart.study, replace(longest(heart.study), patients=patients))
    rows = {row[0]: row[-2:] for row in explanation.card(study)[2].rows}
    assert rows["0 to 1"] == rows["22"] == [3, "few patients"]
    assert rows["43 to 50"] == [0, "no patients"]
    counts = [
        row[-2] for row in explanation.card(for_printing(written(study, hide_below=5)))[2].rows
    ]
    assert set(counts) == {"withheld", "<8", 50}


def test_totals_are_merged_only_as_far_as_a_page_needs(heart):
    def totals(items):
        model = longest(heart.study)
        patients = np.r_[0, 0, np.full(20, 50), np.zeros(5 * items - 21)]
        cut = PointsModel(
            model.horizons, model.items[:items], model.risk[: len(patients)], patients
        )
        return [row[0] for row in explanation.card(having(heart.study, cut))[2].rows]

    assert totals(7) == list(map(str, range(36)))
    assert totals(9) == [*map(str, range(39)), "39 to 45"]


def test_the_card_is_recalibrated_and_the_tables_are_not(heart):
    model = longest(heart.study)
    study = having(heart.study, model)
    step = Recalibration(1.0, 1.0, "logit")
    moved = replace(study, recalibration={POINTS.key: (step,) * len(model.horizons)})
    assert explanation.card(moved)[2].rows[-1][1] == percent(step.apply(model.risk)[-1, 0])
    assert explain(moved, "points").tables() == explain(study, "points").tables()


def test_a_card_with_no_items_gives_the_one_risk(icu):
    model = PointsModel((None,), (), np.array([[0.31]]), np.array([100.0]))
    (lead,) = explanation.card(having(icu.study, model))
    assert "one risk: 31%" in lead.text
