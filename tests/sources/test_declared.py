"""What SPSS, Stata, SAS, Parquet and data frames declare about their values."""

import io
from datetime import timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import parquet

from riskcore import InputError
from riskcore.inputs.guessing import guess_table
from riskcore.sources.files import cells_of
from riskcore.sources.options import ColumnOptions, ReadOptions
from tests.simulate import read

NAN = np.nan
DAY = 21_989  # 2020-03-15, from 1960
SECOND = DAY * 86_400 + 45_000
SPSS_DAY = (DAY + 137_775) * 86_400
WRITERS = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}


@pytest.fixture
def saved(tmp_path):
    def save(suffix, values, **declared):
        frame = pd.DataFrame({"id": np.arange(len(values)) + 0.0, "x": values})
        WRITERS[suffix](frame, path := tmp_path / "t", **{k: {"x": v} for k, v in declared.items()})
        return path.read_bytes()

    return save


def cases(suffix, formats, *rest):
    return [(suffix, each, *rest) for each in formats.split()]


@pytest.mark.parametrize(
    ("suffix", "shown", "stored", "moment"),
    [
        *cases("dta", "%td %-td %d %dD_m_Y %tdDD/NN/CCYY %-tdMon_dd,_CCYY", DAY, "2020-03-15"),
        *cases("dta", "%tc %-tc %tcDDmonCCYY_HH:MM %tcHH:MM", SECOND * 1000, "2020-03-15 12:30"),
        *cases("dta", "%tC %tCCCYY-NN-DD", (SECOND + 27) * 1000, "2020-03-15 12:30"),
        ("dta", "%tw", 60 * 52 + 2, "2020-01-15"),
        ("dta", "%tmCCYY-NN", 60 * 12 + 2, "2020-03-01"),
        ("dta", "%tq", -1, "1959-10-01"),
        ("dta", "%th", 121, "2020-07-01"),
        ("dta", "%ty", 2020, "2020-01-01"),
        *cases(
            "xpt",
            "DATE9. DATE11. DDMMYYS10. MMDDYY8. YYMMDDN8. E8601DA10. WORDDATE18. MONYY7. YYQ6. NLDATE20.",
            DAY,
            "2020-03-15",
        ),
        *cases("xpt", "DATETIME22.3 E8601DT19. E8601DZ25. DTDATE9.", SECOND, "2020-03-15 12:30"),
        *cases("sav", "DATE11 ADATE8 EDATE10 SDATE10 MOYR8 QYR8 WKYR10", SPSS_DAY, "2020-03-15"),
        *cases("sav", "DATETIME23.2 YMDHMS19", SPSS_DAY + 45_000, "2020-03-15 12:30"),
    ],
)
def test_a_date_is_a_date_in_any_display_format(saved, suffix, shown, stored, moment):
    table = read(saved(suffix, [float(stored), NAN], variable_format=shown))
    assert table.frame["x"].tolist() == [pd.Timestamp(moment), pd.NaT]


@pytest.mark.parametrize(
    ("suffix", "shown"), [*cases("dta", "%9.0g %tg"), *cases("xpt", "BEST12. DOLLAR8.2 DAYGRP.")]
)
def test_other_formats_hold_numbers(saved, suffix, shown):
    assert read(saved(suffix, [21.0, 22], variable_format=shown)).frame["x"].tolist() == [21, 22]


@pytest.mark.parametrize(
    ("suffix", "shown"),
    [*cases("sav", "TIME8 TIME11.2 DTIME11 MTIME8"), *cases("xpt", "TIME8. HHMM5. MMSS. HOUR4.1")],
)
def test_a_declared_duration_is_hours(saved, suffix, shown):
    table = read(saved(suffix, [1800.0, 131_400], variable_format=shown))
    assert (table.frame["x"].tolist(), table.inputs["x"].unit) == ([0.5, 36.5], "hours")


def as_parquet(array):
    parquet.write_table(pa.table({"x": array}), file := io.BytesIO())
    return file.getvalue()


def of_frame(values):
    return guess_table(cells_of(pd.DataFrame({"x": values})), ReadOptions())


