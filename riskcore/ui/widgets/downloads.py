"""Downloads. A file is made after the click, from the page as it then is."""

import re
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import streamlit as st

from riskcore.errors import InputError
from riskcore.exports.result_tables import for_excel, to_csv
from riskcore.exports.xlsx_table import to_workbook
from riskcore.ui import state
from riskcore.ui.server.deployment import Deployment
from riskcore.ui.server.privacy import download_tag
from riskcore.ui.widgets import actions, fields
from riskcore.workspace.project import Project

_MIME = {
    "csv": "text/csv",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "html": "text/html",
    "json": "application/json",
    "pdf": "application/pdf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}
_SECONDS_TO_FETCH = 120
_LONGEST_NAME = 40


@dataclass(frozen=True)
class _Download:
    token: str
    content: bytes
    at: float


def button(
    project: Project,
    label: str,
    name: str,
    build: Callable[[], bytes],
    place: str = "",
    primary: bool = False,
) -> None:
    """Only a file that could be made enters the audit trail."""
    made = state.held("downloads", dict[str, _Download]())

    def make() -> None:
        fields.require_accepted()
        content: list[bytes] = []
        if refusal := actions.attempt(lambda: content.append(build())):
            raise InputError("No file was made. ", *refusal.args)
        project.record(f"downloaded {name}")
        made[name] = _Download(secrets.token_hex(3), content[0], time.monotonic())

    look = "primary" if primary else "secondary"
    icon = ":material/download:"
    actions.button(label, make, f"download:{name}", place, "Making the file", icon=icon, type=look)
    if name in made and time.monotonic() - made[name].at > _SECONDS_TO_FETCH:
        del made[name]
    if name in made:
        _hand_over(project, name, made[name])


def table(
    project: Project,
    what: str,
    stem: str,
    frame: Callable[[bool], pd.DataFrame],
    place: str = "",
    primary: bool = False,
) -> None:
    """Offers a table as a workbook and as CSV. `frame` is told whether to type it for a workbook."""

    def workbook() -> bytes:
        return to_workbook(frame(True), project.catalogue.folder)

    def csv() -> bytes:
        return for_excel(to_csv(frame(False)))

    with st.container(horizontal=True, width="content"):
        button(project, f"{what} for Excel", f"{stem}.xlsx", workbook, place or stem, primary)
        button(project, f"{what} as CSV", f"{stem}.csv", csv, place or stem)
    if not place:
        actions.answer(stem)


def _hand_over(project: Project, name: str, made: _Download) -> None:
    """Draws a hidden button, which the page's script clicks once."""
    stem, suffix = name.rsplit(".", 1)
    tag = f"-{download_tag(st.context.cookies, project)}" if Deployment.current().sign_in else ""
    # Streamlit's addresses hash only samples of a large file, so the name must differ each time.
    whose = "-".join(re.findall(r"[^\W_]+", project.info().name))[:_LONGEST_NAME]
    file_name = f"{whose}-{stem}-{made.token}{tag}.{suffix}"
    mime = _MIME.get(suffix, "application/octet-stream")
    key = f"made-{made.token}"
    st.download_button(
        "Save", made.content, file_name.lstrip("-"), mime, key=key, on_click="ignore"
    )
