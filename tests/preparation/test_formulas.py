import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from riskcore.editing import forms
from riskcore.errors import InputError
from riskcore.preparation.formula import as_name, names_in, with_names
from tests.preparation.extracts import prepared, said, settings_of, values
from tests.simulate import as_csv, logistic_cohort

TABLE = """weight,height cm,sex,smokes,born,seen,bp,x.y
81,180,F,Yes,1950-03-01,2020-03-01 18:00,120/80,0
50,,m,No,1960-01-01,2019-12-31,135 / 85 mmHg,-4
,160,,,,2021-06-01,unable,100
"""


def column(formula, table=TABLE):
    return values(prepared(table, {"derive": [{"name": "new", "formula": formula}]}), "new")


@pytest.mark.parametrize(
    ("formula", "right"),
    [
        ("weight / ([height cm] / 100) ^ 2", [25, None, None]),
        ("WEIGHT / ([Height CM] / 100) ^ 2 >= 25", [1, None, None]),
        ("-2 ^ 2 + 2 ^ 3 ^ 2 - 10 - 2 * 3 + 8 / 4 / 2 + 2 ^ -1", [493.5] * 3),
        ("x.y ^ 0 + weight ^ 0", [2, 2, None]),
        ("ln(x.y)", [None, None, math.log(100)]),
        ("log10(x.y) + sqrt(x.y) + abs(-1) + exp(0)", [None, None, 14]),
        ("round(2.5) + round(-0.5) + round(1.005, 2) + round(1234, -2)", [1203.01] * 3),
        ("min(weight, 60) + max(x.y, 0, 1)", [61, 51, None]),
        ("earliest(weight, [height cm])", [81, 50, 160]),
        ("sex = 'f'", [1, 0, None]),
        ("sex != 'M' and weight > 60", [1, 0, None]),
        ("missing(weight) or weight > 60", [1, 0, 1]),
        ("x.y < 0 and weight > 60", [0, 0, 0]),
        ("not weight = 81 or not smokes", [0, 1, None]),
        ("smokes + (x.y <= 0)", [2, 1, None]),
        ("if(weight > 60, 'it''s heavy', sex)", ["it's heavy", "m", None]),
        ("if(x.y > 0, ln(x.y), x.y = 0, 7)", [7, None, math.log(100)]),
        ("days(born, seen)", [25568.75, 21914, None]),
        ("years('2020-06-01', seen) > 0", [0, 0, 1]),
        ("seen <= '2020-03-01'", [1, 1, 0]),
        ("part(bp, '/', 1) - part(bp, '/', 2)", [40, 50, None]),
        ("1 / x.y + exp(1000 * x.y)", [None, -0.25, None]),
    ],
)
def test_values(formula, right):
    assert column(formula) == [pytest.approx(x) if isinstance(x, float) else x for x in right]


def test_what_has_no_value_is_counted_but_not_in_a_branch_that_is_not_taken():
    def told(formula):
        return said(prepared(TABLE, {"derive": [{"name": "new", "formula": formula}]}))

    assert "so it is missing (2 cells)" in told("ln(x.y)")
    assert "no value" not in told("if(x.y > 0, ln(x.y), 0)") + told("ln(weight)")
    assert "no row of “sex” holds “female”" in told("sex = 'female'")
    assert "second date comes before the first (2 cells)" in told("days(seen, born)")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("1 + log(weight)", "ln for the natural one, or log10.*character 5 .*1 \\+ ▶log"),
        ("weight / hieght", "no column “hieght”.*height cm.*character 10"),
        ("weight / height cm", r"\[brackets\].*character 17"),
        ("(weight + 1", "ends too early.*character 12"),
        ("weight * 0,45", "decimals with a point"),
        ("min(weight, 1,5)", "decimals with a point"),
        ("if(weight > 1, 0,5, 1)", "decimals with a point"),
        ("sex = 'F", "never closed"),
        ("1 < weight < 5", "two things at a time"),
        ("sex + 1", "“sex” is text"),
        ("seen - born", r"Use days\(from, to\)"),
        ("days(weight, seen)", "“weight” is not a date"),
        ("seen > '01/02/2020'", "not a date"),
        ("sqrt(1, 2)", "wrong number"),
        ("__import__('os')", "no function"),
        ("weight.__class__", "no column"),
        ("new + 1", "from itself"),
        ("(" * 500 + "1" + ")" * 500, "nested deeper"),
        ("-" * 3000 + "1", "nested deeper"),
        ("1+" * 5000 + "1", "longer than the limit"),
        ("", "empty"),
    ],
)
def test_errors_name_the_cause_and_the_place(formula, message):
    with pytest.raises(InputError, match=message):
        column(formula)


def test_a_long_sum_is_not_deep():
    assert column("+".join(["x.y"] * 900)) == [0, -3600, 90_000]


WORDS = "weight sex born bp 1 0 1e999 'a' '' '2020-01-01' ( ) , + - * / ^ = < and not [ ] "
WORDS += "if( min( ln( days( round( part( missing("


def test_any_text_gives_a_column_or_a_message():
    accepted = set()

    @settings(max_examples=300, deadline=None, derandomize=True)
    @given(st.lists(st.sampled_from(WORDS.split()), max_size=8).map(" ".join))
    @example("ln( weight ) + 1")
    def check(formula):
        try:
            assert len(column(formula)) == 3
            accepted.add(formula)
        except InputError as error:
            assert len(str(error).split()) > 3

    check()
    assert "ln( weight ) + 1" in accepted


