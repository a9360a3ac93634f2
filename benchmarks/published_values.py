"""Reproduces published values to their printed precision.

python -m benchmarks.published_values FOLDER    (which holds reference/ and cohorts/)
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from riskcore import evaluate
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Cox
from riskcore.stats.solver import fit_ridge
from riskcore.validation.sample_size import binary_criteria, survival_criteria
from tests.simulate import survival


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


def terms(frame):
    nodes = frame["nodes"].clip(upper=19)
    bend = (nodes**3 - (nodes - 1).clip(0) ** 3 * 9 / 8 + (nodes - 9).clip(0) ** 3 / 8) / 81
    return np.column_stack(
        [
            frame["size_group"] == "20-50",
            frame["size_group"] == ">50",
            nodes,
            bend,
            frame["grade"] == 3,
        ]
    ).astype(float)


def rotterdam_to_gbsg(folder):
    rotterdam, gbsg = (pd.read_csv(folder / f"{name}.csv") for name in ("rotterdam", "gbsg"))
    years = (
        np.where(
            (rotterdam["recur"] == 0) & (rotterdam["death"] == 1),
            rotterdam["dtime"],
            rotterdam["rtime"],
        )
        / 365.25
    )
    event = ((rotterdam["recur"] + rotterdam["death"] > 0) & (years <= 5)).to_numpy()
    cox = Cox(event, years.clip(max=5), np.ones(len(years)))
    fit = fit_ridge(Design.of(terms(rotterdam)), cox, np.zeros(5), tolerance=1e-12)
    yield "Rotterdam events", "1275", event.sum()
    printed = ("0.34184", "0.57355", "0.30397", "-0.81117", "0.36171")
    yield from (
        ("Rotterdam coefficient", text, value)
        for text, value in zip(printed, fit.coefficients, strict=True)
    )
    y = survival(gbsg["status"], gbsg["rfstime"] / 365.25)
    score = terms(gbsg) @ fit.coefficients
    at_5, before = (
        evaluate(y, 1 - np.exp(-np.exp(score + cox.log_cumulative_hazard(fit.score, h))), h)
        for h in (5, 4.99)
    )
    yield "GBSG Harrell's C", "0.652", at_5.concordance.value
    yield "GBSG O/E", "1.017±0.001", at_5.oe_ratio.value
    yield "GBSG slope", "1.056204", at_5.calibration_slope.value
    yield from (
        (f"GBSG {name}", text, getattr(before, name).value)
        for name, text in (("auc", "0.677"), ("brier", "0.225"), ("scaled_brier", "0.101"))
    )


def main(folder):
    checks = [*reference(folder / "reference"), *rotterdam_to_gbsg(folder / "cohorts")]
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
