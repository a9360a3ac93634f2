"""A time has a zone and a precision."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from riskcore.errors import InputError
from riskcore.sources.dates import from_number, parse_date
from riskcore.sources.options import ReadOptions
from riskcore.study.doubts.review import answered, review, review_reading
from riskcore.study.training.prepared_table import prepared_frame
from tests.preparation.extracts import as_bytes, files_of, prepared, said, settings_of, values
from tests.simulate import as_csv, read

DATES = {"columns": {name: {"kind": "date"} for name in "ab"}}
FOLLOWED = {"follow_up": {"start": "entered", "end": "died_on", "last_contact": "seen"}}
DEATH = {"outcome": "Had the event", "events": ["Yes"], "time": "Follow-up (days)"}
DEATH |= {"time_unit": "days", "horizons": [365]}
WINDOW = {"table": "labs", "key": "id", "time": "at", "origin": "a", "value": "x", "until": 24}


def worked_out(formula, a, b, **reading):
    frame = pd.DataFrame({"a": np.atleast_1d(a), "b": np.atleast_1d(b)})
    steps = {"derive": [{"name": "new", "formula": formula}]}
    return values(prepared(frame, steps, reading=DATES | reading), "new")


@pytest.mark.parametrize(
    ("right", "spellings"),
    [
        (
            "2023-01-13 08:00:00+01:00",
            "2023-01-13 08:00:00+01|2023-01-13T08:00+0100|13/01/2023 8:00 AM +01:00|13.1.2023 08:00 CET"
            "|2023-01-13 08:00:00.000 GMT+1|2023-01-13 08:00 Europe/Oslo|2023-01-13 08:00:00 +0100 CET"
            "|2023-01-13T08:00:00+01:00[Europe/Paris]|13JAN2023:08:00:00+01:00",
        ),
        ("2023-07-13 08:00:00+02:00", "2023-07-13 08:00 Europe/Oslo|20230713080000+0200"),
        (
            "2023-01-21 07:00:00",
            "21-JAN-23 07.00.00.000000 AM|Jan 21 2023 07:00:00:000AM|202301210700"
            "|2023-01-21-07.00.00.000000|20230121T070000|2023-01-21T07:-|2023-01-21 07:00 CST",
        ),
        ("2023-01-22", "2023-01-22T-:30|2023-01-22TUN:UN"),
        ("2023-01-22 00:00:00", "2023-01-21 24:00"),
        ("2023-01-13 00:00:00+00:00", "2023-01-13 00:00:00 UTC|2023-01-13T00:00:00.000Z"),
        ("2023-01-13 20:00:00", "2023-01-13T20|13/1/2023 8:00 pm|2023-01-13 20:00:00,000"),
        ("2023-01-13", "2023-01-13 00:00:00|20230113|44939"),
        (
            "2019-03",
            "2019-03|2019/3|03/2019|03.2019|Mar 2019|MAR2019|UN-MAR-2019|UNMAR2019|2019-03-00|2019-03-UN"
            "|00/03/2019|--/03/2019|03/99/2019|201903|20190399|2019m3|2019-03-01/2019-03-31",
        ),
        ("2020-01-01/2020-12-31", "2020|2020-UN-UN|UNK-UNK-2020|2020---15|00.00.2020|20200000"),
        ("2019-04-01/2019-06-30", "2019Q2|Q2 2019"),
    ],
)
def test_spellings(right, spellings):
    for text in spellings.split("|"):
        assert str((parse_date(text) or from_number(text)).day_first) == right, text


@pytest.mark.parametrize(
    "text", ["2023-01-13 08:00 or so", "2023-13", "3.2019", "2019-02-30", "1950"]
)
def test_what_is_no_certain_date_is_not_read_as_one(text):
    assert parse_date(text) is None


@pytest.mark.parametrize(
    ("a", "b", "days"),
    [
        ("2023-01-13 08:00+11:00", "2023-01-13 21:00 UTC", 1),
        ("2023-03-25 12:00+01", "2023-03-26 13:00+02", 1),
        ("2023-01-13 14:00", "2023-01-13", 0),
        ("2023-01-13 14:00", "2023-01-13 00:00:00", 0),
        ("2023-01-13 23:00-05:00", "2023-01-13", 0),
        ("2023-01-13 18:00", "2023-01-14", 0.25),
        ("2023-01-13 18:00", "2023-01-12", -1.75),
        ("2023-01-13 18:00", "2023-01-13 12:00", -0.25),
        ("2023-01-01", "2023-03", 74),
        ("2023-03-25", "2023-03", 3),
        ("2023-01-13", "9999-12-31", None),
        ("1900-01-01", "2023-01-13", None),
        ("0000-00-00", "2023-01-13", None),
        ("2150-01-13", "2150-01-15", 2),
    ],
)
def test_days_between(a, b, days):
    assert worked_out("days(a, b)", a, b) == [days]


def test_times_with_no_zone_take_the_one_that_is_given():
    pair = "2023-07-01 10:00", "2023-07-01 12:00Z"
    with pytest.raises(InputError, match="“b” have a time zone, but some in “a” have none"):
        worked_out("days(a, b)", *pair)
    for zone, hours in (("Australia/Sydney", 12), ("-05:00", -3), ("UTC", 2), ("same", 2)):
        assert worked_out("24 * days(a, b)", *pair, time_zone=zone) == [hours]
    night = "2023-03-25 12:00", "2023-03-26 12:00"
    assert worked_out("24 * days(a, b)", *night, time_zone="europe/london") == [23]
    assert worked_out("days(a, b)", "2023-03-25", "2023-03-27", time_zone="Europe/London") == [2]
    with pytest.raises(InputError, match="as in Australia/Sydney"):
        ReadOptions(time_zone="Sydney")


def test_an_age_is_reached_on_the_birthday():
    random = np.random.default_rng(0)
    born = [date(1890, 2, 1) + timedelta(int(n)) for n in random.integers(40_000, size=600)]
    born += [date(1956, 2, 29)] * 60
    near = zip(born, random.integers(1, 100, 660), random.integers(-1, 2, 660), strict=True)
    on = [date(b.year + n, b.month, 1) + timedelta(b.day - 1 + int(off)) for b, n, off in near]
    pairs = list(zip(born, on, strict=True))
    right = [o.year - b.year - ((o.month, o.day) < (b.month, b.day)) for b, o in pairs]
    for clock in ("", " 23:30"):
        ages = worked_out("years(a, b)", [f"{b}{clock}" for b in born], list(map(str, on)))
        assert np.floor(ages).tolist() == right
    assert worked_out("years(a, b)", "1950-03-01", "2020-09-01") == [25_752 / 365.25]


@pytest.mark.parametrize(
    ("formula", "a", "b", "right"),
    [
        ("years(a, b) >= 65", "1950", "2020-06-01", 1),
        ("years(a, b) >= 65", "1955", "2020-06-01", None),
        ("years(a, b) >= 65", "1955-05", "2020-06-01", 1),
        ("years(a, b) >= 65", "1955-06", "2020-06-30", 1),
        ("years(a, b) >= 65", "1955-06", "2020-06-29", None),
        ("a < b", "2019", "2020-01-01 08:00", 1),
        ("a < b", "2020", "2020-06-01", None),
        ("a <= '2020-06-30'", "2020-06", "2020-06-01", 1),
        ("a >= b", "2020-06-01", "2020-06-01 14:00", 1),
        ("a < b", "2020-06-01 12:00+11", "2020-06-01 02:00Z", 1),
        ("days(earliest(a, b), b)", "2020-06-01 14:00+12", "2020-06-01 08:00Z", 0.25),
        ("days(b, max(a, b))", "2020-06-01 14:00+12", "2020-06-01 08:00Z", 0),
    ],
)
def test_a_partial_date_counts_where_its_whole_span_settles_the_matter(formula, a, b, right):
    assert worked_out(formula, a, b) == [right]


def test_conditions_go_by_the_whole_span_too():
    frame = "born,seen\n1950,2020-06-01\n1955,2020-06-01\n1955-02-03,2020-06\n1960,2020\n"
    keep = [{"column": "age", "operator": ">=", "value": 65}]
    keep.append({"column": "seen", "operator": "<", "value": "2020-07-01"})
    table = prepared(
        frame, {"derive": [{"name": "age", "formula": "years(born, seen)"}], "keep": keep}
    )
    assert [rows.tolist() for rows in table.outside.values()] == [[0, 1, 0, 1], [0, 0, 0, 1]]
    assert values(table, "age")[1] == pytest.approx(64.9, abs=0.05)
    assert "either side of a cut-point" in said(table)


def test_seasons_and_years_alone_are_not_taken_for_dates():
    frame = pd.DataFrame({"season": [f"{y}-{y - 1999:02}" for y in range(2005, 2015)]})
    table = read(as_csv(frame.assign(year=range(2005, 2015))))
    assert [input.kind for input in table.inputs.values()] == ["category", "number"]


def counted(origin, times, reading=None, **step):
    labs = pd.DataFrame({"id": 1, "at": times, "x": 2.0 ** np.arange(len(times))})
    steps = {"records": [WINDOW | step]}
    table = prepared(f"id,a\n1,{origin}\n", steps, reading=DATES | (reading or {}), labs=labs)
    total = round(table.frame["x_mean"][0] * table.frame["x_count"][0])
    return [time for at, time in enumerate(times) if total >> at & 1], table


def test_a_window_takes_the_records_that_are_certainly_inside_it():
    before = ["2015", "2020-05", "2020-06-15", "2020-06-16 09:00"]
    others = ["2020", "2020-06", "2020-06-16", "2020-07", "1900-01-01", "1970-01-01"]
    found, table = counted("2020-06-15 10:00", before + others)
    assert found == before
    assert "3 records whose date may or may not be inside" in said(table)
    assert counted("2020-06", ["2020-05-30", "2020-06-20"], until=0)[0] == ["2020-05-30"]


def questions(main, steps, question=None, answers=(), **tables):
    def look(settings):
        table = settings.table(as_bytes(main), files_of(tables))
        return (review if question else review_reading)(table, settings)

    settings = settings_of(steps, question)
    asked = [each.name for each in look(settings).questions]
    settings = answered(settings, answers, look)[0]
    return asked, settings, look(settings)


@pytest.mark.parametrize(
    ("origin", "time", "asks"),
    [
        ("2020-06-15 10:00", "2020-06-15 12:00Z", True),
        ("2020-06-15 10:00+10", "2020-06-15 12:00", True),
        ("2020-06-15 10:00Z", "2020-06-15", True),
        ("2020-06-15 10:00+10", "2020-06-15", False),
        ("2020-06-15 10:00+10", "2020-06-15 12:00Z", False),
    ],
)
def test_a_window_asks_where_zoned_and_unzoned_times_meet(origin, time, asks):
    main, labs = f"id,a\n1,{origin}\n", f"id,at,x\n1,{time},1\n"
    asked, _, after = questions(main, {"records": [WINDOW]}, None, ["mixed-zones=utc"], labs=labs)
    assert asked == ["mixed-zones"] * asks
    assert not after.questions


def test_no_later_record_counts_by_a_midnight_or_a_repeated_hour():
    days = [f"2020-06-{day} 00:00:00 UTC" for day in range(11, 18)]
    assert counted("2020-06-15 08:00Z", days, {"time_zone": "UTC"})[0] == days[:5]
    times = ["2023-10-30 00:15Z", "2023-10-30 01:15Z"]
    assert counted("2023-10-29 01:30", times, {"time_zone": "Europe/London"})[0] == times[:1]


def test_dates_that_were_exported_as_midnight_in_utc_stay_on_their_day():
    days = [f"2020-06-{day}" for day in range(11, 18)]
    pairs = [f"{day} 14:00" for day in days], [f"{day}T00:00:00Z" for day in days]
    assert worked_out("days(a, b)", *pairs, time_zone="America/New_York") == [0] * 7


def followed(patients=300):
    random = np.random.default_rng(0)
    start = pd.Timestamp("2018-01-13") + pd.to_timedelta(random.integers(700, size=patients), "D")
    death, stop = np.ceil(random.exponential(600, patients)), random.integers(20, 900, patients)
    last = (start + pd.to_timedelta(np.minimum(death, stop), "D")).strftime("%Y-%m-%d")
    frame = pd.DataFrame({"x": random.normal(size=patients).round(2), "seen": last})
    return frame.assign(entered=start.strftime("%Y-%m-%d"), died_on=last.where(death <= stop))


@pytest.mark.parametrize(
    "none",
    [
        "9999-12-31",
        "31/12/9999 23:59",
        "1900-01-01",
        "1899-12-30",
        "0001-01-01",
        "0000-00-00",
        "2099-12-31",
    ],
)
def test_a_placeholder_is_no_death(none):
    frame = followed()
    asked, _, found = questions(frame.fillna(none), FOLLOWED, DEATH)
    assert not asked
    assert found.cohort().outcome.event.tolist() == frame.died_on.notna().tolist()


@pytest.mark.parametrize(
    ("far", "rows"), [("2022-12-31", 500), ("1970-01-01", 500), ("2091-03-04", 1)]
)
def test_any_other_date_that_stands_apart_is_asked_about(far, rows):
    frame = followed()
    answer = ["far-dates:died_on=all-missing"]
    asked, settings, found = questions(frame.fillna(far, limit=rows), FOLLOWED, DEATH, answer)
    assert settings.without_cells().reading.column("died_on").missing == (far,) * (rows > 1)
    assert "far-dates:died_on" in asked
    assert found.cohort().outcome.event.tolist() == frame.died_on.notna().tolist()


def test_an_unknown_date_of_death_is_not_taken_for_survival():
    frame = followed()
    frame.loc[:9, "died_on"] = "Unknown"
    assert "does not say whether the event happened" in str(
        questions(frame, FOLLOWED, DEATH)[2].problem
    )
    assert values(prepared(frame, FOLLOWED), "Had the event")[:10] == [None] * 10
    frame.loc[:9, "died_on"] = "Not applicable"
    assert not questions(frame, FOLLOWED, DEATH)[2].cohort().outcome.event[:10].any()


def test_a_pile_of_births_on_the_day_that_a_program_counts_from_is_asked_about():
    frame = followed().assign(born=pd.date_range("1930-03-01", periods=300, freq="71D"))
    age = {"derive": [{"name": "age", "formula": "years(born, entered)"}]}
    assert not questions(frame, age)[0]
    frame.loc[:11, "born"] = pd.Timestamp("1970-01-01")
    assert questions(frame, age)[0] == ["far-dates:born"]


def test_records_from_long_before_the_others_are_asked_about():
    main = followed().assign(id=range(300)).rename(columns={"entered": "a"})
    labs = pd.DataFrame({"id": range(300), "at": main["a"], "x": 1})
    labs.loc[300] = [0, "1918-04-05", 9]
    answer = ["records-far-dates:labs=start-later"]
    main = main.drop(columns="x")
    asked, settings, _ = questions(main, {"records": [WINDOW]}, None, answer, labs=labs)
    assert asked == ["records-far-dates:labs"]
    assert settings.table(as_csv(main), files_of({"labs": labs})).frame["x_max"].max() == 1


def test_a_death_with_only_a_month_is_a_death_and_is_asked_about_at_the_horizon():
    frame = followed()
    frame["died_on"] = frame["died_on"].str[:7]
    answer = ["partial-ends:Follow-up (days)=as-it-is"]
    asked, _, found = questions(frame, FOLLOWED, DEATH, answer)
    assert asked == ["partial-ends:Follow-up (days)"]
    days = (pd.to_datetime(frame.seen) - pd.to_datetime(frame.entered)).dt.days
    outcome = found.cohort().outcome
    assert outcome.event.tolist() == frame.died_on.notna().tolist()
    assert (outcome.time >= 0).all()
    assert np.abs(outcome.time - days).max() <= 15


def test_a_negative_follow_up_within_a_day_is_not_to_be_left_out():
    frame = followed().assign(days=np.r_[-0.4, np.arange(299.0) * 3], died=np.arange(300) % 2)
    question = DEATH | {"outcome": "died", "events": ["0"], "time": "days"}
    assert "max(days, 0)" in str(questions(frame, {}, question)[2].problem)


@pytest.mark.parametrize("typed", [False, True])
def test_a_prepared_table_keeps_zones_and_precision(typed):
    cells = ["2020-06-01 14:00:00+10:00", "2020-06", "2020-01-01/2020-12-31", "2020-06-02"]
    frame, _ = prepared_frame(read("a\n" + "\n".join(cells)), typed)
    assert frame["a"].tolist() == [*cells[:3], pd.Timestamp(cells[3]) if typed else cells[3]]
