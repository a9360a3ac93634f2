"""Ways to start: a file of patients, an example, a model file or an exported project."""

from dataclasses import replace
from pathlib import PurePath

import streamlit as st

from riskcore.cohort.examples import EXAMPLES, Example
from riskcore.errors import InputError
from riskcore.formats.modelfile import study_from_bytes
from riskcore.reading.options import ReadOptions
from riskcore.reading.words import match_names
from riskcore.report.content import Text
from riskcore.study.settings import Settings
from riskcore.study.training import Upload
from riskcore.ui import draw, navigation, state
from riskcore.ui.reading import layout_form
from riskcore.workspace.project import Project
from riskcore.workspace.transfer import import_project


def _start(upload: Upload, settings: Settings, name: str, project: Project | None) -> None:
    if project is None:
        with state.workspace().creating(name) as project:
            project.set_data(upload, settings)
    else:
        project.set_data(upload, settings)
    navigation.go_to("data", project)


def upload_patients(project: Project | None, label: str = "Upload a table of patients") -> None:
    """Takes a file into `project`, or into a new one. One that cannot be read changes nothing."""
    help_text = "CSV or other text, Excel, OpenDocument, SPSS, Stata, SAS or Parquet, with one row a patient."
    file = st.file_uploader(label, key=state.fresh_key("patients"), help=help_text)
    if file is None:
        return
    upload = Upload(file.name, file.getvalue())
    options = state.kept(file.file_id, ReadOptions())
    try:
        with st.spinner("Reading the file"):
            table = Settings(options).table(upload.data)
    except InputError as error:
        draw.say(str(error), "warning")
        layout_form(options, lambda changed: state.keep(file.file_id, changed), file.file_id)
        return
    settings = Settings(reading=options)
    if project and (old := project.info().settings).question.outcome in table.frame:
        settings = replace(
            old, reading=replace(options, columns=old.reading.columns, missing=old.reading.missing)
        )
        asked = old.question
        names = list(table.frame.columns)
        present = {
            part: tuple(n for n in match_names(list(getattr(asked, part)), names) if n in names)
            for part in ("exclude", "include", "subgroups")
        }
        settings = replace(settings, question=replace(asked, **present))  # type: ignore[arg-type]
    state.discard("patients")
    _start(upload, settings, PurePath(file.name).stem, project)


def examples() -> None:
    for place, example in zip(st.columns(len(EXAMPLES)), EXAMPLES.values(), strict=True):
        with place.container(border=True, height="stretch"):
            draw.show(Text(example.title, "title"), Text(example.summary, "small"))
            if st.button(f"Open {example.title[0].lower()}{example.title[1:]}"):
                _open_example(example)


def _open_example(example: Example) -> None:
    upload = Upload(
        f"{example.title}.csv", example.simulate().to_csv(index=False).encode(), simulated=True
    )
    _start(upload, Settings(question=example.question), example.title, None)


def open_saved() -> None:
    file = st.file_uploader(
        "Open a model file (.riskcore) or an exported project (.zip)", key=state.fresh_key("saved")
    )
    if file is None:
        return
    try:
        if file.name.lower().endswith(".zip"):
            project = import_project(state.workspace(), file.getvalue())
        else:
            study = study_from_bytes(file.getvalue())
            with state.workspace().creating(PurePath(file.name).stem) as project:
                project.change_settings(lambda _: study.settings)
                project.add_version(study, "opened from a model file")
    except InputError as error:
        draw.say(str(error), "warning")
        return
    state.discard("saved")
    navigation.go_to("performance" if project.current() else "data", project)
