"""The report as a reviewer reads it."""

import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy.special import expit, logit
from statsmodels.duration.survfunc import SurvfuncRight

from riskcore.cohort.examples import heart_failure, intensive_care
from riskcore.cohort.question import Question
from riskcore.inputs.schema import Input
from riskcore.models.registry import MODELS
from riskcore.report.blocks import Listing
from riskcore.report.charts.chart import Chart
from riskcore.report.content.full_model import full_model
from riskcore.report.documents import report
from riskcore.report.files import report_file
from riskcore.report.grid import Grid
from riskcore.report.paper.checklists import OPEN
from riskcore.report.paper.numbering import content_of
from riskcore.report.paper.recipe import example_patient
from riskcore.study.external.new_cohort import RowChoice, new_cohort
from riskcore.study.external.validation import validate, with_external
from riskcore.study.manuscript import TOPICS
from riskcore.study.settings import Settings
from riskcore.study.training.train import with_chosen
from riskcore.study.updating.recalibration import recalibrate
from tests import designs
from tests.models.test_specified import ward
from tests.report.office import as_pdf
from tests.report.printed import blocks_of, charts, number, tables, text_of, whole
from tests.report.test_specified import OPTIONS, QUESTIONS
from tests.simulate import logistic_cohort, trained, written

OTHERS = {
    "icu": lambda: intensive_care(900, seed=5),
    "heart": lambda: heart_failure(700, seed=5),
    "relapse": lambda: designs.relapse(700, 5),
}


def validated(done, frame, name="other.csv"):
    scores = done.scores(frame)
    cohort = new_cohort(done.study, scores)
    result = validate(done.study, scores, cohort, name, rows=RowChoice(external=True))
    return with_external(done.study, result), cohort


@pytest.fixture(params=OTHERS)
def external(request):
    """A study of each kind of outcome with another cohort, and that cohort."""
    return validated(request.getfixturevalue(request.param), OTHERS[request.param]())


def test_the_first_page_leads_with_the_recommended_model_on_other_patients(external):
    study, cohort = external
    front = report(study).sections[0].blocks
    lead = next(block.text for block in front if getattr(block, "tone", "") == "lead")
    auc = study.external[0].performances[0].models[study.chosen].auc
    first, second, *_ = lead.split(". ")
    assert first.startswith(f"The recommended model is {study.deciding.in_a_sentence}")
    assert second.startswith("In the external cohort")
    assert f"{len(cohort)} patients" in lead and auc.text(2) in lead
    figure, drivers = (block for block in front if isinstance(block, Chart | Grid | Listing))
    assert figure.title.startswith("Figure 1. Calibration") and "“other.csv”" in figure.caption
    assert drivers.title == "Figure 2. What drives the risk"
    assert re.search(f"depends (most )?on {re.escape(drivers.y.labels[0])}", text_of(front))
    assert [each.name for each in figure.series if each.name] == [study.deciding.title]


def test_patients_whom_the_model_learnt_from_never_lead(icu):
    study, _ = validated(icu, icu.frame, "again.csv")
    front = text_of(report(study).sections[0].blocks)
    assert "each left out in turn" in front and "no external validation" in front
    assert "again.csv" not in front


def test_a_cohort_that_is_too_small_to_measure_is_no_validation(icu):
    frame = OTHERS["icu"]()
    died = frame[icu.study.question.outcome].astype(str).isin(icu.study.question.events)
    study, _ = validated(icu, pd.concat([frame[died][:3], frame[~died][:100]]))
    document = report(study)
    assert "no external validation" in text_of(document.sections[0].blocks)
    assert "not been validated" in text_of(blocks_of(document, "Discussion"))
    columns = tables(document, ". Performance", "Results")[0].columns
    assert "sites" in columns[1] and "other.csv" in columns[-1]


