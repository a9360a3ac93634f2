"""Worked examples that several models share: a sum of terms, and the spans of two hazards."""

import math
from collections.abc import Sequence

import numpy as np

from riskcore.models.baseline_hazards import Baseline
from riskcore.report.blocks import Cell, Listing
from riskcore.text import number_text

SPANS = (
    "Start with risk = 0 and free = 1. For each span up to the horizon, in order, take "
    "a = exp(score + Event) and b = exp(competing score + Competing); add "
    "free × (1 − exp(−a − b)) × a/(a + b) to the risk; and multiply free by exp(−a − b)."
)


def terms_table(title: str, parts: Sequence[tuple[str, float]], note: str = "") -> Listing:
    """Lists the terms of a score, and their sum."""

    def shown(value: float) -> str:
        return "no value" if math.isnan(value) else number_text(value, 5)

    rows: list[list[Cell]] = [[text, shown(value)] for text, value in parts]
    rows.append(["Sum", shown(sum(value for _, value in parts))])
    return Listing(title, ["Term", "Value"], rows, note, marked=len(parts))


def worked_spans(baseline: Baseline, score: float, competing: float) -> Listing:
    """Adds up the risk, span by span, to the primary horizon."""
    a, b = np.exp(baseline.log_hazards[: baseline.ends[0]] + np.array([score, competing])).T
    free = np.exp(-np.cumsum(a + b))
    risk = np.cumsum(-np.diff(free, prepend=1) * a / (a + b))
    rows: list[list[Cell]] = [
        [str(span), *(f"{x:.4f}" for x in line)]
        for span, line in enumerate(zip(a, b, risk, free, strict=True), start=1)
    ]
    return Listing("The worked example, span by span", ["Span", "a", "b", "risk", "free"], rows)