def test_durations_of_parquet_and_frames_are_hours():
    spans = [timedelta(minutes=30), timedelta(hours=36.5), None]
    files = [as_parquet(pa.array(spans, pa.duration(unit))) for unit in ("s", "ms", "us", "ns")]
    for table in (*map(read, files), of_frame(spans), of_frame(pd.Series(spans, dtype=object))):
        assert table.frame["x"].tolist() == pytest.approx([0.5, 36.5, NAN], nan_ok=True)
        assert table.sources["x"].unit == table.inputs["x"].unit == "hours"


def test_a_duration_is_converted_to_the_unit_that_the_user_gives():
    data = as_parquet([timedelta(hours=36), timedelta(hours=6)])
    assert read(data, columns={"x": ColumnOptions(unit="days")}).frame["x"].tolist() == [1.5, 0.25]


def test_long_whole_numbers_keep_every_digit(saved):
    long = [9_007_199_254_740_993, 9_007_199_254_740_995, None]
    decimals = [each and Decimal(each) for each in long]
    tables = [
        *(read(as_parquet(pa.array(long, kind))) for kind in (pa.int64(), pa.uint64())),
        *(read(as_parquet(pa.array(decimals, pa.decimal128(30, scale)))) for scale in (0, 2)),
        *(of_frame(pd.Series(long, dtype=kind)) for kind in ("Int64", "UInt64", object)),
        of_frame(pd.Series(long, dtype="Int64").astype("category")),
        of_frame(decimals),
    ]
    for table in tables:
        assert table.frame["x"].dropna().tolist() == list(map(str, long[:2]))
    doubles = [2**63, 2**63 + 2048, -(2**60)]
    assert read(saved("dta", list(map(float, doubles)))).frame["x"].tolist() == list(
        map(str, doubles)
    )


def declared_missing(table):
    return [(each.column, each.count) for each in table.notices if each.code == "declared_missing"]


@pytest.mark.parametrize(
    ("suffix", "values", "declared"),
    [
        ("sav", [1.5, -9, 998, NAN], {"missing_ranges": [-9, {"lo": 990, "hi": 999}]}),
        ("sav", ["a", "X", "X", ""], {"missing_ranges": ["X"]}),
        ("dta", [1.5, "a", "z", NAN], {"missing_user_values": ["a", "z"]}),
    ],
)
def test_declared_missing_values_are_counted(saved, suffix, values, declared):
    table = read(saved(suffix, values, **declared))
    assert table.frame["x"].dropna().tolist() == values[:1]
    assert declared_missing(table) == [("x", 2)]


def test_special_missing_values_of_sas_are_counted(saved):
    data = saved("xpt", [1.5, NAN, NAN, 2.5]).replace(b"." + bytes(7), b"R" + bytes(7), 1)
    table = read(data)
    assert (table.frame["x"].dropna().tolist(), declared_missing(table)) == ([1.5, 2.5], [("x", 1)])


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_codes_that_are_labelled_as_no_answer_are_missing(saved, suffix):
    labels = {0: "No pain", 6: "Refused", 7: "Don’t know/Not sure", 8: "8 = Not applicable"}
    labels |= {9: "No answer", 4: "Pain of unknown cause"}
    table = read(saved(suffix, np.arange(10.0), variable_value_labels=labels))
    assert table.frame["x"].dropna().tolist() == [0, 1, 2, 3, 5]
    assert (table.inputs["x"].missing, table.inputs["x"].presumed) == (("6", "7", "8", "9"), ("4",))
    assert [(each.code, each.count) for each in table.notices] == [
        ("no_answer", 4),
        ("labelled_code", 1),
    ]


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("encoding", ["mac-roman", "macintosh", "latin-1", "L1", "iso8859_15"])
def test_an_encoding_may_have_any_of_its_names(saved, suffix, encoding):
    data = saved(suffix, ["Zzrich", "Bern"], column_labels="Stzdte")
    data = data.replace(b"Zzrich", "Zürich".encode(encoding))
    table = read(data.replace(b"Stzdte", "Städte".encode(encoding)), encoding=encoding)
    assert (table.frame["x"].tolist(), table.inputs["x"].label) == (["Zürich", "Bern"], "Städte")
    with pytest.raises(InputError, match="text is not utf_8"):
        read(data, encoding="utf_8")
