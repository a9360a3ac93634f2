"""The app's navigation and middleware. Start it with `riskcore`, or `streamlit run app.py`."""

import streamlit as st

from riskcore.ui import menu, navigation
from riskcore.ui.server import privacy


def main() -> None:
    navigation.configure()
    navigation.show(st.navigation(menu.pages(), expanded=True))


# With a script in place of `main`, a deep link to a cold server would skip the navigation and sign-in.
app = st.App(
    main,
    middleware=privacy.middleware(),
    lifespan=privacy.lifespan,
    on_script_error=navigation.explain_fault,
)
