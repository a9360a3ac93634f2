import gzip
import io

import numpy as np
import pandas as pd
import pytest

from riskcore.detection_limits import SIDES, beyond
from riskcore.errors import InputError
from riskcore.sources import files
from riskcore.sources.bundles import TableFile, bundle, unbundled
from tests.preparation.extracts import prepared, said, values
from tests.simulate import as_csv

STEP = {
    "table": "labs",
    "key": "stay",
    "time": "time",
    "name": "test",
    "value": "value",
    "until": 48,
}
RANDOM = np.random.default_rng(0)
STAYS = pd.DataFrame({"stay": np.arange(40) + 100, "age": RANDOM.integers(20, 90, 40)})
STAYS["admitted"] = pd.Timestamp("2024-01-09") + pd.to_timedelta(
    RANDOM.integers(0, 20_000, 40), "min"
)
LABS = pd.DataFrame(
    {
        "stay": RANDOM.integers(100, 138, 1500),
        "minutes": np.r_[2880, 2881, 2882 + RANDOM.permutation(1498) * 4 - 3001],
        "test": RANDOM.choice(["Na", "pH", "Urine output"], 1500),
        "value": RANDOM.normal(20, 30, 1500).round(2),
    }
).assign(time=lambda f: f.minutes / 60)
TAKEN = STAYS.set_index("stay").admitted[LABS.stay].to_numpy() + pd.to_timedelta(
    LABS.minutes, "min"
)


def summarised(labs, main=STAYS, reading=None, **step):
    return prepared(main, {"records": [STEP | step]}, reading=reading, labs=labs)


def by_hand(labs=LABS):
    inside = labs[labs.minutes <= 2880].sort_values("minutes").groupby(["stay", "test"]).value
    wide = (
        inside.agg(["first", "last", "min", "max", "mean", "count"]).unstack().reindex(STAYS.stay)
    )
    wide["count"] = wide["count"].fillna(0)
    return wide.set_axis([f"{test}_{summary}" for summary, test in wide], axis=1)


def check(table, right=None):
    right = by_hand() if right is None else right
    np.testing.assert_allclose(table.frame[list(right)], right, rtol=1e-9)


def clock(minutes):
    return f"{'-' * (minutes < 0)}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def workbook(**sheets):
    with pd.ExcelWriter(buffer := io.BytesIO()) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, index=False)
    return buffer.getvalue()


DATED = {"origin": "admitted"}
SAVED = {
    "plain": (LABS, {}),
    "elapsed": (LABS.assign(time=LABS.minutes.map(clock)), {}),
    "elapsed, in days": (
        LABS.assign(time=LABS.minutes.map(clock)),
        {"until": 2, "time_unit": "days"},
    ),
    "minutes": (LABS, {"time": "minutes", "until": 2880}),
    "dates": (LABS.assign(time=TAKEN), DATED),
    "day first": (LABS.assign(time=TAKEN.dt.strftime("%d/%m/%Y %H:%M")), DATED),
    "month first": (LABS.assign(time=TAKEN.dt.strftime("%m/%d/%Y %I:%M %p")), DATED),
    "SAS dates": (LABS.assign(time=TAKEN.dt.strftime("%d%b%Y:%H:%M:%S")), DATED),
    "German": (LABS.to_csv(index=False, sep=";", decimal=",").encode("utf-16"), {}),
    "title and capitals": (b"Results\n\n" + as_csv(LABS.rename(columns=str.upper)), {}),
    "gzip": (gzip.compress(as_csv(LABS)), {}),
    "keys as floats": (LABS.astype({"stay": float}), {}),
    "padded keys": (LABS.assign(stay=LABS.stay.map("{:06}".format)), {}),
    "Parquet": (LABS.assign(time=TAKEN, test=LABS.test.astype("category")).to_parquet(), DATED),
    "Parquet durations": (LABS.assign(time=pd.to_timedelta(LABS.minutes, "min")).to_parquet(), {}),
    "workbook": (workbook(notes=STAYS, labs=LABS.assign(time=TAKEN)), DATED),
}


