"""No small count can be worked out from what is printed."""

import io
import re
from dataclasses import fields, is_dataclass, replace
from functools import cache

import numpy as np
import openpyxl
import pytest

from riskcore.cohort.question import Question
from riskcore.exports.result_tables import to_csv
from riskcore.formats.modelfile import study_to_bytes
from riskcore.models.modular.explanation.handouts import bedside_card, risk_table_numbers
from riskcore.models.modular.explanation.table import row_order
from riskcore.models.modular.kind import MODULAR, ModularOptions
from riskcore.models.points.explanation import points_card
from riskcore.models.points.kind import POINTS, PointsOptions
from riskcore.report import disclosure
from riskcore.report.documents import patient_page
from riskcore.report.files import report_file
from riskcore.stats.proportions import wilson
from riskcore.stats.rounding import Few, Rounding
from riskcore.study.settings import Settings
from riskcore.study.training.train import with_chosen
from riskcore.study.whatif import assess_patient
from riskcore.validation.subgroups import pool_sites
from tests.report.intruder import Intruder
from tests.report.printed import blocks_of, charts, tables, text_of, whole
from tests.simulate import logistic_cohort, trained, written


def sparse_ward(seed, patients=613):
    """Has a test that four survivors had, a level of two patients, and a few gaps in each column."""
    frame, y = logistic_cohort(patients, 5, seed)
    random = np.random.default_rng(seed)
    y = y & (frame.x1 > -0.7)
    measured = np.r_[np.flatnonzero(y == 0)[-4:], np.flatnonzero(y)[-30:]]
    ward = random.choice(["a", "b", "c"], patients).astype(object)
    ward[:2] = "rare"
    frame = frame.round(2).assign(
        lactate=frame.x0.round(2).where(frame.index.isin(measured)),
        ward=ward,
        sex=random.choice(["f", "m"], patients, p=[0.97, 0.03]),
        **{f"flag{i}": (random.random(patients) < 0.012 * i) * 1.0 for i in range(1, 5)},
    )
    for gaps, name in enumerate(["x2", "x3", "flag1", "flag2", "ward"], start=1):
        frame.loc[random.choice(patients, 2 * gaps - 1, replace=False), name] = None
    return frame.assign(y=y.astype(float).where(frame.index >= 3))


def sparse_study(seed, patients=613, **options):
    options = {POINTS.key: PointsOptions(wanted=True)} | options
    settings = Settings(question=Question("y", ("1",)), options=options, folds=2, repeats=1)
    return trained(sparse_ward(seed, patients), settings).study


@pytest.fixture(scope="module")
def sparse():
    return sparse_study(0)


@cache
def small_study():
    return sparse_study(0, 300)


def small_counts(study, below):
    counts = Intruder(whole(study)).exact_counts()
    return {name: count for name, count in counts.items() if 0 < count < below}


def assert_none_is_recovered(study, below):
    small = small_counts(study, below)
    rounding = Rounding(below)
    intruder = Intruder(whole(written(study, hide_below=below)), rounding.step, rounding.limit)
    found = intruder.ranges(small)
    assert small
    assert not {name for name, (low, high) in found.items() if not low <= small[name] <= high}
    assert not {name for name, (low, high) in found.items() if low == high}


def test_the_intruder_defeats_plain_suppression(sparse):
    small = small_counts(sparse, 5)
    intruder = Intruder(whole(sparse))
    intruder.forget(small)
    found = intruder.ranges(small)
    assert found["lactate", "measured", "without"] == (4, 4)
    assert sum(low == high for low, high in found.values()) >= 5


@pytest.mark.parametrize("below", [5, 11])
def test_the_intruder_recovers_no_small_count(sparse, below):
    assert_none_is_recovered(sparse, below)


@pytest.mark.parametrize("seed", [1, 2])
def test_nor_in_other_cohorts(seed):
    assert_none_is_recovered(sparse_study(seed), 5)


def test_nor_with_follow_up(heart, relapse):
    for each in (heart, relapse):
        assert_none_is_recovered(each.study, 10)