def test_a_model_that_does_better_on_other_patients_is_named(external):
    study, _ = external
    aucs = {key: each.auc.value for key, each in study.external[0].performances[0].models.items()}
    best, worst = (MODELS[pick(aucs, key=aucs.get)] for pick in (max, min))
    said = f"{best.in_a_sentence} has a higher AUC than {worst.in_a_sentence}"
    assert said in text_of(blocks_of(report(with_chosen(study, worst.key)), "Results"))
    assert "a higher AUC" not in text_of(blocks_of(report(with_chosen(study, best.key))))


def test_another_deciding_model_is_named_as_the_analysts_choice(heart):
    other = next(key for key in heart.study.models if key != heart.study.chosen)
    front = text_of(report(with_chosen(heart.study, other)).sections[0].blocks)
    assert f"the analyst chose {MODELS[other].in_a_sentence}" in front


def test_every_table_and_figure_has_a_number_its_patients_and_its_horizon(external):
    study = recalibrate(*external, "other.csv", True).study
    numbers = {}
    for block in blocks_of(report(study)):
        if isinstance(block, Listing | Chart | Grid):
            kind, number = re.match(r"(\w+ [A-G]?)(\d+)\. \w", block.title).groups()
            numbers.setdefault(kind, []).append(int(number))
            text = text_of([block])
            assert re.search(r"[Pp]atients", text)
            assert any(
                f"Outcome: {study.question.describe(each)}." in text for each in study.question.axis
            )
    assert all(found == list(range(1, len(found) + 1)) for found in numbers.values())
    assert {"Table ", "Figure ", "Table A", "Figure D"} <= numbers.keys()


def assert_nothing_twice(document):
    shown = [b for b in blocks_of(document) if isinstance(b, Listing | Chart | Grid)]
    seen = {}
    for block in shown:
        assert seen.setdefault(content_of(block), block.title) == block.title


def test_nothing_is_shown_twice_and_the_supplement_has_the_rest(heart):
    study = with_chosen(validated(heart, OTHERS["heart"]())[0], "regression")
    document = whole(study)
    assert_nothing_twice(document)
    others = [b for b in blocks_of(document, "Appendix D") if isinstance(b, Listing | Chart | Grid)]
    assert [type(each) for each in others] == [Chart] * 4 + [Grid] and others[-1].checklists
    assert len(tables(document, "Truth table", "Supplement")) == len(others[-1].checklists)
    assert tables(document, "Risk table", "Supplement") and charts(document, "Error against")
    assert len(charts(document, "Distribution of risks", "Supplement")) == 2


def test_table_1_keeps_age_and_sex_and_long_fractions_are_rounded():
    frame, y = logistic_cohort(300, 24)
    random = np.random.default_rng(0)
    frame = frame.round(1).assign(
        age_years=random.integers(40, 90, 300),
        Sex=random.choice(["F", "M"], 300),
        dasi=np.where(y, random.choice([14.75195, 21.00976562], 300, p=[0.2, 0.8]), 14.75195),
        y=y,
    )
    settings = Settings(question=Question("y", ("1",), include=("dasi",)), folds=2, repeats=1)
    document = report(trained(frame, settings).study)
    (table,) = tables(document, "Characteristics of the patients")
    assert {"age_years", "Sex"} <= {row[0] for row in table.rows} and "of 27" in table.note
    text = text_of(blocks_of(document))
    assert re.findall(r".{20}\b\d+\.\d{5,}", text.replace("1708.06425", "")) == []
    assert "(a default)" in text_of(document.sections[0].blocks)


