"""The part of a ledger that concerns one version, and its records in that version's terms."""

import json
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import pandas as pd

from riskcore.cohort.cohort import Cohort
from riskcore.errors import InputError
from riskcore.inputs.translation import Translation
from riskcore.scoring.scorer import Scores
from riskcore.sources.files import cells_of
from riskcore.study.study import Study
from riskcore.study.updating.column_definitions import Definitions
from riskcore.workspace.project import Project
from riskcore.workspace.versions import Version

BY_LABEL = "(given by label)"  # among a record's inputs, it lists those that came as no code


class NotAVersion(InputError):
    """A model was given with a project that does not have it."""

    def __init__(self, project: Project) -> None:
        super().__init__(
            f"This model is not a version of the project “{project.info().name}”, so its ledger says "
            "nothing about it."
        )


@dataclass(frozen=True)
class Scope:
    """One version of a project, among the others that share its ledger."""

    project: Project
    version: Version
    study: Study
    versions: list[Version]
    current: int | None
    unstored: Cohort | None = None  # the recalibration patients of a study that is no version yet

    @classmethod
    def of(cls, project: Project, study: Study) -> "Scope":
        """Finds the version that a study is, and refuses a study that is none."""
        if (version := project.version_of(study)) is None:
            raise NotAVersion(project)
        known = study if study.key == version.key else replace(study, key=version.key)
        current = project.current()
        return cls(project, version, known, project.versions(), current.number if current else None)

    def at(self, version: Version) -> "Scope":
        return replace(self, version=version, study=self.project.study(version), unstored=None)

    @property
    def in_use(self) -> bool:
        return self.version.number == self.current

    @property
    def family_keys(self) -> set[str]:
        return {each.key for each in self.versions if each.family == self.version.family}

    @property
    def question_keys(self) -> set[str]:
        """The keys of the versions that share this one's outcomes."""
        return {each.key for each in self.versions if each.question == self.version.question}

    def stored(self, version: Version) -> Study | None:
        """Another version's study, unless it is damaged."""
        try:
            return self.project.study(version)
        except InputError:
            return None

    def _translation(self, version: Version) -> Translation | None:
        """Leaves out what another formula or window gave, unless the risks show that it is the same."""
        if (old := self.stored(version)) is None:  # its patients stay as recorded
            return None
        made_alike = old.settings.preparation == self.study.settings.preparation
        if (made_alike or version.key == self.study.key) and old.schema == self.study.schema:
            return None
        plain = Translation(old.schema, self.study.schema)
        then, now = Definitions(old), Definitions(self.study)

        def same(name: str, new_name: str) -> bool:
            if any(map(plain.moves_a_label, old.scorer.behind.get(name, ()))):
                return False
            return version.family == self.version.family or then.agree(name, now, new_name)

        return Translation(old.schema, self.study.schema, same)

    def _recorded_under(self, key: str, at: str) -> Version | None:
        """Earlier releases gave one key to versions with different labels, so the time decides."""
        keyed = [each for each in self.versions if each.key == key]
        return next((each for each in keyed[::-1] if each.created <= at), next(iter(keyed), None))

    def inputs(self, records: pd.DataFrame, as_scored: bool = False) -> list[dict[str, Any]]:
        """Gives what was recorded, under any version, in this version's names and labels.

        An input that was not entered is missing or, `as_scored`, the value that stood in for it.
        """
        version_of, translation_of = cache(self._recorded_under), cache(self._translation)
        found = []
        rows = records[["model", "at", "inputs", "assumed"]].to_numpy().tolist()
        for key, at, text, assumed in rows:
            values = json.loads(text) | (json.loads(assumed) if as_scored else {})
            by_label = values.pop(BY_LABEL, ())
            translation = (version := version_of(key, at)) and translation_of(version)
            found.append(translation.values(values, by_label) if translation else values)
        return found

    def scores(self, patients: list[dict[str, Any]]) -> Scores:
        frame = pd.DataFrame(patients, columns=self.study.scorer.predictors)
        return self.study.scorer.score(cells_of(frame, converted=True))
