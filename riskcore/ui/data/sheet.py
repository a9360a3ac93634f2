"""A project's file as the Data page sees it."""

from dataclasses import dataclass

from riskcore.cohort.cohort import Cohort
from riskcore.editing.question import roles_in
from riskcore.errors import InputError
from riskcore.inputs.doubts import Doubt
from riskcore.inputs.labels import Labels
from riskcore.inputs.table import Table
from riskcore.notices import Notice
from riskcore.study.description import Description
from riskcore.study.settings import Settings
from riskcore.workspace.project import Project, ProjectInfo


@dataclass(frozen=True)
class Sheet:
    project: Project
    info: ProjectInfo
    read: Table
    table: Table  # with the columns that are worked out
    roles: dict[str, str]
    labels: Labels
    cohort: Cohort | None
    description: Description | None
    problem: InputError | None  # why there is no cohort

    @classmethod
    def of(cls, project: Project, info: ProjectInfo) -> "Sheet":
        settings = info.settings
        table = read = project.table(str(info.data), settings)
        cohort = description = problem = None
        try:
            table = project.prepared(str(info.data), settings)
            cohort = project.cohort(str(info.data), settings)
            description = project.description(str(info.data), settings)
        except InputError as error:
            problem = error
        roles = roles_in(table, settings)
        labels = Labels.of(table.inputs, settings.reading)
        return cls(project, info, read, table, roles, labels, cohort, description, problem)

    @property
    def settings(self) -> Settings:
        return self.info.settings

    @property
    def doubts(self) -> list[Doubt]:
        """Those in the columns that are used."""
        found = self.project.doubts(str(self.info.data), self.settings)
        return [each for each in found if each.column not in self.unused]

    @property
    def unused(self) -> set[str]:
        """The excluded columns that no formula reads either."""
        read = {name for sources in self.table.made_from.values() for name in sources}
        return {name for name, role in self.roles.items() if role == "excluded"} - read

    @property
    def tables(self) -> dict[str, str]:
        return self.project.table_names(str(self.info.data), self.settings)

    def finding(self, code: str) -> Notice | None:
        found = self.description.findings if self.description else ()
        return next((each for each in found if each.code == code), None)

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, input in self.table.inputs.items() if input.kind in kinds]
