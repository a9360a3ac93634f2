"""The tree, the modules and a module's conflict graph, as boxes and lines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats
from riskcore.models.modular.model import ModuleFunction
from riskcore.models.tops.model import Tree
from riskcore.report.charts.chart import (
    BLUE,
    GREY,
    VERMILION,
    Axis,
    Box,
    Chart,
    Series,
    Style,
    wrapped,
)

_HEAVIEST_EDGES = 40


def _link(start: Box, end: Box, marked: bool = False) -> Series:
    middle = (start.x + end.x) / 2
    x, y = (start.x, middle, middle, end.x), (start.y, start.y, end.y, end.y)
    return Series("line", x, y, style=Style(BLUE if marked else GREY), size=4 if marked else 1.2)


def _diagram(
    title: str, caption: str, boxes: Sequence[Box], lines: Sequence[Series], row_height: int
) -> Chart:
    right = max(box.x for box in boxes)
    bottom = max(box.y for box in boxes)
    x = Axis(limits=(-0.5, right + 0.5), hidden=True)
    y = Axis(limits=(bottom + 0.55, -0.55), hidden=True)
    height = int(30 + row_height * (bottom + 1))
    return Chart(title, caption, x, y, tuple(lines), tuple(boxes), height, wide=True)


def tree_diagram(
    tree: Tree, texts: Sequence[Sequence[str]], marked_leaf: int | None, title: str
) -> Chart:
    """Draws a tree with its root at the left. `texts` has a few lines for each node."""
    marked = [] if marked_leaf is None else tree.path(marked_leaf)
    depth = max(len(tree.path(leaf)) for leaf in tree.leaves)

    def row(index: int) -> float:
        if children := tree.children(index):
            return float(np.mean([row(child) for child in children]))
        return tree.leaves.index(index)

    boxes = []
    for i, text in enumerate(texts):
        label = wrapped(*text, width=max(16, min(40, 104 // depth)))
        colour = GREY if tree.children(i) else BLUE
        boxes.append(Box(len(tree.path(i)) - 1, row(i), label, colour, i in marked))
    lines = [
        _link(boxes[node.parent], boxes[i], i in marked)
        for i, node in enumerate(tree.nodes)
        if node.parent is not None
    ]
    caption = "Read from the left. Each box has a regression of its own."
    caption += " The bold path is the one in view." if marked else ""
    row_height = 20 + 17 * max(box.text.count("\n") + 1 for box in boxes)
    order = sorted(range(len(boxes)), key=tree.path)
    outline = tuple(replace(boxes[i], text=" · ".join(texts[i])) for i in order)
    return replace(_diagram(title, caption, boxes, lines, row_height), outline=outline)


def modules_diagram(given: Mapping[str, Sequence[str]], outcome: str) -> Chart:
    """`given` has each module's name, and its conditions in words."""
    boxes: list[Box] = []
    lines = []
    modules = []
    row = 0.0
    for name, conditions in given.items():
        inputs = [Box(0, row + i, wrapped(c, width=38)) for i, c in enumerate(conditions)]
        middle = (inputs[0].y + inputs[-1].y) / 2
        modules.append(Box(1, middle, wrapped(name, width=30), VERMILION))
        lines += [_link(box, modules[-1]) for box in inputs]
        boxes += inputs
        row = inputs[-1].y + 1.4
    middle = (modules[0].y + modules[-1].y) / 2
    risk = Box(2, middle, wrapped(f"Risk of {outcome}", width=28), VERMILION, marked=True)
    lines += [_link(module, risk) for module in modules]
    caption = (
        "Conditions decide whether each module is on or off. Together, the modules pick one row "
        "of the risk table."
    )
    height = 16 + 16 * max(box.text.count("\n") + 1 for box in boxes)
    return _diagram("From conditions to risk", caption, [*boxes, *modules, risk], lines, height)


def conflict_diagram(function: ModuleFunction, weights: Floats, states: Sequence[str]) -> Chart:
    """Draws a module's states on the two sides of its cut, with the heaviest conflicts."""
    boxes: dict[int, Box] = {}
    for side in (False, True):
        seen = np.flatnonzero((function.patients > 0) & (function.output == side))
        for row, state in enumerate(seen.tolist()):
            text = f"{'On' if side else 'Off'}: {states[state]}"
            boxes[int(state)] = Box(int(side), row, text, VERMILION if side else GREY)
    upper = np.triu(weights)
    lines = []
    for flat in np.argsort(-upper, axis=None)[: min(_HEAVIEST_EDGES, np.count_nonzero(upper))]:
        a, b = (boxes[int(state)] for state in np.unravel_index(flat, upper.shape))
        size = 0.5 + 6 * float(upper.flat[flat] / upper.max())
        if a.x != b.x:
            lines.append(Series("line", (a.x, b.x), (a.y, b.y), style=Style(VERMILION), size=size))
        else:
            turn = np.linspace(0, np.pi, 15)
            bulge = (2 * a.x - 1) * min(0.45, 0.2 + 0.04 * abs(a.y - b.y)) * np.sin(turn)
            y = a.y + (b.y - a.y) * (1 - np.cos(turn)) / 2
            lines.append(Series("line", a.x + bulge, y, style=Style(GREY, "dot"), size=size))
    cut = upper[function.output[:, None] != function.output].sum() / max(upper.sum(), 1e-12)
    caption = (
        "Each box is a combination of the module's conditions, by their numbers in the truth table. A line is "
        "thicker when more pairs of otherwise alike patients had different outcomes. Solid lines cross the "
        f"cut, and carry {cut:.0%} of the weight."
    )
    title = f"Conflict graph of {function.module.name}"
    return _diagram(title, caption, list(boxes.values()), lines, 42)
