"""A number such as 1.200, in a column where both 1.2 and 1200 are plausible."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.errors import InputError
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.reading.files import read_cells
from riskcore.reading.options import ReadOptions
from riskcore.study.new_cohort import new_cohort
from riskcore.study.settings import Settings
from riskcore.study.training import Upload, train
from tests.scoring.ward import saved, scored

DOUBT = "could have a decimal mark or a thousands separator"


def laboratory(places):
    random = np.random.default_rng(0)
    marker = np.exp(random.uniform(-2, 8, 600))
    return pd.DataFrame(
        {
            "marker": marker.round(places) if places else marker.round().astype(int),
            "bmi": random.normal(26, 4, 600).round(1),
            "days": random.integers(0, 2000, 600) + 1,
            "died": (random.random(600) < expit(marker / 600 - 1.5)) * 1,
        }
    )


def written(frame, mark):
    return frame.to_csv(index=False, sep=";", decimal=mark).encode()


def study_of(frame, mark=".", time=None):
    asked = {"time": time, "horizons": (365.0,)} if time else {"exclude": ("days",)}
    question = Question("died", ("1",), **asked)
    settings = Settings(question=question, folds=2, repeats=1, chosen="regression")
    study = train(Upload("laboratory.csv", written(frame, mark)), settings)[0]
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
        (0, ".", "<1.200", "1.2", True),
        (0, ".", "1,200", "1200", False),
        (0, ".", "1.2000", "1.2", False),
        (0, ".", "120.000", "120", False),
        (1, ".", "1.200", "1.2", True),
        (1, ",", "1.200", "1200", False),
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


def test_follow_up_in_doubt_is_refused():
    frame = laboratory(0).assign(days=lambda rows: rows["days"].mask(rows.index < 30, 1))
    study = study_of(frame, time="days")
    data = written(frame.assign(days=frame["days"].map("{:,}".format).str.replace(",", ".")), ",")
    with pytest.raises(InputError, match=f"“days”.*{DOUBT}"):
        new_cohort(study, study.scorer.score(read_cells(data, ReadOptions())))
    told = new_cohort(study, study.scorer.score(read_cells(data, ReadOptions(decimal=","))))
    assert told.column("days").tolist() == frame["days"].tolist()
