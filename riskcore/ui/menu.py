"""The pages, and which of them the sidebar lists. One that it leaves out keeps its address."""

from contextlib import suppress

import streamlit as st
from streamlit.navigation.page import Page

from riskcore.errors import InputError
from riskcore.models.modular.kind import MODULAR
from riskcore.models.points.explanation import key_in
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.tops.kind import TOPS
from riskcore.ui import state

# Each page's file and address, its title and its icon.
PAGES = {
    "": [("home", "Home", "home")],
    "Build": [
        ("data", "Data", "table"),
        ("train", "Train", "play_circle"),
        ("published", "Published model", "article"),
        ("plan", "Plan a study", "calculate"),
    ],
    "Read": [
        ("performance", "Results", "verified"),
        ("risk_table", "Risk table", "table_rows"),
        ("modules", "Module editor", "edit"),
        ("tree", "Tree", "account_tree"),
        ("equation", "Your regression", "function"),
        ("points", "Points score", "checklist"),
    ],
    "Use": [
        ("patient", "Patient", "person"),
        ("gate", "Gate", "shield"),
        ("new_data", "New data", "upload_file"),
        ("monitor", "Monitor", "monitor_heart"),
        ("report", "Report", "description"),
    ],
}
_OF_ANY_VERSION = {"performance", "patient", "new_data", "monitor", "report"}


def pages() -> dict[str, list[Page]]:
    """Every page, by its group."""
    listed = _that_apply()
    return {
        group: [
            st.Page(
                f"pages/{name}.py",
                title=title,
                icon=f":material/{icon}:",
                url_path=name,
                default=name == "home",
                visibility="visible" if name in listed else "hidden",
            )
            for name, title, icon in entries
        ]
        for group, entries in PAGES.items()
    }


def _that_apply() -> set[str]:
    listed = {"home", "data"}
    with suppress(InputError):  # the page itself tells of a damaged version, or asks for sign-in
        if (project := state.project()) is None:
            return listed | {"published", "plan"}
        info = project.info()
        wanted = {"train": info.data, "published": info.settings.of(PUBLISHED).definition}
        listed |= {name for name, applies in wanted.items() if applies}
        if version := project.current():
            listed |= _OF_ANY_VERSION
            study = project.study(version)
            models = {"risk_table": MODULAR.key, "tree": TOPS.key, "equation": SPECIFIED.key}
            models |= {"points": key_in(study), "published": PUBLISHED.key}
            listed |= {name for name, key in models.items() if key in study.models}
            listed |= {"gate"} if study.has_met_patients else set()
    return listed
