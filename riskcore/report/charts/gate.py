"""Charts of the gate, and of monitoring."""

from collections.abc import Mapping

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.gate.clinic import PAUSED_BELOW
from riskcore.gate.plan import GatePlan
from riskcore.gate.replay import Replay
from riskcore.gate.stress import DRIFTED, SOUND, Reaction
from riskcore.report.charts.chart import (
    BLUE,
    GREY,
    ORANGE,
    Axis,
    Chart,
    Series,
    Style,
    Values,
    nth_style,
)
from riskcore.validation.profile import NOTABLE_SHIFT

_PROBABILITY = Axis("Answer probability", percent=True, limits=(-0.02, 1.02))
_ERROR = "Error per 100 answers"


def _over_time(
    title: str, caption: str, x: Values, y: Values, axes: tuple[str, Axis], guide: tuple[str, float]
) -> Chart:
    line = Series("line" if len(x) > 1 else "points", x, y, style=Style(BLUE))
    level = Series(
        "line", (0, x[-1]), (guide[1], guide[1]), guide[0], Style(GREY, "dash"), size=1.5
    )
    return Chart(title, caption, Axis(axes[0]), axes[1], (level, line), height=280)


def tradeoff_chart(plan: GatePlan) -> Chart:
    """The error against the share answered, for each band of close calls."""
    answered = [cut.answered for cut in plan.cuts]
    errors = [100 * cut.error for cut in plan.cuts]
    return Chart(
        "Share answered against error",
        "Referring a wider band of close calls leaves fewer errors among the answers.",
        Axis("Patients answered", percent=True, limits=(0.15, 1)),
        Axis(_ERROR, limits=(0, 1.15 * max(*errors, 100 * plan.target))),
        (
            Series(
                "line", (0, 1), (100 * plan.target,) * 2, "Target", Style(GREY, "dash"), size=1.5
            ),
            Series("line", answered, errors, style=Style(BLUE)),
            Series(
                "points",
                [plan.cut.answered],
                [100 * plan.cut.error],
                "In use",
                Style(ORANGE, marker="diamond"),
                size=13,
            ),
        ),
        height=280,
    )


def replay_charts(
    replay: Replay, target: float, along: str, among: str = "the patients answered so far"
) -> list[Chart]:
    """The gate's trust, and its error against the target, along a stream."""
    steps = replay.steps.tolist()
    top = 115 * max(float(replay.error[len(steps) // 10 :].max()), target)
    return [
        _over_time(
            "The gate's trust in the model",
            "It falls after errors, and recovers while the model does well.",
            steps,
            replay.probability,
            (along, _PROBABILITY),
            ("Paused below", PAUSED_BELOW),
        ),
        _over_time(
            "Error against the target",
            f"Among {among}.",
            steps,
            100 * replay.error,
            (along, Axis(_ERROR, limits=(0, top))),
            ("Target", 100 * target),
        ),
    ]


def oe_chart(steps: Ints, oe_ratio: Floats) -> Chart:
    """Observed over expected events, as outcomes come in."""
    caption = "Among all outcomes so far. Above 1, there were more events than predicted."
    axis = Axis(
        "Observed ÷ expected",
        limits=(0, max(2.0, 1.1 * float(oe_ratio[len(steps) // 10 :].max()))),
    )
    return _over_time(
        "Observed against expected events",
        caption,
        steps.tolist(),
        oe_ratio,
        ("Outcomes counted", axis),
        ("As predicted", 1),
    )


def shift_chart(largest: Mapping[int, float]) -> Chart:
    """The largest shift of any input, by the number of patients recorded."""
    caption = "The predictor that differs most from the training cohort, among the latest patients."
    axis = Axis(
        "Population stability index", limits=(0, 1.15 * max(*largest.values(), NOTABLE_SHIFT))
    )
    return _over_time(
        "Shift in the inputs",
        caption,
        list(largest),
        list(largest.values()),
        ("Patients recorded", axis),
        ("Notable", NOTABLE_SHIFT),
    )


def stress_chart(reactions: Mapping[str, Reaction]) -> Chart:
    """The share that each variant of the gate answers during a drift."""
    lines = []
    for index, (name, reaction) in enumerate(reactions.items()):
        replay = reaction.example.summary()
        answered = np.diff(replay.answered * replay.steps, prepend=0) / np.diff(
            replay.steps, prepend=0
        )
        lines.append(Series("line", replay.steps.tolist(), answered, name, nth_style(index)))
    edges = [Series("line", (edge, edge), (0, 1), size=1.5) for edge in (SOUND, SOUND + DRIFTED)]
    caption = (
        "A typical run of each variant. The drift lasts from the first upright line to the second."
    )
    y = Axis("Patients answered", percent=True, limits=(-0.02, 1.02))
    return Chart(
        "Answers during a drift",
        caption,
        Axis("Patients"),
        y,
        (*edges, *lines),
        height=380,
        wide=True,
    )
