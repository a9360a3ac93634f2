"""One project: its file of patients, its settings, and every version of its models."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from riskcore.cohort.cohort import Cohort
from riskcore.errors import InputError
from riskcore.formats.mapping import mapping_from_json
from riskcore.formats.settings import manuscript_from_json, manuscript_to_json, settings_from_json
from riskcore.formats.writing import fetch, patiently, store
from riskcore.inputs.schema import FileMapping
from riskcore.models.protocol import Risks
from riskcore.models.published.kind import PUBLISHED
from riskcore.scoring.predictor import Predictor
from riskcore.sources.normalisation import tidy
from riskcore.study.evidence.description import Description
from riskcore.study.manuscript import Manuscript
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.study.training.train import HeldOut, Upload
from riskcore.study.updating.lineage import Lineage
from riskcore.study.updating.recalibration import Patients
from riskcore.workspace import cache
from riskcore.workspace.catalogue_copy import CATALOGUE_COPY
from riskcore.workspace.project_folder import ProjectFolder
from riskcore.workspace.revisions import Revisions
from riskcore.workspace.versions import Version, Versions

_IN_USE = """
SELECT data FROM projects WHERE id = :id
UNION SELECT data FROM revisions WHERE project = :id
UNION SELECT data FROM versions WHERE project = :id
UNION SELECT model FROM versions WHERE project = :id
UNION SELECT held_out FROM versions WHERE project = :id
UNION SELECT recalibrated_on FROM versions WHERE project = :id
UNION SELECT data FROM runs WHERE id = (SELECT max(id) FROM runs WHERE project = :id)
"""
_UPLOAD = "SELECT name, simulated FROM uploads WHERE project = ? AND digest = ?"


@dataclass(frozen=True)
class ProjectInfo:
    """A project's row in the catalogue."""

    id: str
    name: str
    owner: str | None
    updated: str
    settings: Settings
    data: str | None  # the digest of the file of patients, if there is one
    file_name: str
    simulated: bool
    current: int | None  # the version in use
    mapping: FileMapping  # of new files
    revision: int  # of the file and the settings

    @classmethod
    def of(cls, database: sqlite3.Connection, row: sqlite3.Row) -> "ProjectInfo":
        """Reads the row, with its file's name and its revision."""
        upload = database.execute(_UPLOAD, (row["id"], row["data"])).fetchone()
        name, simulated = upload or ("", False)
        settings = settings_from_json(row["settings"])
        return cls(
            row["id"],
            row["name"],
            row["owner"],
            row["updated"],
            settings,
            row["data"],
            name,
            bool(simulated),
            row["current"],
            mapping_from_json(row["mapping"]),
            Revisions(database, row["id"]).number(),
        )


