"""Ways to start: a file of patients, an example, a model file or an exported project."""

from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

import streamlit as st

from riskcore.cohort.example_extract import EXTRACT
from riskcore.cohort.examples import EXAMPLES, ExampleCohort
from riskcore.editing.files import sorted_out, with_likely_sheet
from riskcore.errors import InputError
from riskcore.formats.modelfile import study_from_bytes
from riskcore.report.blocks import Text
from riskcore.services.transfer import import_project, open_model
from riskcore.sources.archives import own_kind
from riskcore.sources.bundles import TableFile
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from riskcore.ui import navigation, state
from riskcore.ui.widgets import actions, draw
from riskcore.ui.widgets.file_options import UploadOptions, layout_form

FORMATS = "CSV or other text, Excel, OpenDocument, SPSS, Stata, SAS or Parquet. Several tables can go in together."


@dataclass(frozen=True)
class File:
    """An uploaded file."""

    id: str
    name: str
    data: bytes

    @property
    def as_table(self) -> TableFile:
        return TableFile(self.name, self.data)


def id_of(files: list[File]) -> str:
    return "+".join(file.id for file in files)


def uploader(label: str, key: str, help_text: str | None = None) -> File | None:
    """Takes a file. A model file or an exported project is opened, whichever uploader it lands in."""
    given = st.file_uploader(label, key=state.fresh_key(key), help=help_text)
    if given is None:
        return None
    file = File(given.file_id, given.name, given.getvalue())
    if kind := own_kind(file.data):
        _open_saved(file, kind, key)
    return None if kind else file


def uploader_of_several(
    label: str, key: str, help_text: str | None = None, adding: bool = False
) -> list[File]:
    """Takes files. Unless one is `adding`, those that came last take the place of the earlier ones."""
    fresh = state.fresh_key(key)
    given = st.file_uploader(label, accept_multiple_files=True, key=fresh, help=help_text)
    present = [each.file_id for each in given]
    seen, latest = state.held(f"batch:{key}", (list[str](), list[str]()))
    new = [each for each in present if each not in seen]
    latest = new or [each for each in latest if each in present]
    state.hold(f"batch:{key}", (present, latest))
    taken = (each for each in given if adding or each.file_id in (latest or present))
    files = [File(each.file_id, each.name, each.getvalue()) for each in taken]
    for file in files:
        if kind := own_kind(file.data):
            _open_saved(file, kind, key)
            return []
    return files


def _open_saved(file: File, kind: str, key: str) -> None:
    try:
        if kind == "exported project":
            project = import_project(state.workspace(), file.data)
        else:
            study = study_from_bytes(file.data)
            project = open_model(state.workspace(), PurePath(file.name).stem, study)
    except InputError as error:
        actions.warn(error)
        return
    state.discard(key)
    if state.tab().page != "Home":
        told = f"“{file.name}” is a riskcore {kind}, so it was opened as a project of its own."
        state.note(state.TOP, f"{told} Your other projects are on Home.")
    navigation.go_to("performance" if project.current() else "data", project)


def _start(upload: Upload, settings: Settings, name: str) -> None:
    with state.workspace().creating(name) as project:
        project.set_data(upload, settings)
    navigation.go_to("data", project)


def new_project(label: str, key: str = "patients") -> None:
    """Takes a file into a new project. One that cannot be read changes nothing."""
    if not (files := uploader_of_several(label, key, FORMATS if key == "patients" else None)):
        return
    reading = UploadOptions(id_of(files))
    try:
        with st.spinner("Reading the file"):
            upload = sorted_out([file.as_table for file in files])
            settings = Settings(with_likely_sheet(upload.data, reading.options))
            settings.table(upload.data)
    except InputError as error:
        actions.warn(error)
        layout_form(reading.options, reading.apply, reading.file_id)
        return
    state.discard(key)
    _start(upload, settings, PurePath(upload.name).stem)


def examples() -> None:
    """Offers the simulated examples."""
    offered = [*EXAMPLES.values(), EXTRACT]
    for place, example in zip(st.columns(len(offered)), offered, strict=True):
        with place.container(border=True, height="stretch"):
            draw.show(Text(example.title, "title"), Text(example.summary, "small"))
            label = f"Open {example.title[0].lower()}{example.title[1:]}"
            actions.button(label, partial(_open_example, example), any_epoch=True)


def _open_example(example: ExampleCohort) -> None:
    tables = {
        name: TableFile(f"{name}.csv", simulate().to_csv(index=False).encode())
        for name, simulate in example.tables.items()
    }
    data = example.simulate().to_csv(index=False).encode()
    settings = Settings(preparation=example.preparation, question=example.question)
    _start(Upload(f"{example.title}.csv", data, True, tables), settings, example.title)
