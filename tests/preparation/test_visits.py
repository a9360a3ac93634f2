import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.survfunc import SurvfuncRight

from riskcore.errors import InputError
from riskcore.messages.notices import all_worded
from riskcore.sources.files import cells_of
from riskcore.study.doubts.review import review
from tests.preparation.extracts import (
    VISITS_ASKED,
    clinic_visits,
    prepared,
    said,
    settings_of,
    values,
)
from tests.simulate import as_csv, logistic_cohort, trained

VISITS = clinic_visits()


def cohort_of(frame, visits, asked=VISITS_ASKED, **more):
    settings = settings_of({"visits": visits, **more}, asked)
    cohort = settings.cohort(table := settings.table(as_csv(frame)))
    return cohort, " ".join(all_worded(each.notice for each in review(table, settings).doubts))


def by_hand(at):
    known = VISITS[(VISITS.day <= at) & (VISITS.futime > at)]
    return known.sort_values("day").groupby("id").last().assign(futime=lambda f: f.futime - at)


def as_found(cohort):
    return cohort.table.frame.iloc[cohort.rows].set_index("id").sort_index()


@pytest.mark.parametrize("at", [0, 340, 365])
def test_a_landmark_is_as_pandas_and_statsmodels_give_it(at):
    cohort, findings = cohort_of(VISITS.sample(frac=1, random_state=1), {"time": "day", "at": at})
    right = by_hand(at)
    pd.testing.assert_frame_equal(
        as_found(cohort), right, check_dtype=False, check_index_type=False
    )
    curve = SurvfuncRight(right.futime, right.died)
    assert cohort.rate(1000) == pytest.approx(1 - curve.surv_prob[curve.surv_times <= 1000][-1])
    assert cohort.predictors == ("marker", "weight", "height")
    assert "visits" not in findings
    counts = [step.count for step in cohort.flow]
    assert counts[0] - sum(counts[1:-1]) == counts[-1] == len(right)


def test_dates_give_the_same_landmark_and_a_formula_uses_what_was_last_known():
    entry = pd.Timestamp("2010-01-01") + pd.to_timedelta(pd.factorize(VISITS.id)[0], "D")
    dated = VISITS.assign(
        entry=entry,
        day=entry + pd.to_timedelta(VISITS.day, "D"),
        end=entry + pd.to_timedelta(VISITS.futime, "D"),
    ).drop(columns="futime")
    cohort, _ = cohort_of(
        dated,
        {"time": "day", "at": 365},
        VISITS_ASKED | {"time": "Follow-up (days)"},
        follow_up={"start": "entry", "end": "end"},
        derive=[{"name": "ratio", "formula": "weight / height"}],
    )
    right, found = by_hand(365), as_found(cohort)
    assert found["Follow-up (days)"].tolist() == right.futime.tolist()
    np.testing.assert_allclose(found.ratio, right.weight / right.height)


ENTRY = pd.Timestamp("2010-01-01")
LATE_FIRST_VISIT = VISITS.assign(
    entry=ENTRY,
    listed=ENTRY - pd.Timedelta(days=90),
    day=ENTRY + pd.to_timedelta(VISITS.day, "D"),
    end=ENTRY + pd.to_timedelta(VISITS.futime, "D"),
)[VISITS.day > 0]


def with_follow_up(formula, **visits):
    return cohort_of(
        LATE_FIRST_VISIT.drop(columns="futime"),
        {"time": "day", "at": 365, **visits},
        derive=[{"name": "futime", "formula": formula}],
    )[0]


@pytest.mark.parametrize("formula", ["days(entry, end)", "min(days(entry, end), days(ENTRY, end))"])
def test_dated_visits_start_where_the_follow_ups_formula_does(formula):
    columns = ["marker", "futime"]
    assert as_found(with_follow_up(formula))[columns].equals(by_hand(365)[columns])


def test_visits_and_follow_up_from_different_dates_are_refused():
    with pytest.raises(InputError, match="measured from “listed”, but the follow-up from “entry”"):
        with_follow_up("days(entry, end)", origin="listed")
    either = "if(died, days(entry, end), days(listed, end) - 90)"
    with pytest.raises(InputError, match="Say which date “futime” starts at"):
        with_follow_up(either)
    assert as_found(with_follow_up(either, origin="entry")).marker.equals(by_hand(365).marker)


def test_dated_visits_with_no_known_start_get_a_warning():
    for origin, warned in ((None, True), ("entry", False)):
        cohort, _ = cohort_of(LATE_FIRST_VISIT, {"time": "day", "at": 365, "origin": origin})
        assert ("from each patient's first one" in said(cohort.table)) == warned


