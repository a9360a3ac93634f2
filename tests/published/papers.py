"""Simulated patients whose true risks are those of known equations."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

WARD = {
    "name": "Ward score",
    "kind": "logistic",
    "equation": "-6 + 0.05 * age + 0.9 * ln(urea) + 1.5 * (smoke = 'F')",
    "question": {"outcome": "died", "events": ["1"], "threshold": 0.3},
}
TIMED = {
    "name": "Clinic model",
    "kind": "cox",
    "equation": "0.04 * (age - 68) + 0.7 * (smoke = 'F')",
    "baseline_survival": {"2": float(np.exp(-0.3)), "1": float(np.exp(-0.15))},
    "question": {"outcome": "status", "events": ["dead"], "time": "years", "time_unit": "years"},
}
TALLY = {
    "name": "Bedside tally",
    "kind": "points",
    "equation": "(age >= 65) + 2 * (urea > 7) + 2 * (smoke = 'F')",
    "risks": {"0": 0.15, "1-2": "30%", "3": 0.48, "4+": 0.7},
    "question": WARD["question"],
}


def ward(patients, seed=0, gaps=0.08):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "id": [f"P{seed}-{row}" for row in range(patients)],
            "age": random.normal(68, 12, patients).round(),
            "urea": np.exp(random.normal(2, 0.5, patients)).round(1),
            "smoke": random.choice(list("FNC"), patients),
            "sodium": random.normal(138, 4, patients).round(),
            "sex": random.choice(["Male", "Female"], patients),
        }
    )
    frame["died"] = (random.random(patients) < ward_risk(frame)).astype(int)
    frame.loc[random.random(patients) < gaps, "urea"] = np.nan
    return frame


def ward_risk(frame):
    score = -6 + 0.05 * frame["age"] + 0.9 * np.log(frame["urea"]) + 1.5 * (frame["smoke"] == "F")
    return expit(score).to_numpy()


def hazard(frame):
    return 0.15 * np.exp(0.04 * (frame["age"] - 68) + 0.7 * (frame["smoke"] == "F")).to_numpy()


def followed(patients, seed=0):
    frame = ward(patients, seed).drop(columns="died")
    random = np.random.default_rng(seed + 100)
    death, lost = random.exponential(1 / hazard(frame)), random.uniform(0.5, 6, patients)
    return frame.assign(
        status=np.where(death <= lost, "dead", "alive"), years=np.minimum(death, lost).round(3)
    )


def written(definition, name="m.json", **changes):
    Path(name).write_text(json.dumps(definition | changes), "utf-8")
    return name
