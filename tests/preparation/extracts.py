"""Small extracts, and a quick way to prepare them."""

import json

import numpy as np
import pandas as pd

from riskcore.formats.settings import settings_from_json
from riskcore.messages.notices import all_worded
from riskcore.sources.bundles import TableFile
from tests.simulate import as_csv


def settings_of(preparation, question=None, **more):
    record = {"format": 2, "folds": 2, "repeats": 1, "preparation": preparation}
    return settings_from_json(json.dumps(record | {"question": question or {}} | more))


def as_bytes(table):
    if isinstance(table, pd.DataFrame):
        return as_csv(table)
    return table.encode() if isinstance(table, str) else table


def files_of(tables):
    return {name: TableFile(f"{name}.csv", as_bytes(table)) for name, table in tables.items()}


def prepared(main, preparation, question=None, reading=None, **tables):
    settings = settings_of(preparation, question, reading=reading or {})
    return settings.recipe.apply(settings.table(as_bytes(main), files_of(tables)))


def values(table, name):
    return [None if pd.isna(value) else value for value in table.frame[name]]


def said(table):
    return " ".join(all_worded(table.notices))


def clinic_visits(patients=300, seed=0):
    """A row a visit. Those who live longer have more of them, and each row repeats the outcome."""
    random = np.random.default_rng(seed)
    rows = []
    for number in range(patients):
        frailty = random.normal()
        death, leaving = random.exponential(1500 * np.exp(-frailty)), random.uniform(500, 3000)
        end = float(np.ceil(min(death, leaving)))
        for day in np.arange(0, end, 170.0):
            marker = round(3 + frailty + day / 2000 + random.normal(0, 0.3), 2)
            weight = round(random.normal(75, 8)) if random.random() < 0.6 else np.nan
            height = round(random.normal(170, 8)) if day == 0 else np.nan
            rows.append(
                (f"P{seed}-{number}", day, marker, weight, height, end, int(death <= leaving))
            )
    return pd.DataFrame(rows, columns=["id", "day", "marker", "weight", "height", "futime", "died"])


VISITS_ASKED = {
    "outcome": "died",
    "events": ["1"],
    "time": "futime",
    "time_unit": "days",
    "horizons": [1000],
    "patient": "id",
}
