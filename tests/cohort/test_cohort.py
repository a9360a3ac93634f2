from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from riskcore import Condition, InputError
from riskcore.cohort.cohort import build_cohort, check_trainable
from riskcore.cohort.excluded_columns import IDENTIFIER, PERSONAL, unusable_columns
from riskcore.cohort.question import Question, find_columns
from riskcore.messages.notices import worded
from riskcore.preparation.steps import FOLLOW_UP, HAD_EVENT, FollowUp, Preparation
from riskcore.stats.percentiles import roundest
from tests.simulate import as_csv, read

FRAME = pd.DataFrame(
    {
        "N": np.tile([1, 5, np.nan, 9], 15),
        "smoker": np.tile([True, False, False], 20),
        "therapy": np.tile(["None", "Drug"], 30),
        "cause": np.tile(["Cardiac", "NonCardiac", "NonCardiac", "Alive", "Alive", None], 10),
        "days": np.tile([10, 20, 30, 40, 50], 12),
    }
)
QUESTION = Question("cause", ("Cardiac",))


def cohort(frame=FRAME, preparation=None, **changes):
    return build_cohort(
        read(as_csv(frame)), replace(QUESTION, **changes), preparation or Preparation()
    )


def test_only_a_missing_outcome_leaves_a_patient_out():
    found = cohort()
    assert (found.outcome.event.sum(), len(found)) == (10, 50)
    assert [(worded(step), step.count) for step in found.flow] == [
        ("Rows read", 60),
        ("Left out: no outcome", 10),
        ("Analysed", 50),
    ]
    assert found.predictors == ("N", "smoker", "therapy", "days")
    assert set(found.frame["therapy"]) == {"None", "Drug"}


@pytest.mark.parametrize("event", ["True", "true", "1", "yes"])
def test_a_true_or_false_outcome(event):
    assert cohort(outcome="SMOKER ", events=(event,)).outcome.event.sum() == 20


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"outcome": "cuase"}, "no column “cuase”.*“cause”"),
        ({"exclude": ("nothing",)}, "no column “nothing”"),
        ({"events": ("Card",)}, "“Card”.*“Alive”, “Cardiac”"),
        ({"events": ("Cardiac", "NonCardiac", "Alive")}, "only one class"),
        ({"time": "days"}, "go together"),
        ({"time": "days", "horizons": (51.0,)}, "horizon 51 is beyond"),
        ({"time": "days", "horizons": (30.0, 5.0)}, "by the horizon 5"),
        ({"time": "therapy", "horizons": (5.0,)}, "“therapy” must hold numbers"),
        ({"exclude": ("N", "smoker", "therapy", "days")}, "No predictor"),
        ({"site": "cause"}, "two purposes"),
        ({"threshold": 10}, "For 10%, give 0.1"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        check_trainable(cohort(**changes))


def test_a_measurement_is_no_outcome_and_a_negative_time_is_named():
    with pytest.raises(InputError, match="60 different values"):
        cohort(FRAME.assign(cause=np.arange(60) / 7))
    with pytest.raises(InputError, match=r"“days” is negative.*-5"):
        cohort(FRAME.assign(days=FRAME["days"] - 15), time="days", horizons=(20.0,))


def test_follow_up_from_dates_and_keeping_rows():
    frame = FRAME.assign(
        start="2020-01-01", died=np.tile(["2020-01-11", None], 30), seen="2020-03-01"
    )
    preparation = Preparation(FollowUp("start", "died", "seen"), (Condition("days", ">=", 20),))
    found = cohort(
        frame, preparation, outcome=HAD_EVENT, events=("Yes",), time=FOLLOW_UP, horizons=(30.0,)
    )
    assert set(zip(found.outcome.event, found.outcome.time, strict=True)) == {
        (True, 10),
        (False, 60),
    }
    assert (worded(found.flow[1]), found.flow[1].count) == ("Left out: days < 20 or missing", 12)


@pytest.mark.parametrize(
    ("asked", "other"),
    [
        ({"time": FOLLOW_UP, "horizons": (30.0,)}, HAD_EVENT),
        ({"outcome": HAD_EVENT, "events": ("Yes",)}, FOLLOW_UP),
    ],
)
def test_the_event_and_the_time_that_dates_give_do_not_predict_each_other(asked, other):
    frame = FRAME.assign(
        start="2020-01-01", died=np.tile(["2020-01-11", None], 30), seen="2020-03-01"
    )
    preparation = Preparation(FollowUp("start", "died", "seen"))
    assert other not in cohort(frame, preparation, **asked).frame
    assert other in cohort(frame, preparation, **asked, include=(other,)).frame


def test_identifiers_and_personal_details_start_out_excluded():
    frame = FRAME.assign(
        PatientID=np.arange(60) // 2,
        serial=np.arange(60)[::-1] + 100,
        last_name="Lee",
        contact=[f"p{i}@example.org" for i in range(60)],
        call="(555) 010-2000",
        admission_type_id=np.tile([1, 2, 3], 20),
        platelets=np.arange(60) * 37 + 100,
        drug_name="x",
    )
    reasons = {
        "PatientID": IDENTIFIER,
        "serial": IDENTIFIER,
        "last_name": PERSONAL,
        "contact": PERSONAL,
        "call": PERSONAL,
    }
    assert unusable_columns(read(as_csv(frame))) == reasons
    assert set(reasons) & set(cohort(frame, include=("serial",)).predictors) == {"serial"}


def test_a_pasted_list():
    table = read('"BP, systolic",heart rate,a,b,c\n1,2,3,4,5\n')
    assert find_columns(table, 'BP, systolic\n["A", "heart rate"]; b c zz') == (
        ["BP, systolic", "a", "heart rate", "b", "c"],
        ["zz"],
    )


def test_cut_points_are_round():
    assert [
        roundest(*span) for span in ((1.93, 2.08), (63.2, 66.9), (0.0131, 0.0142), (-38, -31))
    ] == [2, 65, 0.014, -35]