# Formulas with their values for the first patient. Python does the same sum beside each.
ARITHMETIC = st.recursive(
    st.sampled_from([("weight", 81.0), ("[height cm]", 180.0), ("x.y", 0.0), ("2.5", 2.5)]),
    lambda parts: st.one_of(
        st.builds(lambda a, b: (f"{a[0]} + {b[0]}", a[1] + b[1]), parts, parts),
        st.builds(lambda a, b: (f"{a[0]} - ({b[0]})", a[1] - b[1]), parts, parts),
        st.builds(lambda a, b: (f"({a[0]}) * ({b[0]})", a[1] * b[1]), parts, parts),
        st.builds(lambda a: (f"abs({a[0]})", abs(a[1])), parts),
    ),
    max_leaves=6,
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(ARITHMETIC)
def test_any_sound_formula_gives_its_value(case):
    formula, value = case
    assert column(f"weight + {formula}")[0] == pytest.approx(81 + value)


@given(st.text(min_size=1, max_size=12).map(str.strip).filter(bool))
@settings(derandomize=True, deadline=None)
def test_any_name_can_be_written_and_renamed(name):
    assert names_in(with_names("ln(a) + 'a'", lambda _: name)) == (name,) == names_in(as_name(name))


def test_formulas_may_come_in_any_order_and_never_replace_a_column():
    steps = [{"name": "b", "formula": "a * 2"}, {"name": "a", "formula": "weight + 1"}]
    assert values(prepared(TABLE, {"derive": steps}), "b") == [164, 102, None]
    with pytest.raises(InputError, match="already has a column “Sex”"):
        prepared(TABLE, {"derive": [{"name": "Sex", "formula": "1"}]})


def test_a_birth_in_45_is_in_1945():
    ages = column("years(born, seen)", "born,seen\n25/03/45,2020-03-25\n25/03/65,2020-03-25\n")
    assert np.round(ages, 2).tolist() == [75, 55]


def test_ready_forms():
    assert column(forms.groups("new", "weight", [81, 60]).formula) == [
        "≥81",
        "<60",
        None,
    ]
    assert column(forms.recoded("new", "sex", {"F": "it's", "m": ""}, "", False).formula) == [
        "it's",
        "m",
        None,
    ]
    assert column(
        forms.recoded("new", "x.y", {"0": "a", "-4": "a", "100": ""}, "", True).formula
    ) == ["a", "a", "100"]
    assert column(forms.split(["a", "b"], "bp", "/")[1].formula) == [80, 85, None]
    assert column(forms.age("new", "born", "seen").formula)[1] == pytest.approx(21914 / 365.25)


def test_groups_are_listed_from_low_to_high():
    step = vars(forms.groups("new", "x.y", [-1, 5, 50]))
    table = prepared("x.y,b\n100,1\n0,1\n7,1\n-4,1\n", {"derive": [step]})
    assert table.inputs["new"].levels == ("<-1", "-1 to <5", "5 to <50", "≥50")


def test_a_composite_outcome_is_the_first_event():
    table = (
        "start,stroke,mi,mi_date,last\n"
        "2020-01-01,2020-01-31,Yes,2020-01-11,2020-06-01\n"
        "2020-01-01,2020-01-21,No,2020-01-05,2020-06-01\n"
        "2020-01-01,,No,,2020-03-01\n"
        "2020-01-01,,,,2020-03-01\n"
    )
    events = [forms.Event("stroke"), forms.Event("mi", "Yes", "mi_date")]
    steps = [vars(step) for step in forms.composite("any", events, "last", "start")]
    read = prepared(table, {"derive": steps})
    assert (values(read, "any"), values(read, "Days to any")) == (
        [1, 1, 0, None],
        [10, 20, 60, None],
    )


def test_nothing_from_the_outcome_or_the_follow_up_is_a_predictor():
    frame, y = logistic_cohort(200, 4)
    days = np.datetime64("2020-01-01") + np.arange(200)
    frame = frame.assign(
        status=y + 1, born=days - 20_000, start=days, end=days + np.arange(200) * 3 + 1
    )
    formulas = {
        "died": "status = 2",
        "fu": "days(start, end)",
        "age": "years(born, start)",
        "twice": "fu * 2",
        "again": "twice + x0",
        "age_at_end": "years(born, end)",
    }
    preparation = {"derive": [{"name": k, "formula": v} for k, v in formulas.items()]}
    asked = {"outcome": "died", "events": ["1"], "time": "fu", "horizons": [300]}
    chosen = settings_of(preparation, asked)
    table = chosen.table(as_csv(frame))
    assert chosen.cohort(table).predictors == ("x0", "x1", "x2", "x3", "age")
    with pytest.raises(InputError, match="“again” is worked out from the outcome"):
        settings_of(preparation, asked | {"include": ["again"]}).cohort(table)


@pytest.mark.parametrize(
    ("operator", "kept"),
    [("<=", [1, 1, 0]), ("<", [0, 1, 0]), (">", [0, 0, 1]), ("==", [1, 0, 0]), (">=", [1, 0, 1])],
)
def test_rows_are_kept_by_whole_days(operator, kept):
    keep = [{"column": "seen", "operator": operator, "value": "2020-03-01"}]
    (outside,) = prepared(TABLE, {"keep": keep}).outside.values()
    assert (~outside).tolist() == kept


@pytest.mark.parametrize(
    ("name", "value"), [("weight", "2020-03-01"), ("seen", "1/3/2020"), ("seen", 5)]
)
def test_dates_are_compared_only_with_dates(name, value):
    with pytest.raises(InputError, match="date"):
        prepared(TABLE, {"keep": [{"column": name, "operator": ">", "value": value}]})
