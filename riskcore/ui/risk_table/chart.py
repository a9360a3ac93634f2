"""The risk chart, with checklists whose ticks light up a patient's square."""

from functools import partial

import streamlit as st

from riskcore.models.modular.checklist import Group, Line
from riskcore.models.modular.explanation import risk_chart, rules
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.possible import fewest_ticks, ways_to_answer, with_tick
from riskcore.study.study import Study
from riskcore.ui import state
from riskcore.ui.risk_table import wiring
from riskcore.ui.state import Bound
from riskcore.ui.widgets import actions, draw, fields


def chart(study: Study, horizon: int, stopped: bool) -> None:
    """Draws the checklists beside the risk chart."""
    model = study.model(MODULAR)
    groups = rules.rules_of(study)
    asked = [condition for module in model.modules for condition in module.conditions]
    ways = ways_to_answer(asked, study.phrasing.domain)
    name = f"ticked:{study.key}"
    blank = fewest_ticks([line for group in groups for line in group.lines], ways)
    met = state.draft(name, blank).value

    def tick(line: Line, ticked: bool) -> None:
        # Quick ticks are saved together, so each starts from the latest answers.
        now = state.draft(name, blank)
        now.save(with_tick(now.value, line, ticked, ways))

    def lines(index: int, group: Group) -> None:
        for place, (depth, part) in enumerate(group.outline()):
            with st.container(key=f"depth{depth}-{index}-{place}"):
                if isinstance(part, Line):
                    field = f"{name}:{index}:{place}"
                    fields.tick(part.text, Bound(field, part.holds(met), partial(tick, part), True))
                else:
                    draw.small(part)

    lists, picture = st.columns([2, 3], gap="medium")
    with lists.container(gap="xsmall"):
        for index, (title, group) in enumerate(zip(rules.titles(study), groups, strict=True)):
            side = "on" if model.functions[index].is_on(met) else "off"
            card = st.container(border=True, gap="xxsmall", key=f"checklist-{index}")
            with card:
                draw.title(f"{title} · {side}")
            with card.container(
                horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"
            ):
                with st.container(gap=None):
                    draw.small(rules.lead_of(group))
                    lines(index, group)
                wiring.show(group, met)
    with picture, st.container(key="risk-chart"):
        grid = risk_chart.grid(study, met=met, horizon=horizon, stopped=stopped)
        draw.show(grid, risk_chart.where(study, met, horizon))
        actions.button("Clear the ticks", partial(state.clear, name), any_epoch=True)