def test_two_studies_that_differ_in_a_small_count_print_alike(sparse):
    """So neither the order of the lines, nor their presence, nor a share tells the count."""

    def printed(rare, missing):
        changed = [
            replace(each, levels=each.levels | {"(all others)": rare}, missing=missing)
            if each.column == "ward"
            else each
            for each in sparse.description.characteristics
        ]
        described = replace(sparse.description, characteristics=tuple(changed))
        return text_of(
            blocks_of(whole(written(replace(sparse, description=described), hide_below=5)))
        )

    assert printed((1, 0), (0, 0)) == printed((0, 4), (3, 1)) == printed((5, 2), (0, 7))
    assert printed((1, 0), (0, 0)) != printed((8, 0), (0, 0))


def test_no_exact_total_is_printed_anywhere(sparse):
    study = written(sparse, hide_below=5)
    described = sparse.description
    exact = {
        described.patients + 3,
        described.patients,
        described.events,
        described.patients - described.events,
    }
    telling = "|".join(str(count) for count in exact if count % 5)
    documents = [
        whole(study),
        bedside_card(study),
        points_card(study),
        patient_page(study, 1, assess_patient(sparse, {})),
    ]
    texts = [text_of(blocks_of(each)) for each in documents] + [
        to_csv(risk_table_numbers(study)).decode()
    ]
    count = rf"(?<![\d.−-])({telling}) (of|patients|rows|had|analysed)|\(({telling})\)"
    assert re.search(count, text_of(blocks_of(whole(sparse))))
    assert not [found for text in texts for found in re.findall(count, text)]
    assert all("rounded to the nearest 5" in text for text in texts[:-1])
    assert "does not cover" in texts[0]
    sizes = re.findall(r"\bn (?:= )?(<?\d+)", texts[1])
    assert sizes and all(size == "<8" or int(size) % 5 == 0 < int(size) - 5 for size in sizes)
    table = risk_table_numbers(study)
    assert all(n == "<8" or int(n) % 5 == 0 for n in [*table["patients"], *table["events"]])
    assert table["low"][table["events"] == "<8"].isna().all() and (table["events"] == "<8").any()


@pytest.mark.usefixtures("blank_charts")
def test_a_spreadsheet_never_holds_the_number_that_stands_for_few(sparse):
    book = openpyxl.load_workbook(io.BytesIO(report_file(written(sparse, hide_below=5), ".xlsx")))
    cells = [
        cell.value for sheet in book if "Appendix" in sheet.title for row in sheet for cell in row
    ]
    assert "<8" in cells
    assert "Tree scores" in book.sheetnames


def test_figures_show_only_what_the_rounded_counts_give(sparse):
    document = whole(written(sparse, hide_below=5))
    bands = tables(document, "Held-out rates")[0].texts
    shown = [(int(n), int(events)) for _, n, events, _, rate in bands if rate != "withheld"]
    assert 0 < len(shown) < len(bands)
    (points,) = (
        s for s in charts(document, "Calibration", "Supplement")[0].series if s.name == "Risk table"
    )
    patients, events = np.array(shown).T
    assert points.y == pytest.approx(events / patients)
    assert np.array([points.low, points.high]) == pytest.approx(
        np.array(wilson(events / patients, patients))
    )
    cases = Rounding(5).count(sparse.performance.events)
    for line in charts(document, "ROC curve", "Supplement")[0].series[1:]:
        caught = (np.asarray(line.y) * cases).round(6)
        assert set(caught[caught % 5 != 0]) <= {4, cases - 4}
    assert not charts(document, "Error against")


