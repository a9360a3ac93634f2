"""The flow of patients through one cohort or two, as boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import fill

from riskcore.report.charts.chart import BLUE, GREY, Axis, Box, Chart, Series, Style


@dataclass(frozen=True)
class Flow:
    """One cohort's way from the rows read to the patients analysed."""

    start: Sequence[str]  # the lines of the first box
    left_out: Sequence[str]  # a box each
    end: Sequence[str]


def flow_diagram(flows: Sequence[Flow]) -> Chart:
    """Each cohort runs down a column, and those who are left out branch to its right."""
    columns = sum(1 + bool(flow.left_out) for flow in flows)
    width = min(100 // columns, 50)

    def text(*lines: str) -> str:
        return "\n".join(fill(line, width) for line in lines)

    texts = [[text(*f.start), *map(text, f.left_out), text(*f.end)] for f in flows]
    steps = max(map(len, texts))
    lines = max(each.count("\n") + 1 for column in texts for each in column)
    boxes: list[Box] = []
    links = []
    x = 0
    for first, *gone, last in texts:
        boxes += [Box(x, 0, first), Box(x, steps - 1, last, BLUE)]
        boxes += [Box(x + 1, row, each) for row, each in enumerate(gone, start=1)]
        ends = [((x, x), (0, steps - 1)), *(((x, x + 1), (y, y)) for y in range(1, len(gone) + 1))]
        links += [Series("line", *each, style=Style(GREY), size=1.2) for each in ends]
        x += 1 + bool(gone)
    across = Axis(limits=(-0.5, columns - 0.5), hidden=True)
    down = Axis(limits=(steps - 0.5, -0.5), hidden=True)
    height = 20 + steps * (26 + 15 * lines)
    return Chart(
        "Flow of patients", "", across, down, tuple(links), tuple(boxes), height, wide=True
    )
