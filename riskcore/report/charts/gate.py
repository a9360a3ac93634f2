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


def _level(name: str, y: float, end: float) -> Series:
    return Series("line", (0, end), (y, y), name, Style(GREY, "dash"), size=1.5)


def _course(x: Values, y: Values, name: str, level: float) -> tuple[Series, Series]:
    """A figure's course over time, and the level to compare it with."""
    line = Series("line" if len(x) > 1 else "points", x, y, style=Style(BLUE))
    return _level(name, level, x[-1]), line


def tradeoff_chart(plan: GatePlan) -> Chart:
    """The error against the share answered, for each band of close calls."""
    answered = [cut.answered for cut in plan.cuts]
    errors = [100 * cut.error for cut in plan.cuts]
    caption = "Referring a wider band of close calls leaves fewer errors among the answers."
    x = Axis("Patients answered", percent=True, limits=(0.15, 1))
    y = Axis(_ERROR, limits=(0, 1.15 * max(*errors, 100 * plan.target)))
    line = Series("line", answered, errors, style=Style(BLUE))
    style = Style(ORANGE, marker="diamond")
    in_use = Series("points", [plan.cut.answered], [100 * plan.cut.error], "In use", style, size=13)
    series = (_level("Target", 100 * plan.target, 1), line, in_use)
    return Chart("Share answered against error", caption, x, y, series, height=280)


def replay_charts(
    replay: Replay, target: float, along: str, among: str = "the patients answered so far"
) -> list[Chart]:
    """The gate's trust, and its error against the target, along a stream."""
    steps = replay.steps.tolist()
    top = 115 * max(float(replay.error[len(steps) // 10 :].max()), target)
    x, y = Axis(along), Axis(_ERROR, limits=(0, top))
    trust = _course(steps, replay.probability, "Paused below", PAUSED_BELOW)
    error = _course(steps, 100 * replay.error, "Target", 100 * target)
    caption = "It falls after errors, and recovers while the model does well."
    return [
        Chart("The gate's trust in the model", caption, x, _PROBABILITY, trust, height=280),
        Chart("Error against the target", f"Among {among}.", x, y, error, height=280),
    ]


def oe_chart(steps: Ints, oe_ratio: Floats) -> Chart:
    """Observed over expected events, as outcomes come in."""
    caption = "Among all outcomes so far. Above 1, there were more events than predicted."
    top = max(2.0, 1.1 * float(oe_ratio[len(steps) // 10 :].max()))
    x, y = Axis("Outcomes counted"), Axis("Observed ÷ expected", limits=(0, top))
    series = _course(steps.tolist(), oe_ratio, "As predicted", 1)
    return Chart("Observed against expected events", caption, x, y, series, height=280)


def shift_chart(largest: Mapping[int, float]) -> Chart:
    """The largest shift of any input, by the number of patients recorded."""
    caption = "The predictor that differs most from the training cohort, among the latest patients."
    y = Axis("Population stability index", limits=(0, 1.15 * max(*largest.values(), NOTABLE_SHIFT)))
    series = _course(list(largest), list(largest.values()), "Notable", NOTABLE_SHIFT)
    return Chart("Shift in the inputs", caption, Axis("Patients recorded"), y, series, height=280)


def stress_chart(reactions: Mapping[str, Reaction]) -> Chart:
    """The share that each variant of the gate answers during a drift."""
    lines = []
    for index, (name, reaction) in enumerate(reactions.items()):
        replay = reaction.example.summary()
        patients = np.diff(replay.steps, prepend=0)
        answered = np.diff(replay.answered * replay.steps, prepend=0) / patients
        lines.append(Series("line", replay.steps.tolist(), answered, name, nth_style(index)))
    edges = [Series("line", (edge, edge), (0, 1), size=1.5) for edge in (SOUND, SOUND + DRIFTED)]
    caption = (
        "A typical run of each variant. The drift lasts from the first upright line to the second."
    )
    x, y = Axis("Patients"), Axis("Patients answered", percent=True, limits=(-0.02, 1.02))
    return Chart("Answers during a drift", caption, x, y, (*edges, *lines), height=380, wide=True)
