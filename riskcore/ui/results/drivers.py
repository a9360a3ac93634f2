"""The predictors by influence. Each is a fold that opens its effect on the risk."""

import streamlit as st

from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.charts.chart import model_style
from riskcore.report.content import influence
from riskcore.study.evidence.influence import influences
from riskcore.study.study import Study
from riskcore.ui.widgets import draw, fields


def show(opened: VersionInUse) -> None:
    """Draws the most influential predictors as bars, and offers the rest."""
    study = opened.study
    found = influences(study)
    draw.title("What drives the risk?")
    if not found or influence.is_chance(study):
        draw.say(
            "That cannot be told: the model does not rank patients clearly better than chance."
        )
        return
    ways = influence.directions(study)
    with st.container(gap="xxsmall", key="drivers"):
        draw.say(influence.in_words(study))
        for place, (name, way) in enumerate(ways.items()):
            label = f"**{draw.literal(study.labels(name))}**"
            with st.container(key=f"driver-{place}"):
                draw.folded(
                    f"{label} · {draw.literal(way)}" if way else label, _effect, study, name, found
                )
        if rest := list(found)[len(ways) :]:
            draw.folded(f"{len(rest)} with less influence", _others, study, rest, found)
    draw.small(f"Open one to see its effect. A bar shows {influence.MEANING}.")
    widths = (found[name] / max(found.values()) for name in ways)
    bars = "".join(f".st-key-driver-{at} {{ --bar: {each:.1%} }}" for at, each in enumerate(widths))
    st.html(
        f"<style>.st-key-drivers {{ --colour: {model_style(study.chosen).colour} }}{bars}</style>"
    )


def _effect(study: Study, name: str, found: dict[str, float]) -> None:
    draw.small(f"It moves a risk by {100 * found[name]:.1f} percentage points, on average.")
    draw.chart(influence.effect_chart(study, name), "drivers", titled=False)


def _others(study: Study, names: list[str], found: dict[str, float]) -> None:
    _effect(study, fields.one_of("Predictor", names, "driver", study.labels), found)
