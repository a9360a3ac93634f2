"""A project's file as the Data page sees it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from riskcore.cohort.cohort import Cohort
from riskcore.cohort.question import ROLES
from riskcore.editing.question import roles_in
from riskcore.errors import InputError
from riskcore.inputs.labels import Labels
from riskcore.inputs.outlines import Outline, Outlines
from riskcore.inputs.table import Table
from riskcore.inputs.typos import Typo
from riskcore.study.doubts.doubt import Doubt
from riskcore.study.evidence.description import Description
from riskcore.study.settings import Settings
from riskcore.ui import state
from riskcore.ui.widgets import fields
from riskcore.workspace.cache import StoredFile
from riskcore.workspace.project import Project, ProjectInfo


@dataclass(frozen=True)
class PatientFile:
    """A project's file under its present settings."""

    project: Project
    info: ProjectInfo
    file: StoredFile
    read: Table
    table: Table  # with the columns that are worked out
    roles: dict[str, str]
    labels: Labels
    cohort: Cohort | None
    description: Description | None
    problem: InputError | None  # why there is no cohort
    doubts: tuple[Doubt, ...]
    learns_missing: bool

    @classmethod
    def of(cls, project: Project, info: ProjectInfo) -> "PatientFile":
        """Reads and reviews the file, or finds that done."""
        settings, file = info.settings, project.file(info.data)
        table = read = file.table(settings)
        review = file.review(settings)
        with suppress(InputError):  # the review has the same problem
            table = file.prepared(settings)
        cohort = review.draft
        description = None if cohort is None else project.description(info.data, settings)
        roles = roles_in(table, settings)
        left_out = cohort.left_out if cohort else ()
        roles |= {name: "excluded" for name in left_out if roles[name] == "predictor"}
        labels = Labels.of(table.inputs, settings.reading)
        found = (cohort, description, review.problem, review.doubts, review.learns_missing)
        return cls(project, info, file, read, table, roles, labels, *found)

    @property
    def settings(self) -> Settings:
        """The project's present settings."""
        return self.info.settings

    @property
    def typos(self) -> list[Typo]:
        """Those in the columns that are used."""
        found = self.file.typos(self.settings)
        return [each for each in found if each.column not in self.unused]

    @property
    def unused(self) -> set[str]:
        """The excluded columns that no formula reads either."""
        read = {name for sources in self.table.made_from.values() for name in sources}
        return {name for name, role in self.roles.items() if role == "excluded"} - read

    @property
    def tables(self) -> dict[str, str]:
        """Each further table, with its file's name."""
        return self.file.table_names(self.settings)

    @property
    def questions(self) -> list[Doubt]:
        """The doubts that await an answer."""
        return [each for each in self.doubts if each.is_open]

    def about(self, *codes: str) -> list[Doubt]:
        return [each for each in self.doubts if each.found.code in codes]

    def is_doubted(self, name: str) -> bool:
        """Whether the checks left this column out."""
        why = self.cohort.left_out.get(name) if self.cohort else None
        return why not in (None, "excluded", *ROLES)

    def outline(self, name: str) -> Outline:
        """A column at a glance."""
        table = self.read if name in self.read.inputs else self.table
        return self._outlines.of(table, name)

    @cached_property
    def _outlines(self) -> Outlines:
        return self.file.outlines(self.settings)

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, input in self.table.inputs.items() if input.kind in kinds]

    def pick(
        self, label: str, names: list[str], draft: str, default: str | None = None, **style: Any
    ) -> str | None:
        """Offers one of these columns, by its label. The tab keeps the choice as a `draft`."""
        return fields.choice(label, names, state.draft(draft, default), self.labels, **style)
