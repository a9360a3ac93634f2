"""Simulated patients, and the settings and definitions that between them use all of the format."""

import io
from dataclasses import dataclass, field
from typing import get_args, get_type_hints

import numpy as np
import pandas as pd
from scipy.special import expit

from riskcore.inputs.conditions import Condition
from tests import designs
from tests.preparation.extracts import VISITS_ASKED, clinic_visits
from tests.published import papers
from tests.simulate import as_csv


@dataclass(frozen=True)
class Extract:
    suffix: str
    data: bytes
    tables: dict[str, bytes] = field(default_factory=dict)


def _when(column, operator, value=None):
    return {"column": column, "operator": operator, "value": value}


def _days(start, days):
    return (start + pd.to_timedelta(days, "D")).strftime("%d.%m.%Y")


def ward_tables(patients, seed, drift=0.0):
    """Stays, and their results, diagnoses and homes. With `drift`, more die than should."""
    random = np.random.default_rng(seed)
    stays = papers.ward(patients, seed, gaps=0).drop(columns="sodium")
    lactate = random.lognormal(0.5, 0.5, patients).round(1)
    diabetes, urgent = random.random((2, patients)) < [[0.3], [0.5]]
    score = np.log(papers.ward_risk(stays) / (1 - papers.ward_risk(stays))) + diabetes
    score += np.where(urgent, 2.5, -1.5) * (np.log(lactate) - 0.5) + 1.5 * urgent - 1.8
    died = random.random(patients) < expit(1.5 * score + drift)
    admitted = pd.Timestamp("2021") + pd.to_timedelta(random.integers(700, size=patients), "D")
    stays = stays.assign(
        died=np.where(died, "yes", "no"),
        urea=stays["urea"].mask(random.random(patients) < np.where(died, 0.25, 0.03), -99),
        sex=random.choice([1, 2], patients),
        route=np.where(urgent, random.choice(["Urgent", "Notfall"], patients), "Planned"),
        oxygen=random.choice(["yes", ""], patients),
        grade=random.choice([1, 2, 3], patients),
        hospital=random.choice(["Nord", "Süd", "West"], patients),
        admitted=_days(admitted, 0),
        old_score=expit(0.5 * score + random.normal(size=patients)).round(3),
        remark="seen",
    ).rename(columns={"age": "Alter"})
    stays.loc[:1, "Alter"] = [670, 109]
    key = {"stay": stays["id"]}
    results = (
        ("Lactate", "mmol/L", lactate, 0),
        ("Lactate", "mmol/L", (lactate * random.uniform(0.5, 1, patients)).round(1), 1),
        ("Culture", "", random.choice(["positive", "negative"], patients), 1),
    )
    labs = pd.concat(
        pd.DataFrame(key | {"taken": _days(admitted, day), "test": test, "unit": unit})
        .assign(result=[str(each).replace(".", ",") for each in values])
        for test, unit, values, day in results
    )  # fmt: skip
    codes = np.where(diabetes, "E11.9", random.choice(["I10", "J44.1"], patients))
    return stays, {
        "labs": labs.to_csv(index=False, sep=";").encode(),
        "dx": as_csv(pd.DataFrame(key | {"coded": _days(admitted, -20), "icd": codes})),
        "homes": as_csv(pd.DataFrame(key | {"alone": random.choice(["yes", "no"], patients)})),
    }


def ward(patients, seed, drift=0.0):
    stays, tables = ward_tables(patients, seed, drift)
    if seed:
        return Extract(".csv", as_csv(stays), tables)
    with pd.ExcelWriter(book := io.BytesIO(), engine="xlsxwriter") as writer:
        pd.DataFrame({"About": ["Simulated"]}).to_excel(writer, sheet_name="About", index=False)
        stays.to_excel(writer, sheet_name="Stays", index=False, startrow=1)
    return Extract(".xlsx", book.getvalue(), tables)


def relapse(patients, seed):
    frame = designs.survey(2 * patients, seed).rename(columns={"x0": "Größe"})
    start = pd.Timestamp("2012") + pd.to_timedelta(np.arange(len(frame)) % 400, "D")
    end = _days(start, np.ceil(365.25 * frame.pop("years").to_numpy()) + 1)
    ended = frame["status"] != "well"
    frame = frame.assign(
        entered=_days(start, 0), ended=end.where(ended, ""), contact=end.where(~ended, "")
    )
    return Extract(".csv", frame.to_csv(index=False, sep=";", decimal=",").encode("cp1252"))


def visits(patients, seed):
    frame = clinic_visits(patients, seed).query("day < 400")
    start = pd.Timestamp("2010-01-13")
    days = frame.pop("day").to_numpy()
    return Extract(".csv", as_csv(frame.assign(entered="13.01.2010", seen=_days(start, days))))


