"""A project's versions: storing one, knowing it again, and putting it in use."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from riskcore.errors import InputError
from riskcore.formats.mapping import mapping_from_json, mapping_to_json
from riskcore.formats.modelfile import study_to_bytes
from riskcore.formats.patients import held_out_to_bytes, patients_to_bytes
from riskcore.formats.settings import settings_from_json
from riskcore.formats.writing import now, store
from riskcore.inputs.translation import Translation
from riskcore.models.modular.kind import MODULAR
from riskcore.scoring.fingerprint import behave_alike, reworded, words_of
from riskcore.scoring.predictor import Predictor
from riskcore.study.module_names import chosen_names, with_module_names
from riskcore.study.settings import Settings
from riskcore.study.study import Study
from riskcore.study.training.train import HeldOut
from riskcore.study.updating.lineage import Lineage, Relative, lineage_of, share_a_pause
from riskcore.study.updating.recalibration import Patients
from riskcore.workspace import cache
from riskcore.workspace.catalogue import Catalogue


@dataclass(frozen=True)
class Version:
    """One stored study. `model` to `recalibrated_on` are digests, which name the project's files."""

    number: int
    key: str
    label: str
    created: str
    model: str
    data: str | None
    held_out: str | None
    recalibrated_on: str | None  # the patients of its latest recalibration
    family: str
    question: str


