"""An example of a hospital's raw extract, in two tables. Every patient in it is simulated."""

import numpy as np
import pandas as pd

from riskcore.cohort.examples import ExampleCohort
from riskcore.cohort.question import Question
from riskcore.preparation.steps import Derive, Preparation
from riskcore.preparation.table_steps import Records
from riskcore.stats.links import expit

_PATIENTS = 1500
# For each test: its usual value, its spread on a log scale, how illness moves it, and results a stay.
_TESTS = {
    "Creatinine": (1.0, 0.25, 0.3, 6),
    "Lactate": (1.6, 0.35, 0.35, 5),
    "Platelets": (230, 0.3, -0.2, 5),
    "Sodium": (139, 0.025, 0.0, 6),
}


def ward(patients: int = _PATIENTS, seed: int = 3) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Simulates stays and their results. After the second day, results give the outcome away."""
    random = np.random.default_rng(seed)
    age = random.normal(68, 13, patients).clip(19, 98)
    illness = random.normal(size=patients)
    systolic = (random.normal(128, 18, patients) - 7 * illness).round()
    died = random.random(patients) < expit(-2.3 + 1.3 * illness + 0.04 * (age - 68))
    minutes = np.sort(random.integers(0, 730 * 1440, patients))
    admitted = np.datetime64("2023-01-01T00:00") + minutes.astype("timedelta64[m]")
    keys = np.array([f"SIM-{number:04}" for number in range(1, patients + 1)])
    height = random.normal(169, 9, patients).round()
    born = admitted.astype("datetime64[D]") - (age * 365.25).astype("timedelta64[D]")
    stays = pd.DataFrame({"Stay": keys, "Born": born.astype(str), "Admitted": _written(admitted)})
    stays["Sex"] = random.choice(["Female", "Male"], patients)
    stays["Weight (kg)"] = (random.normal(27, 4.5, patients) * (height / 100) ** 2).round()
    stays["Height (cm)"] = height
    stays["Blood pressure"] = [f"{s:.0f}/{0.45 * s + random.normal(18, 7):.0f}" for s in systolic]
    stays["Died in hospital"] = np.where(died, "Yes", "No")
    results = []
    for test, (usual, spread, shift, count) in _TESTS.items():
        whose = np.repeat(np.arange(patients), random.poisson(count, patients))
        after = random.integers(0, 120 * 60, len(whose))
        state = illness[whose] + 2 * died[whose] * (after > 48 * 60)
        own = random.normal(0, spread, patients)[whose] + random.normal(0, spread / 2, len(whose))
        values = (usual * np.exp(own + shift * state)).round(1 if usual < 10 else 0)
        taken = _written(admitted[whose] + after.astype("timedelta64[m]"))
        columns = {"Stay": keys[whose], "Taken": taken, "Test": test, "Result": values}
        results.append(pd.DataFrame(columns))
    return stays, pd.concat(results).sort_values(["Stay", "Taken"], ignore_index=True)


def _written(moments: np.ndarray) -> list[str]:
    return [text.replace("T", " ") for text in moments.astype(str).tolist()]


_FIRST_TWO_DAYS = Records(
    table="Results",
    key="Stay",
    time="Taken",
    origin="Admitted",
    until=48,
    time_unit="hours",
    name="Test",
    value="Result",
    summaries=("last", "min", "max"),
)
EXTRACT = ExampleCohort(
    "Stays and results (simulated)",
    "A raw extract in two tables: 1,500 simulated stays with dates of birth, and their laboratory "
    "results. The first 48 hours are summarised.",
    lambda: ward()[0],
    Question("Died in hospital", ("Yes",), "death in hospital", patient="Stay", threshold=0.15),
    {"Results": lambda: ward()[1]},
    Preparation(
        derive=(Derive("Age", "years(Born, Admitted)", "years"),), records=(_FIRST_TWO_DAYS,)
    ),
)