def test_the_other_cohort_is_described_beside_the_first(external):
    study, cohort = external
    document = report(recalibrate(study, cohort, "other.csv", True).study)
    table = tables(document, "Characteristics of the patients")[0]
    assert table.columns[2:] == [
        f"Development cohort ({study.description.patients:,})",
        f"“other.csv” ({len(cohort)})",
    ]
    name = next(each.column for each in study.description.characteristics if each.is_measurement)
    line = next(row for row in table.rows if row[0] == study.label(name))
    assert float(line[3].split()[0]) == pytest.approx(
        cohort.frame[name].median(), rel=1e-3, abs=0.005
    )
    boxes = text_of(charts(document, "Flow of patients"))
    assert f"{len(cohort)} analysed\n{cohort.outcome.event.sum()} had the event" in boxes
    (change,) = charts(document, "before and after updating")
    assert [each.name for each in change.series[1:]] == ["Before", "After"]
    own, other = study.validation.subgroups, study.external[0].subgroups
    assert [[part.name for part in each.parts] for each in other] == [
        [part.name for part in each.parts] for each in own
    ]
    assert all(
        sum(part.performance.patients for part in each.parts) == len(cohort) for each in other
    )
    for name in (
        "Sensitivity",
        "Specificity",
        "Positive predictive value",
        "Negative predictive value",
    ):
        (line,) = (
            row for row in tables(document, "Performance", "Results")[0].rows if row[0] == name
        )
        assert re.fullmatch(r"[\d.]+% \([\d.]+% to [\d.]+%\)", line[1])


def test_median_follow_up_is_the_reverse_kaplan_meier(relapse):
    frame = relapse.frame
    reverse = SurvfuncRight(frame.years, frame.status == "well")
    expected = [reverse.quantile(share) for share in (0.25, 0.5, 0.75)]
    assert relapse.study.description.follow_up == pytest.approx(expected, rel=0.01)
    assert f"median follow-up was {expected[1]:.3g} years" in text_of(
        blocks_of(report(relapse.study))
    )


def test_numbers_at_risk_are_at_round_times(heart):
    (table,) = tables(whole(heart.study), "Numbers at risk")
    times = [float(re.search(r"[\d.]+", name)[0]) for name in table.columns[1:]]
    assert len(times) >= 4 and all(time % 50 == 0 for time in times[:-1])
    rows = heart.study.model(MODELS["modular"]).row_of(heart.scores(heart.frame).values)
    followed = heart.frame[heart.study.question.time][rows == np.bincount(rows).argmax()]
    assert [(followed >= time).sum() for time in times] in [row[1:] for row in table.rows]


def printed_score(table, patient, labels):
    (_, _, constant, _), *lines = table.rows
    total = number(constant)
    for label, _, listed, if_missing in lines:
        value = patient[labels[label]]
        pairs = dict(each.split("\u00a0→\u00a0") for each in listed.split("; "))
        if pd.isna(value):
            total += number(if_missing)
        elif isinstance(value, str):
            total += number(pairs.get(f"“{value}”", pairs["any other"]))
        else:
            total += np.interp(value, list(map(number, pairs)), list(map(number, pairs.values())))
    return total


def printed_risk(study, document, patient, group):
    """Follows Appendix A. `group` is the line of its table of groups that the patient is on."""
    text = text_of(blocks_of(document, "Appendix A"))
    labels = {study.label(name): name for name in study.scorer.predictors}
    scores = [
        printed_score(each, patient, labels) for each in tables(document, "cores of", "Appendix A")
    ]
    if spans := tables(document, "Baseline log hazards"):
        risk, free = 0, 1
        for _, event, competing in spans[0].rows:
            a, b = np.exp(scores[0] + number(event)), np.exp(scores[1] + number(competing))
            risk += free * (1 - np.exp(-a - b)) * a / (a + b)
            free *= np.exp(-a - b)
    else:
        risks = (
            expit(scores) if "risk = 1 / (1 + exp(−score))" in text else 1 - np.exp(-np.exp(scores))
        )
        risk = risks[0]
        if groups := tables(document, "The groups"):
            parts = re.findall(r"([\d.]+) × Regression (\d+)", groups[0].rows[group][2])
            risk = sum(float(weight) * risks[int(place) - 1] for weight, place in parts)
    if shift := re.search(r"add (\S+) to the risk's log odds", text):
        risk = expit(logit(risk) + number(shift[1]))
    if line := re.search(r"y = (\S+) \+ (\S+) × ln\((.)", text):
        y = float(line[1]) + float(line[2]) * (
            logit(risk) if line[3] == "r" else np.log(-np.log(1 - risk))
        )
        risk = expit(y) if line[3] == "r" else 1 - np.exp(-np.exp(y))
    return risk


