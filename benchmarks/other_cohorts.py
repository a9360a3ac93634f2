"""Writes cohorts that are not in the main benchmark, in its layout, for cohorts.py to read.

    python -m benchmarks.other_cohorts WILD_FOLDER SKSURV_DATA_FOLDER OUT

SKSURV_DATA_FOLDER is sksurv/datasets/data in an unpacked scikit-survival. OUT/development holds
the cohorts that defaults were tried on, and OUT/untouched those that no choice was based on.
"""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import arff
from sklearn.datasets import load_breast_cancer

from riskcore import read_table


def cohorts(wild, survival):
    """Each is: part, name, table, outcome, event values, time, horizon, columns to exclude."""

    def file(name):
        return read_table(wild / name).frame

    def attributes(name):
        text = (survival / f"{name}.arff").read_text().replace("'", "").replace('"', "")
        frame = pd.DataFrame(arff.loadarff(io.StringIO(text))[0])
        return frame.map(
            lambda x: (None if x == b"?" else x.decode()) if isinstance(x, bytes) else x
        )

    ktas = [
        "Chief_complain",
        "Diagnosis in ED",
        "Disposition",
        "KTAS_expert",
        "Error_group",
        "Length of stay_min",
        "KTAS duration_min",
    ]
    prostate = ["PATIENT_ID", "PFS_STATUS", "PFS_MONTHS"]
    yield (
        "development",
        "flchain",
        attributes("flchain"),
        "death",
        ["dead"],
        "futime",
        3650,
        ["chapter"],
    )
    yield (
        "development",
        "whas500",
        file("whas500.sas7bdat"),
        "FSTAT",
        [1],
        "LENFOL",
        365,
        ["ID", "LOS", "DSTAT", "YEAR"],
    )
    yield "development", "tbi", file("tbi.sav"), "d.mort", [1], None, None, ["d.gos", "d.unfav"]
    yield "development", "pima", file("pima_spanish.csv"), "Salida", [1], None, None, []
    yield "development", "ktas", file("ktas_triage.csv"), "mistriage", [1, 2], None, None, ktas
    yield (
        "development",
        "prostate",
        file("cbioportal_prostate.txt"),
        "OS_STATUS",
        ["1:DECEASED"],
        "OS_MONTHS",
        36,
        prostate,
    )
    yield (
        "untouched",
        "actg320",
        attributes("actg320"),
        "censor",
        ["1"],
        "time",
        250,
        ["time_d", "censor_d"],
    )
    yield (
        "untouched",
        "veteran",
        attributes("veteran"),
        "Status",
        ["dead"],
        "Survival_in_days",
        90,
        [],
    )
    yield (
        "untouched",
        "pcos",
        file("pcos.xlsx"),
        "PCOS (Y/N)",
        [1],
        None,
        None,
        ["Sl. No", "Patient File No.", "Column 45"],
    )
    yield (
        "untouched",
        "ovarian",
        file("ovarian_markers.csv"),
        "TYPE",
        [0],
        None,
        None,
        ["SUBJECT_ID"],
    )
    yield "untouched", "stroke", file("stroke.dta"), "status", ["dead"], None, None, []
    yield (
        "untouched",
        "mesothelioma",
        file("mesothelioma.xlsx"),
        "class of diagnosis",
        [2],
        None,
        None,
        ["diagnosis method"],
    )
    yield (
        "untouched",
        "hungarian",
        read_table(wild / "hungarian.data", missing="-9").frame,
        "Column 14",
        [1, 2, 3, 4],
        None,
        None,
        [],
    )
    yield (
        "untouched",
        "wdbc",
        load_breast_cancer(as_frame=True).frame,
        "target",
        [0],
        None,
        None,
        [],
    )


def main(wild, survival, out):
    manifests = {}
    for part, name, frame, outcome, events, time, horizon, exclude in cohorts(wild, survival):
        frame = frame.dropna(subset=[column for column in (outcome, time) if column])
        frame = frame.assign(**{outcome: frame[outcome].isin(events).astype(int)})
        (out / part).mkdir(parents=True, exist_ok=True)
        frame.iloc[np.random.default_rng(0).permutation(len(frame))].to_csv(
            out / part / f"{name}.csv", index=False
        )
        entry = {"name": name, "file": f"{name}.csv", "outcome": outcome, "event": 1, "time": time}
        entry |= {"benchmark_horizon": horizon, "exclude": exclude, "test_folds": [0, 1, 2, 3, 4]}
        entry["categorical"] = [c for c in frame if frame[c].dtype.kind == "O" and c not in exclude]
        manifests.setdefault(part, []).append(entry)
    for part, entries in manifests.items():
        (out / part / "manifest.json").write_text(json.dumps(entries))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
