"""A module's function as a small picture: its lines feed a gate, which lights a lamp."""

from base64 import b64encode
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import fmean

import streamlit as st

from riskcore.inputs.conditions import Condition
from riskcore.models.modular.checklist import Group, Line
from riskcore.ui.widgets import assets

_ROW = 22
_COLUMN = 44
_LAMP = 42


@dataclass(frozen=True)
class _Node:
    x: float
    y: float
    is_on: bool
    text: str = ""  # of a gate


@dataclass
class _Wiring:
    met: Collection[Condition]
    lines: list[_Node] = field(default_factory=list)
    gates: list[_Node] = field(default_factory=list)
    wires: list[tuple[_Node, _Node]] = field(default_factory=list)

    def add(self, part: Line | Group) -> _Node:
        if isinstance(part, Line):
            self.lines.append(_Node(7, _ROW * (len(self.lines) + 0.5) + 4, part.holds(self.met)))
            return self.lines[-1]
        fed = list(map(self.add, part.parts))
        if len(fed) == 1:
            return fed[0]
        text = {1: "any", len(fed): "all"}.get(part.needed, f"{part.needed}+")
        is_on = sum(each.is_on for each in fed) >= part.needed
        gate = _Node(
            max(each.x for each in fed) + _COLUMN, fmean(each.y for each in fed), is_on, text
        )
        self.gates.append(gate)
        self.wires += [(each, gate) for each in fed]
        return gate


def show(rule: Group, met: Collection[Condition]) -> None:
    """Draws a rule for a patient who meets these conditions. Its dots are in the checklist's order."""
    if not rule.parts:
        return
    wiring = _Wiring(met)
    last = wiring.add(rule)
    lamp = _Node(last.x + _LAMP, last.y, last.is_on)
    wiring.wires.append((last, lamp))
    svg = assets.render("wiring.svg", wiring=wiring, lamp=lamp, height=_ROW * len(wiring.lines) + 8)
    said = f"A diagram of the rule. The module is {'on' if lamp.is_on else 'off'}."
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    st.html(f'<img class="rc-wiring" alt="{said}" src="{source}">', width="content")