@pytest.mark.parametrize("how", SAVED)
def test_summaries_are_those_of_pandas_however_the_table_was_saved(how):
    labs, step = SAVED[how]
    table = summarised(labs, **step)
    check(table)
    assert "The table “labs” has nothing for 2 rows" in said(table)


def test_parts_and_the_order_of_rows_change_nothing(monkeypatch):
    tied = LABS.assign(time=LABS.time.round())
    whole = summarised(tied).frame
    monkeypatch.setattr(files, "_PART_BYTES", 4000)
    pd.testing.assert_frame_equal(summarised(tied[::-1]).frame, whole, check_exact=True)


def test_a_workbooks_other_sheet_is_a_table_and_never_the_main_one():
    check(prepared(workbook(stays=STAYS, Labs=LABS), {"records": [STEP]}))


def test_nothing_after_the_window_reaches_a_column():
    late = LABS.minutes > 2880
    others = LABS.assign(
        value=LABS.value.astype(str).mask(
            late, RANDOM.choice(["1,234", "dead", "9e9", "0,5"], 1500)
        ),
        test=LABS.test.mask(late, RANDOM.choice(["NA ", "PH", "Autopsy"], 1500)),
    )
    for labs in (others, LABS[~late], pd.concat([LABS, LABS[late]])):
        pd.testing.assert_frame_equal(
            summarised(labs).frame, summarised(LABS).frame, check_exact=True
        )


def test_the_window_is_required_and_may_have_a_start():
    with pytest.raises(InputError, match="need a window"):
        summarised(LABS, until=None)
    check(summarised(LABS, since=24), by_hand(LABS[LABS.time >= 24]))


def test_a_day_without_a_clock_counts_only_if_all_of_it_is_in_the_window():
    labs = "stay,time,test,value\n1,2024-01-02,a,1\n1,2024-01-03,a,2\n2,2024-01-03,a,3\n"
    stays = "stay,admitted\n1,2024-01-01 10:00\n2,2024-01-01\n3,\n"
    table = summarised(labs, stays, **DATED)
    assert (values(table, "a_last"), values(table, "a_count")) == ([1, 3, None], [1, 1, None])


@pytest.mark.parametrize(
    ("labs", "step", "message"),
    [
        (LABS.assign(time=TAKEN), {}, "name the main table's date"),
        (LABS.assign(time="01/02/2024 10:00"), DATED, "day or the month could come first"),
        (LABS.assign(stay=LABS.stay + 1000), {}, "No key in the table “labs” matches"),
        (LABS.drop(columns="test"), {}, "table “labs”: There is no column “test”"),
        (LABS.assign(value="1,234"), {}, "decimal mark or a thousands"),
        (LABS, {"until": -900}, "No record"),
        (LABS, {"names": ["Potassium"]}, "no result of “Potassium”"),
        (LABS, {"key": "test"}, "cannot be matched to the main one"),
    ],
)
def test_what_cannot_be_told_is_refused(labs, step, message):
    with pytest.raises(InputError, match=message):
        summarised(labs, **step)


def test_markers_apply_to_records_and_not_to_their_summaries():
    labs = "stay,time,test,value\n1,1,be,-2\n1,2,be,0\n1,3,be,−1.0\n1,4,be,clotted\n2,1,be,<3\n9,1,be,1\n"
    table = summarised(labs, "stay,age\n1,-1\n2,5\n2,6\n", {"missing": ["-1"]})
    under = beyond(3, SIDES["<"])
    assert [values(table, f"be_{each}") for each in ("mean", "last", "count")] == [
        [-1, under, under],
        [0, under, under],
        [2, 1, 1],
    ]
    for part in (
        "1 row with a key that matches no",
        "“stay” repeats, in 2 rows",
        "1 result with text",
    ):
        assert part in said(table)


