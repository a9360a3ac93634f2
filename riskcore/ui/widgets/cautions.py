"""A version's warnings. Each is spelt out once: on Data if it can be mended there, and else on Results."""

import streamlit as st

from riskcore.monitoring.version_in_use import VersionInUse
from riskcore.report.blocks import Items
from riskcore.report.content.cautions import by_place
from riskcore.text import counted
from riskcore.ui import state
from riskcore.ui.widgets import actions, draw

_ICON = ":material/warning:"


def _of(now: VersionInUse) -> tuple[list[str], list[str]]:
    """Data shows the present file and settings, so it has a version's warnings only while those are its own."""
    on_data = bool(now.info.data and not now.changes and now.info.data == now.version.data)
    return state.computed(
        "cautions", (now.version.model, on_data), lambda: by_place(now.study, on_data)
    )


def link(label: str, page: str, icon: str = _ICON) -> None:
    """Draws a count that leads to where the warnings are spelt out."""

    def go() -> None:
        state.drafts().update({"step": "Checks"} if page == "data" else {"warnings open": True})
        st.switch_page(f"pages/{page}.py", query_params={"project": state.tab().project or ""})

    actions.button(label, go, f"warnings-{label}", any_epoch=True, type="tertiary", icon=icon)


def as_a_count(now: VersionInUse) -> None:
    """For the top of a page. Results has a fold in its place, unless all of them are on Data."""
    results, data = _of(now)
    if data and not results:
        link(f"{counted(len(data), 'warning')} about the data", "data")
    elif results and state.tab().page != "Results":
        link(counted(len(results) + len(data), "warning"), "performance")


def in_full(now: VersionInUse) -> None:
    """For Results."""
    results, data = _of(now)
    if results:
        label = f"{counted(len(results) + len(data), 'warning')} to read before you rely on this"
        with (
            st.container(key="cautions"),
            st.expander(label, "warnings open" in state.drafts(), icon=_ICON),
        ):
            draw.show(Items(results, "warning"))
            if data:
                link(
                    f"{len(data)} more on Data, where you can mend {'them' if data[1:] else 'it'}",
                    "data",
                )
