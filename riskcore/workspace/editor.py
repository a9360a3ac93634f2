"""The one way to change a project's file or settings: a checked edit, against a known revision."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from riskcore.editing.edit import Edit, NeedsConfirming, checked, listed
from riskcore.editing.files import with_main
from riskcore.editing.references import fitted_to
from riskcore.errors import InputError
from riskcore.models.registry import MODELS
from riskcore.sources.bundles import TableFile, Tables
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, with_chosen
from riskcore.study.updating.staleness import FROM_THE_LEDGER, as_asked
from riskcore.workspace.project import Project
from riskcore.workspace.revisions import HistoryEntry, Revisions
from riskcore.workspace.versions import Version


class Conflict(NeedsConfirming):
    """Somebody else has changed what an edit started from."""

    def __init__(
        self,
        message: str = "The settings were changed elsewhere since this page was drawn. Check them first.",
    ) -> None:
        super().__init__(message)


@dataclass
class Editor:
    """One person's view of a project. `seen` is the revision that they saw, or made themselves."""

    project: Project
    seen: int

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self.project.open(write=True) as database:
            revisions = Revisions(database, self.project.id)
            if revisions.number() != self.seen:
                raise Conflict
            versions = self.project.versions_in(database)
            before = versions.settings()
            yield database
            versions.name_modules(before)
            number = revisions.number()
        self.seen = number
        self.project.tidy()

    def _add(
        self, database: sqlite3.Connection, label: str, data: str | None, settings: Settings
    ) -> None:
        Revisions(database, self.project.id).add(self.project.catalogue.user, label, data, settings)

    def apply(self, edit: Edit, confirmed: bool = False) -> None:
        """Checks outside the transaction, because that may have to read a large file."""
        info = self.project.info()
        if info.revision != self.seen:
            raise Conflict
        source = self.project.file(info.data)
        if (after := checked(edit, info.settings, source, confirmed)) != info.settings:
            with self._writing() as database:
                self._add(database, edit.label, info.data, after)

    def replace_file(self, upload: Upload, settings: Settings) -> None:
        """Takes another file of patients, with the settings that fit it."""
        with self._writing() as database:
            self.project.put_data(database, upload, settings)

    def change_tables(
        self,
        label: str,
        change: Callable[[dict[str, TableFile]], Tables],
        also: Callable[[Settings], Settings] = lambda settings: settings,
        confirmed: bool = False,
    ) -> None:
        """Takes other further tables, which are stored with the file."""
        info = self.project.info()
        old = self.project.upload(str(info.data))
        upload = replace(old, tables=change(dict(old.tables)))
        self._take(label, upload, also(info.settings), confirmed)

    def make_main(self, name: str, confirmed: bool = False) -> None:
        """Lets a further table and the table of patients change places."""
        info = self.project.info()
        upload, sheet = with_main(self.project.upload(str(info.data)), name)
        reading = ReadOptions(sheet=sheet, missing=info.settings.reading.missing)
        bare = Settings(reading, question=info.settings.question, options=info.settings.options)
        if info.settings.preparation != bare.preparation and not confirmed:
            raise NeedsConfirming(
                "That would drop all formulas, conditions on rows and uses of tables."
            )
        self._take(f"Made “{name}” the table of patients", upload, bare, confirmed)

    def _take(self, label: str, upload: Upload, settings: Settings, confirmed: bool) -> None:
        table = settings.table(upload.data, upload.tables)
        settings, lost = fitted_to(table, settings)
        if lost and not confirmed:
            raise NeedsConfirming(f"That would drop {listed(lost)}.")
        with self._writing() as database:
            self._add(database, label, self.project.keep_upload(database, upload), settings)
            self.project.catalogue.record(database, self.project.id, "changed the further tables")

    def steps(self) -> list[HistoryEntry]:
        """The history of edits, oldest first."""
        with self.project.open() as database:
            return Revisions(database, self.project.id).steps()

    def undo(self) -> None:
        """Takes back the latest edit."""
        self._mark([step for step in self.steps() if not step.undone][-1:], undone=True)

    def redo(self) -> None:
        """Makes again the edit that was last undone."""
        self._mark([step for step in self.steps() if step.undone][:1], undone=False)

    def _mark(self, steps: list[HistoryEntry], undone: bool) -> None:
        with self._writing() as database:
            if not steps:
                raise InputError(f"There is nothing to {'undo' if undone else 'redo'}.")
            Revisions(database, self.project.id).mark(steps[0], undone)

    def forget_history(self) -> None:
        """Drops the history, and any replaced file that it kept."""
        with self._writing() as database:
            Revisions(database, self.project.id).forget()

    def can_return_to(self, version: Version) -> bool:
        """Whether the project has the file that a version was trained on."""
        study = self.project.study(version)
        return version.data is not None and study.provenance.file_name != FROM_THE_LEDGER

    def return_to(self, version: Version) -> None:
        """Takes back the file and the settings that a version was trained with."""
        settings = replace(as_asked(self.project.study(version)), gate_target=None)
        label = f"Went back to the file and settings of version {version.number}"
        with self._writing() as database:
            self._add(database, label, version.data, settings)

    def choose_model(self, version: Version, model: str) -> None:
        """Makes a version in which `model` decides, and keeps that choice for later training."""
        project = self.project
        info = project.info()
        title = MODELS[model].title
        study = with_chosen(project.study(version), model)
        with self._writing() as database:
            project.versions_in(database).insert(study, f"chose {title}", version)
            label = f"Chose {title} to decide after later training too"
            self._add(database, label, info.data, replace(info.settings, chosen=model))
