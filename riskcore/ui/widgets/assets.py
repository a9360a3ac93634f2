"""The app's own style sheet, scripts and templates."""

from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st
from jinja2 import Environment, PackageLoader

_JINJA = Environment(
    loader=PackageLoader("riskcore.ui", "assets"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


@cache
def asset(name: str) -> str:
    return files("riskcore.ui").joinpath("assets", name).read_text("utf-8")


def render(template: str, **values: Any) -> str:
    return _JINJA.get_template(template).render(**values)


def mount(
    script: str, key: str, data: dict[str, Any], reports: str, html: str | None = None
) -> None:
    """Runs a script in the page. What it `reports` is in the session state, under `key`."""
    component = st.components.v2.component(
        f"riskcore_{script}", html=html, js=asset(f"{script}.js"), isolate_styles=False
    )
    callbacks: dict[str, Any] = {f"on_{reports}_change": lambda: None}
    component(key=key, data=data, **callbacks)