@dataclass(frozen=True)
class Versions:
    """The versions of the project `id`, inside one transaction of the catalogue."""

    catalogue: Catalogue
    database: sqlite3.Connection
    id: str

    @property
    def _folder(self) -> Path:
        return self.catalogue.project_folder(self.id)

    def _study(self, model: str) -> Study:
        return cache.study(self._folder / model)

    def all(self) -> list[Version]:
        """Every version, oldest first."""
        query = "SELECT * FROM versions WHERE project = ? ORDER BY number"
        return [Version(*row[1:]) for row in self.database.execute(query, (self.id,))]

    def nearest_first(self) -> list[Version]:
        current = self.catalogue.permit(self.database, self.id)["current"]
        return sorted(self.all(), key=lambda v: (v.number != current, -v.number))

    def alike(self, predictor: Predictor) -> Version | None:
        """Finds the nearest version with these names and labels that has this key, or behaves the same."""
        words, damaged = words_of(predictor.scorer), None
        for version in sorted(self.nearest_first(), key=lambda each: each.key != predictor.key):
            same_key = version.key == predictor.key
            try:
                stored = self._study(version.model).scorer
                if words_of(stored) == words and (
                    same_key or behave_alike(predictor.scorer, stored)
                ):
                    return version
            except InputError:  # a damaged version is known by its key alone
                damaged = damaged or (version if same_key else None)
        return damaged

    def relative_of(self, predictor: Predictor) -> Version | None:
        """Finds the version that is `alike`, or else the latest that would share its pause."""

        def is_kin(version: Version) -> bool:
            try:
                return share_a_pause(self._study(version.model).predictor, predictor)
            except InputError:  # damage to a model's file must not be a way out of its pause
                return version.data == predictor.data_digest and not predictor.scorer.recalibration

        if version := self.alike(predictor):
            return version
        kin = next(filter(is_kin, self.nearest_first()), None)
        return kin and [each for each in self.all() if each.family == kin.family][-1]

    def keyed(self, study: Study) -> Study:
        """Gives the study the key of a version that behaves as it does, so that the same ledger holds.

        A record's key must tell its names and labels, so versions that differ in those never share one.
        """
        if version := self.alike(study.predictor):
            return replace(study, key=version.key)
        is_taken = any(each.key == study.key for each in self.all())
        return replace(study, key=reworded(study.key, study.scorer)) if is_taken else study

    def insert(
        self,
        study: Study,
        label: str,
        source: HeldOut | Version | None,
        recalibrated_on: Patients | None = None,
        in_use: bool = True,
    ) -> None:
        """Stores a study. Its patients come from training, or from the version that it was made from."""
        study = replace(self.keyed(study), pause=None)
        data = risks = patients = None
        if isinstance(source, Version):
            data, risks, patients = source.data, source.held_out, source.recalibrated_on
        elif source:
            data = study.provenance.data_digest
            risks = store(self._folder, held_out_to_bytes(source))
        if recalibrated_on:
            patients = store(self._folder, patients_to_bytes(recalibrated_on))
        number = max((each.number for each in self.all()), default=0) + 1
        created = now()
        model = store(self._folder, study_to_bytes(study, with_corrections=True))
        lineage = astuple(self.lineage(study))
        version = Version(number, study.key, label, created, model, data, risks, patients, *lineage)
        self.enter(version)
        if in_use:
            self._put_in_use(version.number)
        self.catalogue.record(self.database, self.id, f"made version {version.number}: {label}")

    def enter(self, version: Version) -> None:
        """Writes the row of a version whose files are stored already."""
        values = (self.id, *astuple(version))
        places = ", ".join("?" * len(values))
        self.database.execute(f"INSERT OR REPLACE INTO versions VALUES ({places})", values)

    def amend(self, version: Version, change: Callable[[Study], Study]) -> None:
        """Adds results to a version. Its risks and decisions must stay as they are."""
        (stored,) = (each.model for each in self.all() if each.number == version.number)
        study = change(self._study(stored))
        assert study.key == version.key
        self._rewrite(version.number, study)

    def _rewrite(self, number: int, study: Study) -> None:
        digest = store(self._folder, study_to_bytes(study, with_corrections=True))
        query = "UPDATE versions SET model = ? WHERE project = ? AND number = ?"
        self.database.execute(query, (digest, self.id, number))

    def lineage(self, study: Study) -> Lineage:
        """The lineage that a study has, or would have, as a version."""
        return lineage_of(study, list(map(self._relative, self.nearest_first())))

    def _relative(self, version: Version) -> Relative:
        study = None
        with suppress(InputError):
            study = self._study(version.model)
        return Relative(Lineage(version.family, version.question), version.key, version.data, study)

    def use(self, number: int) -> None:
        """Puts an existing version in use, and says so in the audit trail."""
        self._put_in_use(number)
        self.catalogue.record(self.database, self.id, f"put version {number} in use")

    def _put_in_use(self, number: int) -> None:
        """The mapping names the columns and levels of the version in use, so it goes along."""
        query = "SELECT current, mapping FROM projects WHERE id = ?"
        current, stored = self.database.execute(query, (self.id,)).fetchone()
        before = mapping = mapping_from_json(stored)
        if current and (mapping.columns or mapping.levels):
            query = "SELECT number, model FROM versions WHERE project = ?"
            models = dict(self.database.execute(query, (self.id,)).fetchall())
            with suppress(InputError):  # a damaged version must not bar the way to another
                old, new = self._study(models[current]).schema, self._study(models[number]).schema
                mapping = Translation(old, new).mapping(mapping)
        if mapping.levels.keys() != before.levels.keys():
            action = "forgot matches to values whose labels changed"
            self.catalogue.record(self.database, self.id, action)
        query = "UPDATE projects SET current = ?, mapping = ? WHERE id = ?"
        self.database.execute(query, (number, mapping_to_json(mapping), self.id))
        self.name_modules()

    def settings(self) -> Settings:
        return settings_from_json(self.catalogue.permit(self.database, self.id)["settings"])

    def name_modules(self, before: Settings | None = None) -> None:
        """Gives the version in use the modules' names in the settings, which were last `before`."""
        query = (
            "SELECT number, model FROM versions JOIN projects ON id = project "
            "WHERE id = ? AND number = current"
        )
        for number, model in self.database.execute(query, (self.id,)).fetchall():
            with suppress(InputError):  # a damaged version has no names to change
                study = self._study(model)
                if not study.training:
                    continue
                chosen = chosen_names(self.settings(), study.labels)
                withdrawn = chosen_names(before, study.labels) if before else {}
                named = with_module_names(study, chosen, withdrawn)
                if named.model(MODULAR).modules != study.model(MODULAR).modules:
                    self._rewrite(number, named)