def assert_recomputed(study, values):
    document = report(study)
    example = example_patient(study)
    tree = study.models["tops"].trees[0][0]
    for frame in (values[:40], example):
        groups = map(tree.leaves.index, tree.leaf_of(frame))
        found = [
            printed_risk(study, document, row, g)
            for (_, row), g in zip(frame.iterrows(), groups, strict=True)
        ]
        assert found == pytest.approx(study.scorer.risk(study.chosen, frame)[:, 0], abs=5e-4)
    said = re.search(
        r"This patient's risk .* is ([\d.]+)%", text_of(blocks_of(document, "Appendix A"))
    )
    assert float(said[1]) == pytest.approx(100 * found[0], abs=0.1)


@pytest.mark.parametrize("model", ["tops", "regression"])
@pytest.mark.parametrize("name", ["icu", "heart", "relapse", "matched", "survey"])
def test_a_risk_can_be_recomputed_from_the_printed_model(request, name, model):
    done = request.getfixturevalue(name)
    assert_recomputed(with_chosen(done.study, model), done.scores(done.frame).values)


def test_and_after_recalibration(external):
    study, cohort = external
    assert_recomputed(
        recalibrate(with_chosen(study, "tops"), cohort, "other.csv", True).study, cohort.frame
    )


@pytest.mark.parametrize("kind", QUESTIONS)
def test_every_model_has_a_worked_example(kind):
    question = QUESTIONS[kind]
    frame = ward()
    frame["status"] = np.select([frame.event > 0, frame.id % 2 > 0], ["died", "moved"], "well")
    frame = frame[["age", "urea", "sodium", "sex", "stage", *question.roles]]
    options = {"specified": OPTIONS, "points": MODELS["points"].options(wanted=True)}
    trained_study = trained(
        frame, Settings(question=question, options=options, folds=2, repeats=1)
    ).study
    for key in trained_study.models:
        study = with_chosen(trained_study, key)
        document = report(study)
        risk = study.scorer.risk(key, example_patient(study))[0, 0]
        text = text_of(blocks_of(document, "Appendix A"))
        assert f" is {risk:.1%}." in text
        assert_nothing_twice(document)
        if spans := tables(document, "span by span"):
            assert float(spans[0].rows[-1][3]) == pytest.approx(risk, abs=1e-4)
        elif key == "specified" and kind == "yes/no":
            assert expit(
                float(tables(document, "example's score")[0].rows[-1][1])
            ) == pytest.approx(risk, abs=1e-4)
        assert all(
            s.low is not None for each in charts(document, "Effect of") for s in each.series[1:]
        )


def test_the_authors_text_is_printed_in_place_and_closes_the_checklist(external):
    study, _ = external
    assert sum(OPEN in row[2] for row in tables(report(study), "TRIPOD")[0].rows) == 16
    document = report(
        written(study, texts={key: f"<b>{key}</b> one\n\n{key} two" for key in TOPICS})
    )
    assert document.title == "<b>title</b> one title two"
    places = {
        "Methods": "setting eligibility outcome predictors",
        "Declarations": "ethics funding",
        "Discussion": "limitations",
    }
    for section, topics in places.items():
        text = text_of(blocks_of(document, section))
        assert all(f"<b>{key}</b> one\n{key} two" in text for key in topics.split())
    everything = text_of(blocks_of(document))
    assert (
        OPEN not in everything
        and "For the author" not in everything
        and "compliant" not in everything
    )
    assert all(f"{key} two" in everything for key in TOPICS if key != "title")


def test_probast_has_evidence_for_each_question_and_no_rating(external):
    development, evaluation = tables(report(external[0]), "PROBAST")
    assert [row[0][:3] for row in development.rows] == [f"4.{n}" for n in range(1, 6)]
    assert [row[0][:3] for row in evaluation.rows] == [f"4.{n}" for n in range(1, 8)]
    assert "other.csv" in evaluation.rows[1][1] and "parameters" in development.rows[0][1]
    assert not re.search(r"(low|high) (risk|concern)", text_of([development, evaluation]))