@dataclass(frozen=True)
class Project(ProjectFolder):
    """A project with its patients, settings and versions."""

    def store(self, content: bytes) -> str:
        """Keeps a file. Call this while writing, so that nobody tidies it away before a row names it."""
        return store(self.catalogue.project_folder(self.id), content)

    def needed_files(self, database: sqlite3.Connection) -> set[str]:
        """The digests of the stored files that anything still names."""
        return {digest for (digest,) in database.execute(_IN_USE, {"id": self.id}) if digest}

    def tidy(self) -> None:
        """Removes replaced files, and any half-written one. One that is held open goes next time."""
        with self.open(write=True) as database:
            used = {CATALOGUE_COPY, *self.needed_files(database)}
            for path in self.catalogue.project_folder(self.id).iterdir():
                if path.name not in used and not path.name.startswith("ledger"):
                    try:
                        patiently(Path.unlink, path)
                    except (PermissionError, FileNotFoundError):
                        continue
                    query = "DELETE FROM uploads WHERE project = ? AND digest = ?"
                    database.execute(query, (self.id, path.name))

    def info(self) -> ProjectInfo:
        """The project as it now is."""
        with self.catalogue.open() as database:
            return ProjectInfo.of(database, self.catalogue.permit(database, self.id))

    def rename(self, name: str) -> None:
        """Refuses a name that another of the user's projects has."""
        name = tidy(name)
        with self.open(write=True, as_owner=True) as database:
            others = (row for row in self.catalogue.visible(database) if row["id"] != self.id)
            if not name or name in {row["name"] for row in others}:
                raise InputError("Give the project a name that no other project of yours has.")
            database.execute("UPDATE projects SET name = ? WHERE id = ?", (name[:120], self.id))

    def keep_upload(self, database: sqlite3.Connection, upload: Upload) -> str:
        """Stores a file of patients, and gives its digest."""
        digest = self.store(upload.stored)
        values = (self.id, digest, upload.name, upload.simulated)
        database.execute("INSERT OR REPLACE INTO uploads VALUES (?, ?, ?, ?)", values)
        return digest

    def put_data(self, database: sqlite3.Connection, upload: Upload, settings: Settings) -> None:
        digest = self.keep_upload(database, upload)
        label = f"Uploaded “{upload.name}”"
        Revisions(database, self.id).add(self.catalogue.user, label, digest, settings)
        self.catalogue.record(database, self.id, "uploaded patients")

    def set_data(
        self, upload: Upload, settings: Settings, trained: tuple[Study, HeldOut] | None = None
    ) -> None:
        """Takes a file and its settings, with any study that was trained on them."""
        with self.open(write=True) as database:
            self.put_data(database, upload, settings)
            if trained:
                self.versions_in(database).insert(trained[0], "trained", trained[1])
        self.tidy()

    def upload(self, digest: str) -> Upload:
        """Reads a stored file of patients as it came."""
        with self.open() as database:
            name, simulated = database.execute(_UPLOAD, (self.id, digest)).fetchone()
        return Upload.of_stored(name, fetch(self.path(digest)), bool(simulated))

    def file(self, digest: str | None) -> cache.StoredFile:
        """The stored file of patients that has this digest."""
        return cache.StoredFile(self.path(str(digest)))

    def description(self, digest: str | None, settings: Settings) -> Description:
        """Describes the cohort, with the sample size that the author's expectation gives."""
        found = self.file(digest).description(settings)
        if not (expected := self.manuscript().expected):
            return found
        size = found.size_for(settings.question, expected, found.sample_size.parameters)
        return replace(found, sample_size=size)

    def versions(self) -> list[Version]:
        """Every version, oldest first."""
        with self.open() as database:
            return self.versions_in(database).all()

    def versions_in(self, database: sqlite3.Connection) -> Versions:
        """The versions, inside a transaction."""
        return Versions(self.catalogue, database, self.id)

    def current(self) -> Version | None:
        """The version in use, if any."""
        with self.open() as database:
            number = self.catalogue.permit(database, self.id)["current"]
            versions = self.versions_in(database).all()
        return next((version for version in versions if version.number == number), None)

    def study(self, version: Version) -> Study:
        """A version's study, with the project's manuscript in place of any that it was stored with."""
        with self.open() as database:
            manuscript = self._manuscript_in(database)
        return cache.study_with(self.catalogue.project_folder(self.id) / version.model, manuscript)

    def _manuscript_in(self, database: sqlite3.Connection) -> str:
        query = "SELECT content FROM manuscripts WHERE project = ?"
        row = database.execute(query, (self.id,)).fetchone()
        return row[0] if row else "{}"

    def manuscript(self) -> Manuscript:
        """The author's text and choices for the report."""
        with self.open() as database:
            return manuscript_from_json(self._manuscript_in(database))

    def revise(self, change: Callable[[Manuscript], Manuscript]) -> None:
        """Changes the manuscript."""
        with self.open(write=True) as database:
            before = manuscript_from_json(self._manuscript_in(database))
            if (after := change(before)) == before:
                return
            values = (self.id, manuscript_to_json(after))
            database.execute("INSERT OR REPLACE INTO manuscripts VALUES (?, ?)", values)
            below = after.hide_below
            hiding = f"hid counts under {below}" if below else "showed all counts"
            action = hiding if below != before.hide_below else "edited the manuscript"
            self.catalogue.record(database, self.id, action)

    def held_out(self, version: Version) -> tuple[Cohort, Risks] | None:
        """The patients that a version was trained on, with their held-out risks."""
        if version.data is None or version.held_out is None:
            return None
        return cache.patients(*map(self.path, (version.model, version.data, version.held_out)))

    def doubtful_share(self, version: Version) -> float | None:
        """The share of those patients who would be referred for their inputs, if their file came as new."""
        if version.data is None or version.held_out is None:
            return None
        return cache.doubtful_share(
            *map(self.path, (version.model, version.data, version.held_out))
        )

    def recalibration_patients(self, version: Version) -> tuple[Cohort, Risks] | None:
        """The patients of a version's latest recalibration, with their held-out risks."""
        if version.recalibrated_on is None:
            return None
        return cache.recalibration(self.path(version.model), self.path(version.recalibrated_on))

    def gate_patients(self, version: Version) -> tuple[Cohort, Risks] | None:
        """The patients that a version's gate was planned on, with their held-out risks."""
        if self.study(version).recalibrated_on:
            return self.recalibration_patients(version)
        return self.held_out(version)

    def has_gate_patients(self, version: Version) -> bool:
        """Whether `gate_patients` has any, without reading them."""
        recalibrated = self.study(version).recalibrated_on
        return bool(version.recalibrated_on if recalibrated else version.held_out)

    def learnt_from(self, version: Version) -> tuple[Cohort | None, Cohort | None]:
        """A version's training patients and recalibration patients, where the project has them."""
        training, recalibration = self.held_out(version), self.recalibration_patients(version)
        return training[0] if training else None, recalibration[0] if recalibration else None

    def version_of(self, study: Study) -> Version | None:
        """Finds the version that behaves as a study does. The one in use comes first."""
        with self.open() as database:
            return self.versions_in(database).alike(study.predictor)

    def relative_of(self, predictor: Predictor) -> Version | None:
        """Finds the version that behaves as a model file does, or else the latest of its family."""
        with self.open() as database:
            return self.versions_in(database).relative_of(predictor)

    def previous_table(self, version: Version) -> Study | None:
        """The latest earlier version that came from another training run."""
        trained = (v for v in self.versions() if v.held_out not in (None, version.held_out))
        earlier = [each for each in trained if each.number < version.number]
        return self.study(earlier[-1]) if earlier and self.study(version).training else None

    def add_version(
        self,
        study: Study,
        label: str,
        source: HeldOut | Version | None = None,
        recalibrated_on: Patients | None = None,
    ) -> None:
        """Stores a study as a new version, and puts it in use."""
        with self.open(write=True) as database:
            self.versions_in(database).insert(study, label, source, recalibrated_on)

    def add_defined(self, study: Study) -> None:
        """Puts a published model in use. Later training will be compared with it."""
        with self.open(write=True) as database:
            info = ProjectInfo.of(database, self.catalogue.permit(database, self.id))
            kept = info.settings.with_options(PUBLISHED, study.settings.of(PUBLISHED))
            if (settings := kept if info.data else study.settings) != info.settings:
                label = f"Entered the published model “{study.provenance.file_name}”"
                Revisions(database, self.id).add(self.catalogue.user, label, info.data, settings)
            self.versions_in(database).insert(study, "published", None)

    def lineage(self, study: Study) -> Lineage:
        """The lineage that a study would have as a version."""
        with self.open() as database:
            versions = self.versions_in(database)
            return versions.lineage(versions.keyed(study))

    def amend(self, version: Version, change: Callable[[Study], Study]) -> None:
        """Adds results to a version, whose risks and decisions stay as they are."""
        with self.open(write=True) as database:
            self.versions_in(database).amend(version, change)

    def use(self, version: Version) -> None:
        """Puts an existing version in use."""
        with self.open(write=True) as database:
            self.versions_in(database).use(version.number)

    def shared_with(self) -> list[str]:
        """The addresses of those who may use it, besides its owner."""
        with self.open() as database:
            query = "SELECT user FROM shares WHERE project = ? ORDER BY 1"
            return [user for (user,) in database.execute(query, (self.id,))]

    def share(self, users: list[str]) -> None:
        """Shares the project with these people, and no longer with any others."""
        users = sorted({user.strip().lower() for user in users} - {""})
        with self.open(write=True, as_owner=True) as database:
            database.execute("DELETE FROM shares WHERE project = ?", (self.id,))
            rows = [(self.id, user) for user in users]
            database.executemany("INSERT INTO shares VALUES (?, ?)", rows)
            self.catalogue.record(database, self.id, f"shared with {', '.join(users) or 'nobody'}")

    def record(self, action: str) -> None:
        """Adds an action to the audit trail."""
        with self.open(write=True) as database:
            self.catalogue.record(database, self.id, action)

    def audit_trail(self) -> list[tuple[str, str | None, str]]:
        """Lists when, who and what, the latest first."""
        with self.open() as database:
            query = "SELECT at, user, action FROM audit WHERE project = ? ORDER BY rowid DESC"
            return [tuple(row) for row in database.execute(query, (self.id,))]
