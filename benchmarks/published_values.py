"""Reproduces published values to their printed precision.

python -m benchmarks.published_values FOLDER    (which holds reference/ and cohorts/)
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from riskcore import evaluate
from riskcore.validation.sample_size import binary_criteria, survival_criteria
from tests.simulate import survival

TERMS = (
    *("--terms", "size_group + spline(min(nodes, 19), 0, 1, 9) + (grade = 3)"),
    *("--reference", "size_group=<=20"),
)
ROTTERDAM = {
    "preparation": {
        "derive": [
            {"name": "event", "formula": "recur or death"},
            {"name": "years", "formula": "if(death and not recur, dtime, rtime) / 365.25"},
        ]
    },
    "question": {
        "outcome": "event",
        "events": ["1"],
        "time": "years",
        "time_unit": "years",
        "horizons": [5, 4.99],
        "exclude": ["status", "rfstime"],
    },
}


def reference(folder):
    """Each is a name, the printed value, and ours."""
    adnex = pd.read_csv(folder / "adnex.csv")
    result = evaluate(adnex["malignant"], adnex["risk"])
    printed = {"auc": "0.911385", "oe_ratio": "1.228075", "calibration_intercept": "0.809578"}
    printed |= {"calibration_slope": "0.933824", "brier": "0.132565", "scaled_brier": "0.469289"}
    yield from (
        (f"ADNEX {name}", text, getattr(result, name).value) for name, text in printed.items()
    )
    yield "ADNEX net benefit", "0.442704", result.net_benefit(0.1).value
    binary, timed = (
        pd.read_csv(folder / f"decision_curve_{kind}.csv") for kind in ("binary", "survival")
    )
    curves = {
        "famhistory": (evaluate(binary["cancer"], binary["famhistory"]), "0.018519", "0.001667"),
        "flag everyone": (evaluate(binary["cancer"], np.ones(len(binary))), "0.044444", "-0.075"),
        "marker": (
            evaluate(survival(timed["cancer"], timed["ttcancer"]), timed["cancerpredmarker"], 1),
            "0.083907",
            "0.063146",
        ),
    }
    for name, (result, *texts) in curves.items():
        yield from (
            (f"{name} at {p}", text, result.net_benefit(p).value)
            for p, text in zip((0.1, 0.2), texts, strict=True)
        )
    sizes = [*binary_criteria(24, 0.174, 0.288), max(survival_criteria(25, 0.065, 2.07, 2, 0.051))]
    yield from (
        ("sample size", text, size)
        for text, size in zip(("623", "662", "221", "4286"), sizes, strict=True)
    )


def competing(folder):
    """Van Geloven et al., BMJ 2022;377:e069249."""
    frame = pd.read_csv(folder / "competing_validation.csv")
    y = survival(frame["status"] == "recurrence", frame["years"])
    result = evaluate(y, frame["risk"], 5, competing=frame["status"] == "died")
    printed = {"oe_ratio": "0.81", "calibration_intercept": "-0.15", "calibration_slope": "1.22"}
    printed |= {"auc": "0.71", "brier": "0.09", "scaled_brier": "0.06"}
    for name, text in printed.items():
        yield f"competing {name}", text, getattr(result, name).value
    yield "competing net benefit", "0.014", result.net_benefit(0.2).value


def command(*arguments):
    run = [sys.executable, "-m", "riskcore", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(run, check=True, capture_output=True).stdout)


def rotterdam_to_gbsg(folder, scratch):
    """Uses the commands alone: it fits the paper's terms, enters the equation, and validates that."""
    settings, paper, model = (scratch / name for name in ("s.json", "m.json", "m.riskcore"))
    settings.write_text(json.dumps({"format": 2} | ROTTERDAM))
    fitted = command(
        "train", folder / "rotterdam.csv", "--settings", settings, *TERMS, "--out", model
    )
    yield "Rotterdam events", "1275", fitted["events_by_horizon"]
    printed = ("0.34184", "0.57355", "0.30397", "-0.81117", "0.36171")
    for text, found in zip(printed, fitted["coefficients"], strict=True):
        yield f"Rotterdam {found['term']}", text, math.log(found["ratio"])
    wanted = {
        5: {"concordance": "0.652", "oe_ratio": "1.017±0.001", "calibration_slope": "1.056204"},
        4.99: {"auc": "0.677", "brier": "0.225", "scaled_brier": "0.101"},
    }
    for horizon, values in wanted.items():
        question = {"outcome": "status", "events": ["1"], "time": "rfstime", "time_unit": "years"}
        definition = {
            "name": "Rotterdam",
            "kind": "cox",
            "equation": fitted["equation"],
            "baseline_survival": fitted["baseline_survival"],
            "question": question | {"horizons": [horizon]},
        }
        paper.write_text(json.dumps(definition))
        command("define", paper, "--out", model)
        found = command("validate", model, folder / "gbsg.csv", "--time-unit", "days")
        for name, text in values.items():
            yield f"GBSG {name}", text, found["models"]["published"][name]


def main(folder):
    checks = [*reference(folder / "reference")]
    with tempfile.TemporaryDirectory() as scratch:
        checks += rotterdam_to_gbsg(folder / "cohorts", Path(scratch))
    checks += competing(folder / "reference")
    matched = 0
    for name, text, ours in checks:
        value, _, slack = text.partition("±")
        agrees = abs(ours - float(value)) <= float(
            slack or 0.5 * 10.0 ** -len(value.partition(".")[2])
        )
        matched += agrees
        print(f"{'ok   ' if agrees else 'WRONG'} {name}: published {text}, ours {ours:.7g}")
    print(f"{matched} of {len(checks)} reproduced")
    return int(matched < len(checks))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