def main_pages(pdf):
    pages = [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]
    return pages[
        : next(at for at, text in enumerate(pages) if "Appendix A. The full model" in text)
    ]


@pytest.mark.slow
@pytest.mark.usefixtures("blank_charts")
def test_the_main_text_fits_eight_pages_and_the_settings_are_not_in_it(external):
    study = recalibrate(*external, "other.csv", True).study
    first, second, *rest = main_pages(report_file(study, ".pdf"))
    assert len(rest) <= 6 and "Intended use" in first and second.startswith("Introduction")
    text = text_of(blocks_of(report(study)))
    assert study.provenance.data_digest in text and '"format"' not in text


@pytest.mark.slow
@pytest.mark.usefixtures("blank_charts")
@pytest.mark.parametrize("suffix", [".pdf", ".docx"])
def test_a_study_of_a_few_predictors_and_three_horizons_fits_twelve_pages(heart, suffix, tmp_path):
    pdf = as_pdf(report_file(heart.study, suffix), suffix, tmp_path)
    assert len(PdfReader(io.BytesIO(pdf)).pages) <= 12


@pytest.mark.slow
@pytest.mark.usefixtures("blank_charts")
def test_many_predictors_and_subgroups_go_to_the_appendices():
    frame, y = logistic_cohort(500, 60)
    frame = frame.round(1).assign(y=y, unit=np.resize(list("abcdefghijkl"), 500))
    question = Question("y", ("1",), subgroups=("unit", *frame.columns[:8]))
    study = trained(frame, Settings(question=question, folds=2, repeats=1)).study
    assert len(main_pages(report_file(study, ".pdf"))) <= 8
    assert len(tables(report(study), "Patient characteristics")[0].rows) > 60


def test_the_first_page_is_at_the_threshold_in_use_and_saved_results_say_that_they_are_not(icu):
    study, cohort = validated(icu, OTHERS["icu"]())
    old = f"{100 * study.gate.plan.threshold:g}% (not the 45.5% in use)"
    study = recalibrate(study, cohort, "other.csv", False, 0.455).study
    document = report(study)
    front = text_of(document.sections[0].blocks)
    benefit = study.update.after.models[study.chosen].net_benefit.value
    assert "The threshold in use is 45.5%. In the patients of the update, held out" in front
    assert front.count("net benefit") == 1 and f"net benefit at it is {benefit:.3f}" in front
    assert f"That is at a threshold of {old}" in front
    assert ["Threshold", old, "", old, old] in tables(document, "Performance", "Results")[0].rows
    assert old in text_of(blocks_of(document, "Appendix C"))


def test_the_printed_model_says_what_the_files_codes_mean_and_quotes_no_cell(icu):
    labels = {"1": "Well", "2": "Poor"}
    inputs = {
        "grade": Input("grade", "category", "Tumour grade", ("9",), merge=labels),
        "chol": Input("chol", "number", missing=("999", "ask Dr Who"), presumed=("-1",)),
        "cause": Input("cause", "category", merge={"Zebra bite": "Other"}, blank_as="Other"),
    }
    study = icu.study
    reading = study.settings.reading.with_column("grade", merge=labels, labelled=True)
    schema = replace(study.schema, inputs=study.schema.inputs | inputs)
    study = replace(study, schema=schema, settings=replace(study.settings, reading=reading))
    (table,) = (each for each in full_model(study) if each.title == "Columns and codes")
    withheld = "some values are recoded as the settings say"
    assert table.rows[-3:] == [
        ["Tumour grade", "grade", "1 = Well; 2 = Poor; 9 = missing"],
        ["chol", "chol", f"999 = missing; -1 = missing; {withheld}"],
        ["cause", "cause", f"blank = Other; {withheld}"],
    ]
    assert tables(report(study), "Columns and codes", "Appendix A")[0].rows == table.rows