def test_start_and_stop_rows_give_the_same_landmark():
    stop = VISITS.groupby("id").day.shift(-1)
    intervals = VISITS.assign(futime=stop.fillna(VISITS.futime), died=VISITS.died * stop.isna())
    found = as_found(cohort_of(intervals, {"time": "day", "at": 365})[0])
    assert (
        found[["futime", "died"]].values.tolist()
        == by_hand(365)[["futime", "died"]].values.tolist()
    )


@pytest.mark.parametrize("growing", [False, True])
def test_an_event_in_the_last_row_alone_is_noticed_and_kept_by_the_first_row(growing):
    stop = VISITS.groupby("id").day.shift(-1)
    rows = VISITS.assign(died=VISITS.died * stop.isna())
    rows = rows.assign(futime=stop.fillna(VISITS.futime)) if growing else rows
    cohort, _ = cohort_of(rows, {"time": "day", "at": "first"})
    assert as_found(cohort)[["futime", "died"]].equals(by_hand(0)[["futime", "died"]].astype(float))
    assert f"against {cohort.rate(1000):.1%}" in cohort_of(rows, None)[1]


def test_with_no_follow_up_the_user_says_whose_outcome_is_meant():
    table = "id,age,y\na,1,0\na,2,1\nb,3,0\n"
    asked = {"outcome": "y", "events": ["1"], "patient": "id"}
    with pytest.raises(InputError, match="Say which is meant"):
        prepared(table, {"visits": {"at": "first"}}, asked)
    for whose, right in (("patient", [1, 0]), ("row", [0, 0])):
        read = prepared(table, {"visits": {"at": "first", "outcome": whose}}, asked)
        assert (values(read, "age"), values(read, "y")) == ([1, 3], right)


def test_visits_in_another_unit_are_converted_refused_or_warned_of():
    years = VISITS.assign(futime=VISITS.futime / 365.25)
    asked = VISITS_ASKED | {"time_unit": "years", "horizons": [3]}
    cohort, _ = cohort_of(years, {"time": "day", "at": 1}, asked)
    assert as_found(cohort).marker.equals(by_hand(365.25).marker)
    with pytest.raises(InputError, match="visits come after the end of their follow-up"):
        cohort_of(years.rename(columns={"day": "when"}), {"time": "when", "at": 1}, asked)
    cohort, _ = cohort_of(VISITS.assign(when=VISITS.day / 365), {"time": "when", "at": 365})
    assert "far later than any “when”" in said(cohort.table)


def test_first_and_last_rows():
    first, _ = cohort_of(VISITS[::-1], {"time": "day", "at": "first"})
    np.testing.assert_array_equal(as_found(first).weight, by_hand(0).weight)
    last, findings = cohort_of(
        VISITS, {"time": "day", "at": "last"}, VISITS_ASKED | {"horizons": [90]}
    )
    right = VISITS.drop_duplicates("id", keep="last").set_index("id").sort_index()
    np.testing.assert_array_equal(as_found(last).weight, right.weight)
    assert as_found(last).futime.tolist() == (right.futime - right.day).tolist()
    assert "results are too good" in findings


def test_markers_are_not_known_values_and_a_late_first_visit_gives_none():
    table = "id,day,hb,fu,y\na,0,11,900,1\na,100,-1,900,1\na,400,5,900,1\nb,500,7,900,0\n"
    asked = {"outcome": "y", "events": ["1"], "time": "fu", "horizons": [9], "patient": "id"}
    read = prepared(table, {"visits": {"time": "day", "at": 365}}, asked, {"missing": ["-1"]})
    assert (values(read, "hb"), read.gone["no_visit"].tolist()) == ([11, None], [False, True])


@pytest.mark.parametrize("patient", ["id", None])
def test_repeated_rows_are_pointed_out_with_both_risks(patient):
    cohort, findings = cohort_of(VISITS, None, VISITS_ASKED | {"patient": patient})
    truth = cohort_of(VISITS, {"time": "day", "at": 0})[0].rate(1000)
    assert f"{cohort.rate(1000):.1%}, against {truth:.1%}" in findings
    assert "The rows of one “id” share one outcome" in findings


