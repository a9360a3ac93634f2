"""What scoring needs of a project. Importing this loads nothing that trains."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from riskcore.errors import InputError
from riskcore.formats.mapping import mapping_from_json, mapping_to_json
from riskcore.inputs.schema import FileMapping
from riskcore.text import quoted
from riskcore.workspace.catalogue import Catalogue
from riskcore.workspace.catalogue_copy import write_catalogue_copy


@dataclass(frozen=True)
class ProjectFolder:
    """A project's files, and its rows in the catalogue."""

    catalogue: Catalogue
    id: str

    @classmethod
    def named(cls, catalogue: Catalogue, name: str) -> Self:
        """Finds a project by its name or its identifier, and refuses any other name."""
        if identifier := catalogue.find(name):
            return cls(catalogue, identifier)
        with catalogue.open() as database:
            known = quoted(row["name"] for row in catalogue.visible(database)[:10]) or "none"
        raise InputError(
            f"There is no project “{name}”. The workspace has: {known}. Make one with train --project."
        )

    @contextmanager
    def open(self, write: bool = False, as_owner: bool = False) -> Iterator[sqlite3.Connection]:
        """Begins a transaction of the catalogue, if the user may have the project."""
        with self.catalogue.open(write) as database:
            self.catalogue.permit(database, self.id, as_owner)
            yield database
            if write:
                write_catalogue_copy(database, self.id, self.catalogue.project_folder(self.id))

    def path(self, name: str) -> Path:
        """Where one of the project's files is."""
        with self.open():
            return self.catalogue.project_folder(self.id) / name

    def remember(self, mapping: FileMapping) -> None:
        """Keeps a mapping of names and levels for the project's later files."""
        with self.open(write=True) as database:
            query = "UPDATE projects SET mapping = :new WHERE id = :id AND mapping != :new"
            if database.execute(query, {"new": mapping_to_json(mapping), "id": self.id}).rowcount:
                self.catalogue.record(database, self.id, "changed the mapping of new files")

    def mapping(self) -> FileMapping:
        """The mapping of names and levels that the project remembers."""
        with self.catalogue.open() as database:
            return mapping_from_json(self.catalogue.permit(database, self.id)["mapping"])
