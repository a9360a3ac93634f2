"""A number such as 1.200, in a column where both 1.2 and 1200 are plausible."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.editing.patient import read_follow_up
from riskcore.errors import InputError
from riskcore.exports.csv_losses import lost_in_csv
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.inputs.schema import NO_MAPPING, FileMapping, Input, InputSchema
from riskcore.inputs.table import apply_schema, expected_columns
from riskcore.sources.files import read_cells
from riskcore.sources.options import ReadOptions
from riskcore.sources.units import DAYS_IN
from riskcore.study.external.new_cohort import new_cohort
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, held_out_patients, train
from tests.scoring.ward import patients, saved, scored
from tests.simulate import as_csv

DOUBT = "could have a decimal mark or a thousands separator"


def laboratory(places):
    random = np.random.default_rng(0)
    marker = np.exp(random.uniform(-2, 8, 600))
    return pd.DataFrame(
        {
            "marker": marker.round(places) if places else marker.round().astype(int),
            "bmi": random.normal(26, 4, 600).round(1),
            "time": random.integers(40, 4000, 600),
            "died": (random.random(600) < expit(marker / 600 - 1.5)) * 1,
        }
    )


def written(frame, mark):
    return frame.to_csv(index=False, sep=";", decimal=mark).encode()


def settings_for(unit=None):
    followed = {"time": "time", "time_unit": unit, "horizons": (365 / DAYS_IN[unit or "days"],)}
    question = Question("died", ("1",), **(followed if unit else {"exclude": ("time",)}))
    return Settings(question=question, folds=2, repeats=1, chosen="regression")


def study_of(frame, mark=".", unit=None):
    study = train(Upload("laboratory.csv", written(frame, mark)), settings_for(unit))[0]
    return study_from_bytes(study_to_bytes(study))


@cache
def trained_on(places, mark):
    return study_of(laboratory(places), mark)


def result(study, cell, **options):
    return scored(study, f"marker;bmi\n{cell};25\n".encode(), **options).iloc[0]


@pytest.mark.parametrize(
    ("places", "mark", "cell", "value", "doubted"),
    [
        (0, ".", "1.200", "1.2", True),
        (0, ".", "<1.200", "<1.2", True),
        (0, ".", "1,200", "1200", True),
        (0, ".", "1.2000", "1.2", False),
        (0, ".", "25.000", "25", True),
        (0, ".", "120.000", "120", False),
        (1, ".", "1.200", "1.2", True),
        (1, ",", "1.200", "1200", True),
        (1, ",", "1,200", "1.2", True),
        (3, ".", "1.200", "1.2", False),
        (3, ".", "1,200", "1200", True),
        (3, ",", "1.200", "1200", True),
        (3, ",", "1,200", "1.2", False),
    ],
)
def test_it_is_referred_unless_training_wrote_numbers_so(places, mark, cell, value, doubted):
    study = trained_on(places, mark)
    found = result(study, cell)
    assert found["risk_regression"] == result(study, value)["risk_regression"]
    assert (found["reason"] == "check_input") == (DOUBT in found["decision_note"]) == doubted


@pytest.mark.parametrize(("said", "value"), [(".", "1.2"), (",", "1200")])
def test_the_files_decimal_mark_settles_it(said, value):
    study = trained_on(0, ".")
    assert result(study, "1.200", decimal=said).equals(result(study, value))


@pytest.mark.parametrize("suffix", ["xlsx", "sav", "parquet"])
def test_a_number_that_is_stored_as_one_is_in_no_doubt(suffix, tmp_path):
    data = saved(pd.DataFrame({"marker": [1.234], "bmi": [25]}), suffix, tmp_path)
    assert scored(trained_on(0, "."), data)["reason"][0] != "check_input"


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize("places", [0, 1, 3])
def test_the_training_file_is_in_no_doubt(places, mark):
    notes = scored(trained_on(places, mark), written(laboratory(places), mark))["decision_note"]
    assert not notes.str.contains(DOUBT).any()


def test_a_mean_that_fills_the_gaps_does_not_vouch_for_three_decimals():
    frame = laboratory(0).astype({"marker": object})
    frame.loc[:100, "marker"] = "287.3412"
    assert DOUBT in result(study_of(frame), "1.200")["decision_note"]


def test_the_own_row_refers_a_patient_and_other_rows_only_earn_the_file_a_note():
    study = study_of((frame := laboratory(0)).assign(marker=frame["marker"].map("{:,.0f}".format)))
    data = b"marker;bmi\n1,200;25,5\n1,200;25\n0,850;25\n1,200;25.5\n"
    scores = study.scorer.score(read_cells(data, ReadOptions()))
    assert (scores.reason == "check_input").tolist() == [True, False, False, False]
    assert {each.code: each.count for each in scores.notices}["mark_read_both_ways"] == 2
    english = read_cells(b"marker;bmi\n1,200;25.5\n2,345.5;25\n", ReadOptions())
    assert "mark_read_both_ways" not in [each.code for each in study.scorer.score(english).notices]


def test_what_is_plausible_is_judged_in_the_models_unit(german):
    grams, kilograms = (as_csv(patients({"weight": cell})) for cell in ("80,200 g", "80,2 kg"))
    assert scored(german, grams).equals(scored(german, kilograms))


DAYS = laboratory(0)["time"]
YEARS = (DAYS / 365.25).round(3)
GROUPED_DAYS = DAYS.map("{:,}".format).str.replace(",", ".")


@cache
def followed_in(unit, shortest=40):
    days = DAYS.mask(DAYS.index < 30, shortest)
    return study_of(laboratory(0).assign(time=days / DAYS_IN[unit]), unit=unit)


def follow_up(study, times, mark, unit="", mapping=NO_MAPPING, above=b"", **options):
    header, rows = written(laboratory(0).assign(time=times), mark).split(b"\n", 1)
    expected = expected_columns(study.schema, mapping)
    cells = read_cells(header + b"\n" + above + rows, ReadOptions(**options), expected)
    return new_cohort(study, study.scorer.score(cells, mapping), unit).column("time").tolist()


@pytest.mark.parametrize("mark", ".,")
def test_years_with_three_decimals_are_no_thousands_of_days(mark):
    study = followed_in("days")
    assert follow_up(study, YEARS, mark, "years") == pytest.approx(DAYS.tolist(), abs=0.2)
    with pytest.raises(InputError, match=f"“time”.*{DOUBT}"):
        follow_up(study, YEARS, mark)


def test_thousands_of_days_are_no_decimals_of_a_year():
    found = follow_up(followed_in("years"), GROUPED_DAYS, ",", "days")
    assert found == pytest.approx((DAYS / 365.25).tolist())


@pytest.mark.parametrize("unit", ["days", "years"])
def test_follow_up_in_doubt_is_refused(unit):
    study = followed_in(unit, shortest=1)
    with pytest.raises(InputError, match=f"“time”.*{DOUBT}"):
        follow_up(study, GROUPED_DAYS, ",", "days")
    told = follow_up(study, GROUPED_DAYS, ",", "days", decimal=",")
    assert told == pytest.approx((DAYS / DAYS_IN[unit]).tolist())


@pytest.mark.parametrize("said", ["days", "same"])
def test_a_stated_unit_stands_in_for_an_unknown_one(said):
    study, units = followed_in("days"), b"U/L;kg/m2;Tage;\n"
    with pytest.raises(InputError, match=r"“time” in “Tage”.*--time-unit"):
        follow_up(study, DAYS, ",", above=units)
    assert follow_up(study, DAYS, ",", said, above=units) == DAYS.tolist()


def test_a_stated_unit_keeps_the_mapping():
    mapping = FileMapping(levels={"time": {"99": ""}})
    times = YEARS.mask(YEARS.index < 3, 99)
    found = follow_up(followed_in("days"), times, ".", "years", mapping)
    assert found == pytest.approx(DAYS[3:].tolist(), abs=0.2)


@pytest.mark.parametrize("shortest", [1, 40])
def test_the_training_file_is_read_again_as_it_was(shortest):
    times = DAYS.mask(DAYS.index < 30, shortest).mask(DAYS.index == 50, 1.234)
    data = written(laboratory(0).assign(time=times), ".")
    study, held_out = train(Upload("laboratory.csv", data), settings_for("days"))
    assert held_out_patients(study, data, held_out)[0].column("time").tolist() == times.tolist()


def test_a_column_of_points_keeps_them_in_an_upgraded_model_of_decimal_commas():
    schema = InputSchema({name: Input(name, "number", decimal=",") for name in "ab"})
    cells = read_cells(b"a;b\n1.234;1.234\n0.5;0,5\n", ReadOptions())
    assert apply_schema(schema, cells, own=True).frame.iloc[0].tolist() == [1.234, 1234]


def test_a_typed_follow_up_that_may_be_thousands_is_refused():
    with pytest.raises(InputError, match=r"could be 1\.8380 or 1838"):
        read_follow_up(followed_in("days"), " 1.838")
    assert read_follow_up(followed_in("days"), "1838") == 1838
    assert read_follow_up(followed_in("years"), "1.838") == 1.838


@pytest.mark.parametrize(("cell", "lost"), [("1.200", ["marker"]), ("1200", [])])
def test_a_csv_is_said_to_lose_a_decimal_mark_that_mattered(cell, lost):
    cells = read_cells(f"marker;bmi\n{cell};25,5\n".encode(), ReadOptions(decimal=","))
    table = trained_on(0, ".").scorer.score(cells).table
    assert [each.column for each in lost_in_csv(table, NO_MAPPING)] == lost