def test_a_raw_rate_is_withheld_with_its_counts():
    study = written(sparse_study(0, modular=ModularOptions(method="published")), hide_below=5)
    table = risk_table_numbers(study)
    few = (table[["patients", "events"]] == "<8").any(axis=1)
    assert few.any() and table.loc[few, ["risk", "at_or_above_threshold"]].isna().all(axis=None)
    shown = table.dropna(subset="risk")
    exact = risk_table_numbers(written(study)).merge(
        shown, on=[each.name for each in study.model(MODULAR).modules]
    )
    assert len(exact) == len(shown) and (exact["risk_x"] - exact["risk_y"]).abs().le(0.02).all()
    assert exact["at_or_above_threshold_x"].equals(exact["at_or_above_threshold_y"])
    assert shown["risk"].tolist() == pytest.approx(
        list(shown["events"].astype(int) / shown["patients"].astype(int))
    )
    for document in (
        bedside_card(study),
        whole(replace(study, settings=replace(study.settings, chosen=MODULAR.key))),
    ):
        text = text_of(blocks_of(document))
        assert "withheld" in text and "nan" not in text.split()
    assert report_file(study, ".xlsx")


@pytest.mark.parametrize("model", ["tops", "modular", "regression", "points"])
def test_a_limit_above_the_cohorts_events_hides_its_results_and_breaks_nothing(model):
    study = written(with_chosen(small_study(), model), hide_below=100)
    text = text_of(blocks_of(whole(study)))
    assert "<150 of 300 patients" in text and "cannot be judged" in text
    assert not disclosure.for_printing(study).rates
    assert not re.search(r"\bnan\b", text + text_of(blocks_of(bedside_card(study))))


def test_rounding_changes_no_verdict_and_is_never_saved(either):
    printed = disclosure.for_printing(written(either.study, hide_below=20))
    assert printed.gate.plan.close_calls == either.study.gate.plan.close_calls
    assert row_order(printed) == row_order(either.study)
    assert printed.gate.plan.target == either.study.gate.plan.target
    for key in printed.models:
        assert printed.performance.beats_simple_rules(
            key
        ) == either.study.performance.beats_simple_rules(key)
    with pytest.raises(AssertionError):
        study_to_bytes(printed)


def test_sites_are_pooled_with_those_that_are_withheld(icu):
    exact = icu.study.validation.sites
    fewest = min(part.performance.events for part in exact.parts)
    rounded = disclosure.for_printing(written(icu.study, hide_below=fewest)).validation.sites
    assert any(part.performance.problem for part in rounded.parts)
    for measure in ("auc", "oe_ratio"):
        assert pool_sites(rounded, "tops", measure) == pool_sites(exact, "tops", measure)


def whole_numbers(part, name=""):
    if is_dataclass(part):
        for each in fields(part):
            yield from whole_numbers(getattr(part, each.name), each.name)
    elif isinstance(part, dict | tuple):
        for each in part.values() if isinstance(part, dict) else part:
            yield from whole_numbers(each, name)
    elif isinstance(part, np.ndarray) and part.dtype.kind == "i":
        yield from ((name, each) for each in part.tolist())
    elif isinstance(part, int) and not isinstance(part, bool):
        yield name, part


def test_every_whole_number_in_the_evidence_is_rounded_or_counts_no_patients(sparse, heart, survey):
    others = {"folds", "repeats", "parameters", "pauses", "decimals", "patients_to_approve"}
    for study in (sparse, heart.study, survey.study):
        printed = disclosure.for_printing(written(study, hide_below=5))
        evidence = (printed.description, printed.validation, printed.summaries, printed.gates)
        exact = {name for name, n in whole_numbers(evidence) if n % 5 and not isinstance(n, Few)}
        assert exact <= others


def test_every_printed_count_is_the_true_one_rounded(sparse):
    truth = Intruder(whole(sparse)).exact_counts()
    said = Intruder(whole(written(sparse, hide_below=5)), 5, 8).bounds
    said = {name: ends for name, ends in said.items() if name in truth}
    assert len(said) > 100
    assert not {name for name, (low, high) in said.items() if not low <= truth[name] <= high}


def test_net_benefit_loses_digits_and_is_not_moved(sparse):
    printed = disclosure.for_printing(written(sparse, hide_below=5))
    for key, scored in sparse.performance.models.items():
        assert printed.performance.models[key].net_benefit.text() == scored.net_benefit.text(2)
