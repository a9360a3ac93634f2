"""Recomputes risks from the workbook, by its written recipe and with none of riskcore's code."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from riskcore.report.files import report_file

COMPARE = {">=": "ge", ">": "gt", "<=": "le", "<": "lt", "==": "eq", "!=": "ne"}


def meets(patients, line):
    values = patients[line["Column"]]
    operator = line["Operator"].split()[0]
    met = operator == "recorded"
    if operator in COMPARE:
        met = getattr(values, COMPARE[operator])(line["Value"])
    return (values.notna() & met) | (values.isna() & line["Operator"].endswith("missing"))


def score(patients, scores):
    total = 0
    for name, lines in scores.groupby("Predictor"):
        values = patients[name]
        of = dict(list(lines.groupby("Line")))
        if "value" in of:
            part = np.interp(values, of["value"]["Value"].astype(float), of["value"]["Score"])
        else:
            part = values.map(of["level"].set_index("Value")["Score"]).fillna(
                of["other"]["Score"].item()
            )
        total = total + np.where(values.isna(), of["missing"]["Score"].item(), part)
    return total


def risk(patients, scores, learner, shift=0):
    total = score(patients, scores) + shift
    return (1 - np.exp(-np.exp(total)) if learner == "cox" else 1 / (1 + np.exp(-total))).clip(
        1e-6, 1 - 1e-6
    )


def tops(patients, sheets):
    inside = {0: np.ones(len(patients), dtype=bool)}
    for _, node in sheets["Tree nodes"][1:].iterrows():
        inside[node["Node"]] = inside[node["Parent"]] & (meets(patients, node) == node["Met"])
    scores = sheets["Tree scores"]
    mixed = sum(
        inside[x.Leaf] * x.Weight * risk(patients, scores[scores["Node"] == x.Node], "additive")
        for x in sheets["Path weights"].itertuples()
    )
    shift = sheets["Tree shifts"]["Shift"].item() if "Tree shifts" in sheets else 0
    return expit(logit(mixed) + shift)


def modular(patients, sheets):
    pattern = ""
    outputs = sheets["Module outputs"].set_index(["Module", "State"])["Output"]
    for name, conditions in sheets["Module conditions"].groupby("Module", sort=False):
        state = sum(meets(patients, line) * line["Bit"] for _, line in conditions.iterrows())
        pattern = pattern + state.map(outputs[name]).astype(str)
    return pattern.map(sheets["Row risks"].set_index("Pattern")["Risk"])


def regression(patients, sheets):
    if "Baseline hazards" in sheets:
        s, c = (score(patients, sheets[f"{name} scores"]) for name in ("Regression", "Competing"))
        total, free = 0, 1
        for line in sheets["Baseline hazards"].itertuples():
            a, b = np.exp(s + line.Event), np.exp(c + line.Competing)
            total = total + free * (1 - np.exp(-a - b)) * a / (a + b)
            free = free * np.exp(-a - b)
        return total
    line = sheets["Regression shifts"].iloc[0]
    return risk(patients, sheets["Regression scores"], line["Learner"], line["Shift"])


@pytest.mark.usefixtures("blank_charts")
@pytest.mark.parametrize("name", ["icu", "heart", "matched", "survey"])
def test_the_workbook_alone_gives_the_risks(name, request):
    either = request.getfixturevalue(name)
    book = pd.read_excel(
        io.BytesIO(report_file(either.study, ".xlsx")),
        sheet_name=None,
        engine="openpyxl",
        dtype={"Pattern": str},
    )
    patients = either.frame[:400].copy()
    patients.loc[::7, "Age"] = np.nan
    patients.loc[::5, ["Admission", "NYHA class"]] = "unheard of"
    horizons = book["Row risks"]["Horizon"].unique().tolist()
    at = [
        {name: s[s["Horizon"].isin([h])] if "Horizon" in s else s for name, s in book.items()}
        for h in horizons
    ]
    for model in (tops, modular, regression):
        risks = [np.asarray(model(patients, sheets)) for sheets in at]
        risks[1:] = [
            (np.maximum if h > horizons[0] else np.minimum)(r, risks[0])
            for h, r in zip(horizons[1:], risks[1:], strict=True)
        ]
        expected = either.study.predict(patients).filter(like=f"risk_{model.__name__}")
        assert np.column_stack(risks) == pytest.approx(expected.to_numpy(), abs=1e-6)