def test_words_units_limits_and_wide_tables():
    labs = "stay,time,test,value,unit\n1,1,dip,neg,\n1,2,dip,2,\n2,1,dip,pos,\n"
    labs += "1,1,cr,1,mg/dL\n2,1,cr,88,umol/L\n2,2,cr,9999,umol/L\n"
    table = summarised(labs, "stay,age\n1,1\n2,5\n", unit="unit", limits={"cr (umol/L)": [0, 2000]})
    assert (values(table, "dip_first"), values(table, "dip_last")) == (["neg", "pos"], ["2", "pos"])
    assert (values(table, "cr (mg/dL)_max"), values(table, "cr (umol/L)_max")) == (
        [1, None],
        [None, 88],
    )
    wide = LABS.pivot_table("value", ["stay", "time"], "test").reset_index()
    check(summarised(wide, name=None, value=["Na", "pH", "Urine output"]))


def test_a_unit_is_one_in_any_spelling():
    labs = "stay,time,test,value,unit\n1,1,cr,70,µmol/L\n1,2,cr,90,umol/l\n"
    table = summarised(labs, "stay,age\n1,1\n2,5\n", unit="unit", summaries=["mean"])
    assert [values(table, name) for name in table.frame.columns[2:]] == [[80, None]]


def test_a_table_that_is_there_twice_and_an_origin_with_no_clock_get_a_note():
    assert "there twice" in said(summarised(pd.concat([LABS, LABS])))
    assert "there twice" not in said(summarised(LABS))
    days = STAYS.assign(admitted=STAYS.admitted.dt.date)
    assert "from the midnight" in said(summarised(LABS.assign(time=TAKEN), days, **DATED))


def test_a_test_called_na_is_sodium():
    table = summarised("stay,time,test,value\n1,1,NA,140\n1,2,,5\n", "stay,age\n1,1\n2,5\n")
    assert values(table, "NA_max") == [140, None]
    assert "1 record with no name" in said(table)


def test_a_join_takes_one_row_each():
    more = "id,age,ward\n2,50,b\n1,99,a\n1,99,a\n7,1,c\n7,2,c\n"
    step = {
        "joins": [{"table": "more", "key": "id", "main_key": "stay"}],
        "tables": {"more": {"missing": ["99"]}},
    }
    table = prepared("stay,age\n1,99\n2,2\n3,3\n", step, more=more)
    assert [values(table, n) for n in ("age", "age (more)", "ward")] == [
        [99, 2, 3],
        [None, 50, None],
        ["a", "b", None],
    ]
    with pytest.raises(InputError, match="several different rows for 1 key, such as “7”"):
        prepared("stay,age\n7,1\n2,2\n", step, more=more)


def test_codes_by_code_or_prefix_inside_the_window():
    dx = "stay,icd,day\n1,I50.9,-3\n1,e119,0\n2,I50,0\n2,E10.1,5\n3,I509,-9\n"
    groups = {
        "Heart failure": ["I50*"],
        "Plain": ["I50"],
        "Exact": ["I50.9"],
        "Diabetes": ["E10*", "E11*"],
    }
    step = {"table": "dx", "key": "stay", "code": "icd", "groups": groups}
    table = prepared(
        "stay,age\n1,1\n2,2\n3,3\n4,4\n", {"codes": [step | {"time": "day", "until": 0}]}, dx=dx
    )
    assert [values(table, name) for name in groups] == [
        [1, 1, 1, 0],
        [0, 1, 0, 0],
        [1, 0, 1, 0],
        [1, 0, 0, 0],
    ]
    assert "longer codes start with “I50”" in said(table)
    dx = pd.DataFrame({"stay": STAYS.stay[:9], "icd": ["I50.1", "I50.9"] * 4 + ["Z99"]})
    table = prepared(STAYS, {"codes": [step | {"groups": {}, "characters": 3}]}, dx=dx)
    assert (list(table.frame)[3:], table.frame["icd I50"].sum()) == (["icd I50"], 8)
    assert "has no times" in said(table)


def test_a_bundle_gives_its_files_back():
    book = TableFile("b.xlsx", b"x\ny")
    tables = {"one": book, "two": book, "labs": TableFile("é.csv", b"")}
    assert unbundled(b"".join(bundle(b"main\n", tables))) == (b"main\n", tables)
    assert b"".join(bundle(b"main\n", {})) == b"main\n"
