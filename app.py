"""The app's navigation and middleware. Start it with `riskcore`, or `streamlit run app.py`."""

import streamlit as st

from riskcore.ui import navigation
from riskcore.ui.server import privacy

PAGES = {
    "": [("home", "Home", "home")],
    "Build": [
        ("data", "Data", "table"),
        ("train", "Train", "play_circle"),
        ("published", "Published model", "article"),
        ("plan", "Plan a study", "calculate"),
    ],
    "Read": [
        ("performance", "Performance", "verified"),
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


def main() -> None:
    navigation.configure()
    pages = {
        group: [
            st.Page(
                f"pages/{name}.py",
                title=title,
                icon=f":material/{icon}:",
                url_path=name,
                default=name == "home",
            )
            for name, title, icon in entries
        ]
        for group, entries in PAGES.items()
    }
    navigation.show(st.navigation(pages, expanded=True))


# With a script in place of `main`, a deep link to a cold server would skip the navigation and sign-in.
app = st.App(
    main,
    middleware=privacy.middleware(),
    lifespan=privacy.lifespan,
    on_script_error=navigation.explain_fault,
)