def test_new_admissions_are_no_visits_and_blank_identifiers_are_counted():
    frame, y = logistic_cohort(400, 4)
    frame = frame.assign(y=y, id=np.r_[np.arange(390) // 3, [np.nan] * 10])
    _, findings = cohort_of(frame, None, {"outcome": "y", "events": ["1"], "patient": "id"})
    assert "visits" not in findings
    assert "“id” is blank in 10 rows" in findings


def test_a_landmark_needs_to_know_whose_rows_and_when():
    with pytest.raises(InputError, match="which column identifies"):
        cohort_of(VISITS, {"time": "day", "at": 1}, VISITS_ASKED | {"patient": None})
    with pytest.raises(InputError, match="when each visit was"):
        cohort_of(VISITS, {"at": 1})
    with pytest.raises(InputError, match="follow-up ends by the landmark"):
        cohort_of(VISITS, {"time": "day", "at": 9000})


def test_losing_most_of_one_class_is_warned_of():
    once = VISITS.drop_duplicates("id")
    _, findings = cohort_of(once.assign(futime=once.futime.where(once.died == 1)), None)
    assert (
        "“futime” gives no time (it is blank, a code or 0) for 100% of the patients without the event"
        in findings
    )
    keep = [{"column": "futime", "operator": ">", "value": 1100}]
    asked = {"outcome": "died", "events": ["1"]}
    assert "with the event" in cohort_of(once, None, asked, keep=keep)[1]
    keep = [{"column": "height", "operator": ">", "value": 173}]
    assert "Leaving out" not in cohort_of(once, None, keep=keep)[1]


@pytest.mark.parametrize("name", ["lymphocytes (%)", "CD4", "platelets"])
def test_a_count_that_is_low_in_the_dying_is_not_called_the_follow_up(name):
    random = np.random.default_rng(1)
    share = np.round(random.gamma(1.6, 10, 300) + 0.3, 1)
    died = random.random(300) < 1 / (1 + np.exp(1.9 * np.log(share) - 3.5))
    frame = pd.DataFrame({name: share, "died": died * 1})
    assert "follow-up" not in cohort_of(frame, None, {"outcome": "died", "events": ["1"]})[1]


def with_baseline_rows(frame):
    """As REDCap exports it: what a patient has once is on a row with no visit."""
    once = frame[frame.day == 0].drop(columns=["day", "marker", "weight"])
    once["sex"] = np.resize(["F", "M"], len(once))
    return pd.concat([once, frame[["id", "day", "marker", "weight"]]]).sort_values(
        "id", kind="stable"
    )


@pytest.mark.parametrize("at", [400, "first", "last"])
def test_a_row_with_no_visit_gives_what_a_patient_has_once_and_nothing_else(at):
    frame = clinic_visits(60)
    steps = {"visits": {"time": "day", "at": at}}
    right = prepared(frame.sort_values("id", kind="stable"), steps, VISITS_ASKED).frame
    undated = frame[frame.day == 0][["id"]].assign(marker=9.5, weight=150)
    found = prepared(pd.concat([with_baseline_rows(frame), undated]), steps, VISITS_ASKED).frame
    assert found[["sex", "height"]].notna().all(axis=None)
    names = ["marker", "weight", "futime", "died"]
    pd.testing.assert_frame_equal(found[names], right[names])


def test_a_model_takes_a_new_patients_baseline_row_as_it_took_those_in_training():
    frame = with_baseline_rows(clinic_visits())
    study = trained(frame, settings_of({"visits": {"time": "day", "at": 400}}, VISITS_ASKED)).study
    together = study.scorer.score(cells_of(frame)).values
    alone = study.scorer.score(cells_of(frame[frame.id == "P0-0"])).values
    assert together[["sex", "height"]].notna().all(axis=None)
    pd.testing.assert_series_equal(alone.iloc[0], together.iloc[0])


def test_a_form_from_the_end_of_the_study_is_no_baseline():
    frame = clinic_visits()
    ends = frame[frame.day == 0][["id"]].assign(final_class=np.resize([1, 2, 3], 300), weight=150)
    settings = settings_of({"visits": {"time": "day", "at": 400}}, VISITS_ASKED)
    found = review(settings.table(as_csv(pd.concat([with_baseline_rows(frame), ends]))), settings)
    assert set(found.cohort().predictors) == {"sex", "height", "marker", "weight"}
    assert found.cohort().frame["weight"].max() < 150
    (asked,) = review(settings.table(as_csv(pd.concat([frame, ends]))), settings).questions
    assert (asked.found.code, asked.found.values["names"]) == ("untimed_columns", ("final_class",))


def test_a_baseline_row_stands_until_a_visit_has_another_value():
    rows = "id,day,weight,sex\n1,,70,F\n1,200,60,\n2,,80,M\n2,50,85,\n"
    table = prepared(rows, {"visits": {"time": "day", "at": 90}}, {"patient": "id"})
    assert (values(table, "weight"), table.gone["no_visit"].any()) == ([70, 85], False)
