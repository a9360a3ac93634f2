"""Example cohorts. Every patient in them is simulated."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats
from riskcore.cohort.question import Question
from riskcore.preparation.steps import Preparation
from riskcore.stats.links import expit


@dataclass(frozen=True)
class ExampleCohort:
    """A simulated file with its question, to try riskcore on."""

    title: str
    summary: str
    simulate: Callable[[], pd.DataFrame]
    question: Question
    tables: dict[str, Callable[[], pd.DataFrame]] = field(default_factory=dict)
    preparation: Preparation = field(default_factory=Preparation)


def _yes_no(flag: Bools) -> list[str]:
    return ["Yes" if value else "No" for value in flag]


def intensive_care(patients: int = 3000, seed: int = 1) -> pd.DataFrame:
    """Simulates deaths from age and three organ modules. After surgery, temperature acts in reverse."""
    random = np.random.default_rng(seed)

    def chance(share: float | Floats) -> Bools:
        return random.random(patients) < share

    age = random.normal(64, 14, patients).clip(18, 97).round()
    creatinine = np.exp(random.normal(0.15, 0.5, patients)).round(1)
    oxygen = random.normal(290, 85, patients).clip(50, 550).round()
    lactate = np.exp(random.normal(0.6, 0.55, patients)).round(1)
    temperature = random.normal(37.4, 0.9, patients).round(1)
    dialysis = chance(0.07)
    ventilated = chance(0.35)
    vasopressors = chance(0.15)
    admission = random.choice(["Medical", "Surgical", "Trauma"], patients, p=[0.5, 0.35, 0.15])
    kidney = dialysis | (creatinine >= 2)
    lung = ventilated & (oxygen < 250)
    circulation = vasopressors | (lactate >= 4)
    fever = (temperature - 37.4) * np.where(admission == "Surgical", -0.9, 0.5)
    score = -3.3 + 1.5 * kidney + 1.7 * lung + 1.6 * circulation + 0.035 * (age - 64) + fever
    died = chance(expit(score))
    albumin = random.normal(3.3, 0.6, patients).round(1)
    admitted = np.datetime64("2023-01-01") + np.sort(random.integers(0, 730, patients))
    return pd.DataFrame(
        {
            "Patient ID": [f"SIM-{number:04}" for number in range(1, patients + 1)],
            "Admitted": admitted.astype(str),
            "Hospital": random.choice(["North", "South", "East", "West"], patients),
            "Age": age.astype(int),
            "Sex": random.choice(["Female", "Male"], patients),
            "Admission": admission,
            "Creatinine": creatinine,
            "Dialysis": _yes_no(dialysis),
            "Ventilated": _yes_no(ventilated),
            "PaO2/FiO2": oxygen.astype(int),
            "Vasopressors": _yes_no(vasopressors),
            "Lactate": lactate,
            "Temperature": temperature,
            "Albumin": np.where(chance(0.12), np.nan, albumin),
            "Died in hospital": _yes_no(died),
        }
    )


def heart_failure(patients: int = 1200, seed: int = 2) -> pd.DataFrame:
    """Simulates proportional hazards, with follow-up that ends at random."""
    random = np.random.default_rng(seed)
    age = random.normal(71, 11, patients).clip(30, 96).round()
    ejection = random.normal(38, 11, patients).clip(10, 70).round()
    sodium = random.normal(138, 4, patients).round()
    peptide = np.exp(random.normal(7.3, 0.9, patients)).round()
    nyha = random.choice(4, patients, p=[0.15, 0.4, 0.35, 0.1])
    diabetes = random.random(patients) < 0.3
    score = 0.04 * (age - 71) + 0.05 * np.maximum(40 - ejection, 0)
    score += 0.12 * np.maximum(137 - sodium, 0)
    score += 0.5 * (np.log(peptide) - 7.3) + 0.35 * nyha + 0.3 * diabetes
    death = random.exponential(6000 * np.exp(-score))
    last_contact = random.uniform(120, 1500, patients)
    return pd.DataFrame(
        {
            "Patient ID": [f"SIM-{number:04}" for number in range(1, patients + 1)],
            "Age": age.astype(int),
            "Sex": random.choice(["Female", "Male"], patients),
            "NYHA class": np.array(["I", "II", "III", "IV"])[nyha],
            "Ejection fraction": ejection.astype(int),
            "Sodium": sodium.astype(int),
            "NT-proBNP": np.where(random.random(patients) < 0.08, np.nan, peptide),
            "Diabetes": _yes_no(diabetes),
            "Days followed": np.ceil(np.minimum(death, last_contact)).astype(int),
            "Status": np.where(death <= last_contact, "Died", "Alive"),
        }
    )


EXAMPLES = {
    "icu": ExampleCohort(
        "Intensive care (simulated)",
        "3,000 simulated patients with a yes/no outcome. Their risk comes from age and from three "
        "known modules (kidney, lung, circulation), and fever acts in reverse after surgery.",
        intensive_care,
        Question(
            "Died in hospital",
            ("Yes",),
            "death in hospital",
            patient="Patient ID",
            site="Hospital",
            date="Admitted",
            threshold=0.15,
        ),
    ),
    "heart_failure": ExampleCohort(
        "Heart failure (simulated)",
        "1,200 simulated patients, followed for up to four years. Some leave the study early.",
        heart_failure,
        Question(
            "Status",
            ("Died",),
            "death",
            "Days followed",
            "days",
            (365.0, 90.0, 730.0),
            patient="Patient ID",
            threshold=0.2,
        ),
    ),
}