def matched(patients, seed):
    return Extract(".csv", as_csv(designs.matched(patients // 2, seed)))


def signs(patients, seed, seen="2021-01-01", mistyped=False):
    """An effect changes sign in a subgroup. `mistyped` inputs have the wrong sign."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(patients, 5)).round(1)
    score = 3 * x[:, 1] + 2 * x[:, 2] * np.sign(x[:, 0])
    y = (random.random(patients) < expit(score)).astype(int)
    x[:, 1:3] *= -1 if mistyped else 1
    if not seed:  # the latest training patients differ, so that the gate's replay pauses
        y[-40:] = 1 - y[-40:]
        seen = _days(pd.Timestamp(seen), np.arange(patients))
    frame = pd.DataFrame(x).add_prefix("x").assign(id=[f"S{seed}-{n}" for n in range(patients)])
    main = frame.drop(columns="x4").assign(y=y, seen=seen)
    return Extract(".csv", as_csv(main), {"extra": as_csv(frame[["id", "x4"]])})


def awkward(patients, seed):
    """Two rows a patient, telling gaps, rare levels, and terms that cannot be estimated."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(patients, 3)).round(1)
    row = np.arange(patients)
    y = random.random(patients) < expit(2 * x[:, 0] - 1)
    unit = np.where(
        row % 25 == 0, [f"U{n // 50}" for n in row], random.choice(["A", "B"], patients)
    )
    columns = {
        "id": [f"A{seed}-{n // 2}" for n in row],
        "x": x[:, 0],
        "tiny": x[:, 1] / 1e6,
        "lab": np.where(random.random(patients) < np.where(y, 0.7, 0.05), np.nan, x[:, 2]),
        "unit": np.where(row % 9 == 1, "", unit),
        "spare": random.choice(["left", "right"], patients),
        "arrest": (y & (row % 8 == 0)).astype(int),
        "wellness": (50 - 5 * x[:, 0] + 5 * x[:, 2]).round(),
        "y": y.astype(int),
    }
    return Extract(".csv", as_csv(pd.DataFrame(columns)))


def papers_ward(patients, seed):
    return Extract(".csv", as_csv(papers.ward(patients, seed)))


def papers_clinic(patients, seed):
    return Extract(".csv", as_csv(papers.followed(patients, seed)))


_WINDOW = {"key": "stay", "main_key": "id", "origin": "admitted", "time_unit": "days"}
_KIDNEY = [_when("urea", ">= or missing", 9), _when("age", ">", 75)]
WARD = {
    "reading": {
        "sheet": "Stays",
        "header_row": 2,
        "missing": ["not done"],
        "rename": {"Alter": "age"},
        "columns": {
            "age": {"unit": "years", "corrections": {"670": "67"}, "confirmed": ["109"]},
            "urea": {"kind": "number", "label": "Urea", "unit": "mmol/L", "missing": ["-99"]},
            "sex": {"kind": "category", "merge": {"1": "Male", "2": "Female"}},
            "smoke": {"codes": {"1": "F", "2": "N", "3": "C"}},
            "route": {"merge": {"Notfall": "Urgent"}},
            "oxygen": {"kind": "flag", "blank_as": "no"},
            "admitted": {"kind": "date", "day_first": True},
            "remark": {"kind": "text"},
        },
    },
    "preparation": {
        "keep": [_when("age", ">=", 40), _when("smoke", "recorded")],
        "derive": [{"name": "decades", "formula": "max(age - 60, 0) / 10", "unit": "decades"}],
        "joins": [{"table": "homes", "key": "stay", "main_key": "id"}],
        "records": [
            _WINDOW
            | {"table": "labs", "time": "taken", "since": -1, "until": 2, "prefix": "early "}
            | {"name": "test", "value": "result", "unit": "unit", "summaries": ["max", "last"]}
            | {"names": ["Lactate", "Culture"], "limits": {"Lactate (mmol/L)": [0.1, 30]}}
        ],
        "codes": [
            _WINDOW
            | {"table": "dx", "time": "coded", "since": -365, "until": -1, "prefix": "had "}
            | {"code": "icd", "groups": {"Diabetes": ["E10*", "E11*"]}},
            {"table": "dx", "key": "stay", "main_key": "id", "code": "icd", "characters": 1},
        ],
        "tables": {"labs": {"decimal": ",", "missing": ["clotted"]}},
    },
    "question": {
        "outcome": "died",
        "events": ["yes"],
        "event_name": "death in hospital",
        "exclude": ["remark"],
        "include": ["grade"],
        "patient": "id",
        "site": "hospital",
        "date": "admitted",
        "score": "old_score",
        "subgroups": ["sex", "age"],
        "threshold": 0.4,
    },
    "options": {
        "tops": {"boosting": True, "max_depth": 2},
        "modular": {"modules": [{"name": "Kidney", "conditions": _KIDNEY}], "max_modules": 3},
        "specified": {
            "terms": "spline(age, 3) + ln(urea) + smoke + category(grade) "
            "+ route * [early Lactate (mmol/L)_max]",
            "references": {"smoke": "N"},
        },
        "points": {"wanted": True, "max_items": 5},
        "published": {
            "definition": {part: papers.WARD[part] for part in ("name", "kind", "equation")}
        },
    },
    "module_names": [{"name": "Frailty", "conditions": [_when("age", ">=", 80)]}],
    "edited_after_results": True,
    "missingness_confirmed": True,
    "repeats": 2,
    "chosen": "tops",
    "gate_target": 0.15,
    "seed": 7,
}
RELAPSE = {
    "reading": {"encoding": "cp1252", "separator": ";", "decimal": ","},
    "preparation": {"follow_up": {"start": "entered", "end": "ended", "last_contact": "contact"}},
    "question": {
        "outcome": "status",
        "events": ["relapse"],
        "time": "Follow-up (days)",
        "time_unit": "days",
        "horizons": [365, 180],
        "patient": "id",
        "exclude": ["Had the event"],
        "competing": ["died"],
        "competing_name": "death without relapse",
        "preventable": True,
        "weight": "w",
        "threshold": 0.3,
    },
    "options": {"specified": {"terms": "[Größe] + spline(x1, 3)"}, "points": {"wanted": True}},
    "chosen": "specified",
}
VISITS = {
    "preparation": {
        "visits": {"time": "seen", "origin": "entered", "at": 200, "outcome": "patient"},
        "derive": [{"name": "bmi", "formula": "weight / (height / 100) ^ 2"}],
    },
    "question": VISITS_ASKED,
    "options": {"specified": {"terms": "marker"}, "tops": {"method": "published", "n_trees": 3}},
    "chosen": "modular",
    "max_predictors": 2,
    "forced": ["bmi"],
    "learn_missing": False,
}
MATCHED = {
    "question": {"outcome": "group", "events": ["case"], "patient": "id"}
    | {"prevalence": 0.3, "threshold": 0.4},
    "options": {"points": {"wanted": True}},
    "chosen": "points",
}
AWKWARD = {
    "question": {"outcome": "y", "events": ["1"], "patient": "id", "score": "wellness"}
    | {"include": ["arrest", "lab"], "subgroups": ["arrest"]},
    "options": {
        "specified": {"terms": "x + (2 * x) + (0 * x) + tiny + missing(lab) + lab + unit + arrest"}
    },
    "max_predictors": 3,
    "forced": ["x", "lab", "unit"],
    "chosen": "regression",
}
SIGNS = {
    "preparation": {"joins": [{"table": "extra", "key": "id"}]},
    "question": {"outcome": "y", "events": ["1"], "patient": "id"}
    | {"date": "seen", "threshold": 0.5},
    "options": {
        "tops": {"method": "published", "loss": "auc", "n_trees": 2, "max_depth": 2},
        "modular": {
            "method": "published",
            "discover": False,
            "modules": [
                {"name": "Heart", "conditions": [_when(f"x{n}", ">", 0) for n in range(5)]},
                {"name": "Lung", "conditions": [_when("x1", "<", -1), _when("x3", ">", 1)]},
            ],
        },
    },
    "chosen": "tops",
}
# Each study's file, its number of patients, and its settings.
TRAINED = {
    "ward": (ward, 700, WARD),
    "relapse": (relapse, 500, RELAPSE),
    "visits": (visits, 400, VISITS),
    "matched": (matched, 600, MATCHED),
    "signs": (signs, 500, SIGNS),
    "awkward": (awkward, 400, AWKWARD),
}
_DESCRIBED = {
    "question": {"outcome": "died", "events": ["1"], "threshold": 0.5},
    "source": "A simulated paper",
    "inputs": {
        "age": {"label": "Age", "unit": "years", "range": [18, 110]},
        "smoke": {"levels": ["F", "N", "C"]},
    },
    "example": {"values": {"age": 70, "urea": 10, "smoke": "F"}, "risk": "74.5%"},
}
DEFINED = {
    "logistic": (papers_ward, papers.WARD | _DESCRIBED),
    "cox": (papers_clinic, papers.TIMED),
    "tally": (papers_ward, papers.TALLY),
}


def _drafted(at):
    operators = get_args(get_type_hints(Condition)["operator"])
    wide = {"table": "vitals", "key": "id", "time": "hour", "until": 24, "value": ["pulse", "bp"]}
    return {
        "preparation": {
            "keep": [
                _when("x", each, None if each in ("missing", "recorded") else 1)
                for each in operators
            ]
            + [_when("unit", "!=", "Pilot")],
            "records": [wide | {"summaries": ["first", "min", "mean", "count"]}],
            "visits": {"time": "day", "at": at, "outcome": "row"},
        },
        "question": {"patient": "id"},
    }


# Settings that were saved and never trained, with the choices that no study above could also take.
DRAFTS = {f"{at}-visit": _drafted(at) for at in ("first", "last")}
