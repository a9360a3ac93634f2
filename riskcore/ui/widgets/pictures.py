"""Small pictures that several pages share. They are plain HTML, so they appear at once."""

from collections.abc import Sequence

import streamlit as st

from riskcore.gate.plan import GatePlan
from riskcore.report.blocks import percent
from riskcore.report.content.hundred import Fate
from riskcore.ui.widgets import assets

_MOST_DOTS = 1000
_TOPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def people(fates: Sequence[Fate]) -> None:
    """Draws a dot for each patient, or for each few, and a key with the counts."""
    whole = sum(each.count for each in fates)
    step = max(whole // _MOST_DOTS, 1)
    st.html(assets.render("people.html", fates=fates, whole=whole, step=step))


def shares(fates: Sequence[Fate]) -> None:
    """Draws one bar, divided by the counts."""
    if whole := sum(each.count for each in fates):
        st.html(assets.render("people.html", fates=fates, whole=whole, as_bar=True, step=1))


def scale(
    plan: GatePlan | None,
    risk: float | None = None,
    span: tuple[float, float] | None = None,
    with_key: bool = False,
) -> None:
    """Draws the risks that a plan clears, refers and flags, with any one patient's risk and its range."""
    needed = 1.2 * max(risk or 0, 1.5 * plan.threshold if plan else 0, span[1] if span else 0)
    top = next((each for each in _TOPS if each >= needed), 1.0)

    def place(value: float) -> float:
        return min(100 * value / top, 100)

    zones = []
    if plan:
        low, high = map(place, plan.close_calls)
        zones = [("no_flag", 0, low), ("refer", low, high), ("flag", high, 100)]
    page = assets.render(
        "scale.html",
        label="A scale of risks" + (f", with this patient at {percent(risk)}" if risk else ""),
        zones=zones,
        with_key=with_key,
        span=span and list(map(place, span)),
        risk=None if risk is None else place(risk),
        threshold=plan and (place(plan.threshold), f"{100 * plan.threshold:g}%"),
        top=f"{100 * top:g}%",
    )
    st.html(page)
