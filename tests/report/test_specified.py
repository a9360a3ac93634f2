"""What is shown of the user's own regression."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from riskcore.cohort.question import Question
from riskcore.models.baseline_hazards import NO_HAZARD, Baseline
from riskcore.models.formulas import work_out
from riskcore.models.registry import MODELS
from riskcore.models.sample import Sample
from riskcore.models.specified.explanation import equation, ratios
from riskcore.models.specified.inference import infer
from riskcore.models.specified.kind import SPECIFIED, SpecifiedOptions
from riskcore.models.training_set import TrainingSet
from riskcore.report.blocks import Listing
from riskcore.report.charts.chart import Chart
from riskcore.report.charts.interactive import to_plotly
from riskcore.report.charts.static import to_image
from riskcore.report.content.worked import hazards_table
from riskcore.report.disclosure import for_printing
from riskcore.report.explanation import explain
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, train
from tests.models.test_specified import ward
from tests.report.printed import number
from tests.simulate import as_csv, written

OPTIONS = SpecifiedOptions("(age / 10)*sex + ln(urea) + spline(sodium) + stage", {"stage": "II"})
TIMED = Question("status", ("died",), "", "time", "years", (4.0, 8.0, 2.0))
QUESTIONS = {
    "yes/no": Question("died", ("1",)),
    "timed": replace(TIMED, no_events=("moved", "well")),
    "competing": replace(TIMED, competing=("moved",)),
}


def studied(question, monkeypatch, options=OPTIONS):
    frame = ward()
    frame.loc[:2, "urea"] = np.nan
    frame["status"] = np.select([frame.event > 0, frame.id % 2 > 0], ["died", "moved"], "well")
    frame = frame[["age", "urea", "sodium", "sex", "stage", *question.roles]]
    settings = Settings(question=question, folds=2, repeats=1)
    study, _ = train(Upload("ward.csv", as_csv(frame)), settings)
    cohort = settings.cohort(settings.table(as_csv(frame)))
    samples = [Sample.of(cohort.outcome, horizon) for horizon in question.axis]
    model = SPECIFIED.fit(TrainingSet(frame, samples), options, 0)
    monkeypatch.setitem(MODELS, SPECIFIED.key, SPECIFIED)
    study = replace(study, models=study.models | {SPECIFIED.key: model})
    return frame, study, infer(frame, samples, options, model, 0)


@pytest.mark.parametrize("kind", QUESTIONS)
def test_what_is_shown_gives_the_models_risks(kind, monkeypatch):
    frame, study, inference = studied(QUESTIONS[kind], monkeypatch)
    frame, model = frame[3:], study.model(SPECIFIED)

    def value(formula):
        return work_out(formula, frame, model.blueprint.sources).values.to_numpy()

    shown = equation.equation(study, inference)
    printed = [
        value(block.text.partition("score = ")[2]) for block in shown[: 1 + (kind == "competing")]
    ]
    _, terms, *baseline = equation.tables(study)
    listed = [
        sum(row[i] * value(row[1]) for row in terms.rows) for i in range(2, len(terms.columns))
    ]
    for scores, tables in (
        (printed, [b for b in shown if isinstance(b, Listing)]),
        (listed, baseline),
    ):
        cells = tables[0].rows if tables else []
        rows = np.array([[number(str(cell)) for cell in row] for row in cells])
        if kind == "yes/no":
            risks = 1 / (1 + np.exp(-scores[0][:, None]))
        elif kind == "timed":
            risks = 1 - rows[:, 1] ** np.exp(scores[0][:, None])
        else:
            risk, free, found = 0, 1, {}
            for _, horizon, own, rival in rows:
                a, b = np.exp(scores[0] + own), np.exp(scores[1] + rival)
                found[horizon] = risk = risk + free * (1 - np.exp(-a - b)) * a / (a + b)
                free = free * np.exp(-a - b)
            risks = pd.DataFrame(found)[list(TIMED.horizons)].to_numpy()
        assert risks == pytest.approx(model.predict(frame), abs=1e-5)

    summaries = replace(study.summaries, inference=inference)
    inferred = replace(study, training=replace(study.training, summaries=summaries))
    table = ratios.ratios_table(study, inference)
    lines = {row[0]: row[1:] for row in table.rows}
    figures = explain(inferred, SPECIFIED.key).figures()
    found = json.loads(json.dumps(figures, allow_nan=False))["coefficients"]
    assert list(found[0]) == ["term", "ratio", "low", "high"]
    assert lines["stage: II"][1] == "1 (reference)"
    assert lines["ln(urea)"][1] == "{ratio:.2f} ({low:.2f} to {high:.2f})".format(**found[3])
    assert ("8 years" in table.note, "cause-specific" in table.note) == (
        kind != "yes/no",
        kind == "competing",
    )
    hidden = for_printing(written(inferred, hide_below=5))
    rounded = ratios.ratios_table(hidden, hidden.summaries.inference)
    assert "597" in table.note and "595" in rounded.note and "597" not in rounded.note
    assert {row[1] for row in rounded.rows} == {"", "1 (reference)", "withheld"}
    charts = [block for block in ratios.blocks(study, inference) if isinstance(block, Chart)]
    assert len(charts) == 2 and all(to_plotly(each) and to_image(each, "svg") for each in charts)
    assert charts[0].series[1].x[3] == found[3]["ratio"]


def test_a_span_with_no_event_of_a_kind_says_so():
    baseline = Baseline(np.array([[-4.68762714, NO_HAZARD], [-4.34809163, -6.73101714]]), (2,))
    table = hazards_table(["Span"], [["1"], ["2"]], baseline, 5)
    assert table.rows == [["1", "−4.68763", "none"], ["2", "−4.34809", "−6.73102"]]
    assert "a or b is 0" in table.note
