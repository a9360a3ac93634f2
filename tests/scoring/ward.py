"""A cohort with a column of each awkward kind, and ways to save patients."""

import numpy as np
import pandas as pd
import pyreadstat
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.exports.result_tables import results_frame
from riskcore.inputs.conditions import Condition
from riskcore.inputs.schema import NO_MAPPING
from riskcore.inputs.table import expected_columns
from riskcore.models.modular.kind import ModularOptions
from riskcore.models.modular.modules import Module
from riskcore.sources.files import read_cells
from riskcore.sources.options import ColumnOptions, ReadOptions
from riskcore.study.settings import Settings

CODES = ("12345678901234", "12345678901235", "98765432109876")
TYPICAL = {
    "id": "1",
    "smoke": "N",
    "creat": "1,0",
    "wbc": "8000",
    "weight": "70 kg",
    "box": "Unchecked",
    "code": CODES[0],
    "grade": "2",
    "flag": "0",
    "unit": "A",
}


def ward(patients=1500, seed=0):
    """As a German spreadsheet would save it. Every column matters, and `unit` has rare levels."""
    random = np.random.default_rng(seed)
    smoke = random.choice(["N", "F", "Y"], patients)
    creat = np.exp(random.normal(0.2, 0.5, patients)).round(1)
    wbc = random.normal(9000, 2500, patients).clip(2000).round()
    weight = random.normal(78, 14, patients).round(1)
    box, flag = random.random((2, patients)) < 0.3
    code, grade = random.integers(3, size=(2, patients))
    unit = np.where(
        random.random(patients) < 0.02,
        random.integers(999, size=patients).astype(str),
        random.choice(["A", "B"], patients),
    )
    score = 1.5 * (smoke == "F") + 2 * (creat >= 1.3) + (wbc - 9000) / 3000 + (weight - 78) / 20
    score += 1.5 * box + flag + 0.6 * code + 0.5 * grade + 0.5 * (unit == "B") - 5
    return pd.DataFrame(
        {
            "id": [f"P{number}" for number in range(patients)],
            "smoke": smoke,
            "creat": creat,
            "wbc": wbc.astype(int),
            "weight": [f"{value} kg".replace(".", ",") for value in weight],
            "box": np.where(box, "Checked", "Unchecked"),
            "code": np.array(CODES)[code],
            "grade": grade + 1,
            "flag": flag * 1,
            "unit": [name if name in "AB" else f"U{name}" for name in unit],
            "died": (random.random(patients) < expit(score)) * 1,
        }
    )


SETTINGS = Settings(
    ReadOptions(columns={"code": ColumnOptions("category")}),
    question=Question("died", ("1",), patient="id"),
    options={
        "modular": ModularOptions(
            modules=(Module("Kidney", (Condition("creat", ">=", 1.3),)),), discover=False
        )
    },
    folds=2,
    repeats=1,
    chosen="regression",
)


def patients(*changes):
    return pd.DataFrame([TYPICAL | each for each in changes])


def saved(frame, suffix, folder):
    """The bytes of a file in that format."""
    path = folder / f"patients.{suffix}"
    writers = {
        "sav": pyreadstat.write_sav,
        "xlsx": pd.DataFrame.to_excel,
        "csv": pd.DataFrame.to_csv,
        "parquet": pd.DataFrame.to_parquet,
    }
    if suffix == "dta":
        frame.to_stata(path, write_index=False, version=118)
    else:
        writers[suffix](frame, path, **({} if suffix == "sav" else {"index": False}))
    return path.read_bytes()


def scored(study, data, mapping=NO_MAPPING, **options):
    cells = read_cells(data, ReadOptions(**options), expected_columns(study.schema, mapping))
    return results_frame(study.scorer, study.scorer.score(cells, mapping))
