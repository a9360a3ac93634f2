"""Worked examples that several models share: a sum of terms, and the spans of two hazards."""

import math
from collections.abc import Sequence

import numpy as np

from riskcore.models.baseline_hazards import NO_HAZARD, Baseline
from riskcore.report.blocks import Cell, Listing
from riskcore.text import number_text

SPANS = (
    "Start with risk = 0 and free = 1. For each span up to the horizon, in order, take "
    "a = exp(score + Event) and b = exp(competing score + Competing); add "
    "free × (1 − exp(−a − b)) × a/(a + b) to the risk; and multiply free by exp(−a − b)."
)
NONE_IN_FULL = f"A log hazard of {NO_HAZARD:g} stands for no such event in that span."
_NONE = "“none”: no such event fell in that span, so its a or b is 0. Skip a span that has neither."


def hazards_table(
    columns: Sequence[str], spans: Sequence[Sequence[str]], baseline: Baseline, decimals: int
) -> Listing:
    """Prints the log hazards of the first spans. `spans` has the cells that name each, under `columns`."""

    def shown(value: float) -> str:
        is_none = math.isclose(value, NO_HAZARD)
        return "none" if is_none else f"{value:z.{decimals}f}".replace("-", "−")

    pairs = zip(spans, baseline.log_hazards.tolist(), strict=False)
    rows = [[*span, *map(shown, hazards)] for span, hazards in pairs]
    note = _NONE if any("none" in row for row in rows) else ""
    return Listing("Baseline log hazards", [*columns, "Event", "Competing"], rows, note)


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
