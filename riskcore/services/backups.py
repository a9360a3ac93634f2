"""Backing a workspace up while it is in use, and restoring a ledger that has lost entries."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from riskcore.errors import Flag, InputError
from riskcore.formats.writing import explained, fetch, make_folder, now, patiently, write_file
from riskcore.gate.states import LEAST_TRUST, Change
from riskcore.monitoring.ledger import Ledger, open_ledger
from riskcore.text import counted
from riskcore.workspace import ledger_copies
from riskcore.workspace.catalogue_copy import write_catalogue_copy
from riskcore.workspace.ledger_copies import COPY, LedgerLost, LedgerMark
from riskcore.workspace.project import Project
from riskcore.workspace.storage import (
    CATALOGUE,
    LEDGER,
    assembling,
    connected,
    copy_database,
    ledger_in_memory,
)
from riskcore.workspace.workspace import Workspace


def back_up(workspace: Workspace, folder: Path) -> list[str]:
    """Makes `folder` a workspace that holds all that this one does. Gives what was found damaged.

    Ledgers are copied after the catalogue, so none has fewer entries than the catalogue expects.
    """
    catalogue = workspace.catalogue
    damaged = []
    with assembling(folder) as partial:
        # While the lock is held, no file is added or tidied away. Readers go on.
        with (
            catalogue.open(write=True) as locked,
            connected(catalogue.folder / CATALOGUE) as source,
        ):
            names = {row["id"]: row["name"] for row in catalogue.visible(locked)}
            copy_database(source, partial / CATALOGUE)
            for identifier, name in names.items():
                make_folder(target := partial / "projects" / identifier)
                write_catalogue_copy(locked, identifier, target)
                for digest in Project(catalogue, identifier).needed_files(locked):
                    try:
                        content = fetch(catalogue.project_folder(identifier) / digest)
                    except InputError:
                        damaged.append(f"A stored file of “{name}” is damaged, and was left out.")
                    else:
                        write_file(target / digest, content)
        for identifier, name in names.items():
            project = Project(catalogue, identifier)
            if not _copy_ledger(project, partial / "projects" / identifier / LEDGER):
                damaged.append(
                    f"The ledger of “{name}” is not whole. Restore it, and back up again."
                )
    return damaged


def _copy_ledger(project: Project, target: Path) -> bool:
    try:
        with open_ledger(project) as ledger:
            if ledger_copies.is_whole(ledger.database, project):
                copy_database(ledger.database, target)
                return True
    except LedgerLost:
        pass
    with ledger_in_memory(_best(project, None).path) as database:
        copy_database(database, target)
    return False


@dataclass(frozen=True)
class Rescue:
    path: Path | None  # of the fullest sound copy
    entries: int
    lost: int

    def __str__(self) -> str:
        if not self.lost:
            return f"A sound copy has all of the ledger's entries ({self.entries:,})."
        found = "No sound copy was found" if not self.path else "The fullest sound copy is older"
        return f"{found}, so at least {counted(self.lost, 'ledger row')} would stay lost."


def _best(project: Project, backup: Path | None) -> Rescue:
    paths = [project.path(COPY), project.path(LEDGER)]
    if backup:
        if not (backup / "projects" / project.id).is_dir():
            raise InputError(f"“{backup}” is not a backup that holds this project.")
        paths += [backup / "projects" / project.id / name for name in (LEDGER, COPY)]
    best, most = None, 0
    for path in filter(Path.exists, paths):
        with suppress(InputError), ledger_in_memory(path) as database:
            whole = ledger_copies.is_whole(database, project)
            if whole and (entries := sum(ledger_copies.sizes(database).values())) > most:
                best, most = path, entries
    return Rescue(best, most, max(ledger_copies.mark_of(project).entries - most, 0))


def rescue(project: Project, backup: Path | None = None) -> Rescue:
    """Says what restoring would bring back."""
    try:
        with open_ledger(project) as ledger:
            whole = ledger_copies.is_whole(ledger.database, project)
    except LedgerLost:
        whole = False
    found = _best(project, backup)
    if whole and not _goes_further(found.path, project):
        raise InputError(
            "The ledger is whole, and no copy has all of its patients and more, so there is nothing to restore."
        )
    return found


def _goes_further(path: Path | None, project: Project) -> bool:
    """A full backup may turn up after a loss was accepted. It must hold whatever was entered since."""
    with open_ledger(project) as ledger, ledger_in_memory(path) as database:
        copy = Ledger(database)
        pairs = [(ledger.rows(table), copy.rows(table)) for table in ("records", "outcomes")]
    holds_all = all(own == other[: len(own)] for own, other in pairs)
    return holds_all and any(own != other for own, other in pairs)


def restore(project: Project, backup: Path | None = None, accept_loss: bool = False) -> Rescue:
    """Puts the fullest sound copy in the ledger's place, and sets the damaged file aside.

    Lost entries may have held a pause, so every model is paused if any stay lost.
    """
    mark = ledger_copies.mark_of(project)
    found = rescue(project, backup)
    if found.lost and not accept_loss:
        raise InputError(
            f"{found} Give a later backup",
            Flag("--from"),
            ", or go on without them",
            Flag("--accept-loss"),
            ". The models are then paused, until better outcomes or an override.",
        )
    path = project.path(LEDGER)
    latest = {each.family: each.number for each in (*project.versions(), project.current()) if each}
    with ledger_in_memory(found.path) as database, project.open(write=True) as catalogue:
        if ledger_copies.mark_of(project) != mark:
            raise InputError("Somebody else has just restored the ledger.")
        ledger = Ledger(database)
        before = ledger_copies.sizes(database)
        for family, number in latest.items() if found.lost else ():
            for kind in ("paused", "held"):
                at = ledger.clock()
                change = Change(at, at, family, number, kind, "lost_entries", LEAST_TRUST, 0.0)
                ledger.append_change(change)
        ledger_copies.seal(database, project, before)
        with explained(path):
            aside = f"ledger-damaged-{now()[:23].replace(':', '')}"
            for old in (path, path.with_name(f"{LEDGER}-journal")):
                if old.exists():
                    patiently(os.replace, old, old.with_name(old.name.replace("ledger", aside)))
        copy_database(database, path)
        ledger_copies.set_mark(catalogue, project, LedgerMark(sum(ledger.size()), "restored"))
        loss = f", and accepted the loss of {counted(found.lost, 'row')}" if found.lost else ""
        project.catalogue.record(catalogue, project.id, f"restored the ledger{loss}")
    with open_ledger(project, write=True):  # makes its copy anew
        return found
