"""Writes the simulated files of docs/guides/monitor-a-model.md.

python -m benchmarks.monitored_month FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from riskcore import ToPsClassifier
from riskcore.cohort.examples import intensive_care

DIED = "Died in hospital"
NO_PREDICTORS = ["Patient ID", "Admitted", "Hospital", DIED]
A_WEEK = 350  # patients
FIRST_DAY = np.datetime64("2025-03-03")
ODDS_OF_DEATH = (1, 2.5, 4, 4)  # in each week, as a multiple of those in training


def week_of_patients(week, odds, model):
    """The same kind of patients as in training, whose odds of death are `odds` times the model's."""
    patients = intensive_care(A_WEEK, seed=10 + week)
    risk = model.predict_proba(patients.drop(columns=NO_PREDICTORS))[:, 1]
    died = np.random.default_rng(week).random(A_WEEK) < odds * risk / (1 + (odds - 1) * risk)
    places = np.arange(A_WEEK) + (week - 1) * A_WEEK
    patients["Patient ID"] = [f"MAR-{place + 1:04}" for place in places]
    patients["Admitted"] = (FIRST_DAY + places * 7 // A_WEEK).astype(str)
    patients[DIED] = np.where(died, "Yes", "No")
    return patients


def write_month(folder):
    """Writes the training file, and each week's patients and outcomes."""
    folder.mkdir(parents=True, exist_ok=True)
    training = intensive_care()
    training.to_csv(folder / "icu.csv", index=False)
    model = ToPsClassifier().fit(training.drop(columns=NO_PREDICTORS), training[DIED] == "Yes")
    for week, odds in enumerate(ODDS_OF_DEATH, 1):
        rows = week_of_patients(week, odds, model)
        rows.drop(columns=DIED).to_csv(folder / f"patients-{week}.csv", index=False)
        rows[["Patient ID", DIED]].to_csv(folder / f"outcomes-{week}.csv", index=False)


if __name__ == "__main__":
    write_month(Path(sys.argv[1]))
