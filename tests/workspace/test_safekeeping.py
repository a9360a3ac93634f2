import shutil
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from riskcore import InputError
from riskcore.monitoring.ledger import history
from riskcore.monitoring.pauses import status_of
from riskcore.monitoring.version_in_use import version_in_use
from riskcore.services.backups import back_up, restore
from riskcore.workspace import ledger_copies
from riskcore.workspace.ledger_copies import COPY, LedgerLost
from riskcore.workspace.workspace import Workspace
from tests.formats.test_stored import STORED
from tests.monitoring.clinic import NEW, WORSE, named
from tests.workspace.damage import DAMAGE


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_ledger_that_has_lost_entries_gives_no_decision_until_it_is_restored(paused, damage):
    project = paused.project
    entries = history(project)
    DAMAGE[damage](project.path("ledger.sqlite"))
    for use in (lambda: paused.status, lambda: paused.patients(named(NEW[:1], "one"))):
        with pytest.raises(LedgerLost):
            use()
    with pytest.raises(InputError, match="gives no decisions"):
        _ = version_in_use(project, project.info()).paused
    assert restore(project).lost == 0
    assert paused.status.paused and history(project).equals(entries)
    with pytest.raises(InputError, match="nothing to restore"):
        restore(project)


def test_an_older_copy_is_refused_and_going_on_from_it_pauses_the_model(
    clinic, workspace, tmp_path
):
    project = clinic.project
    clinic.patients(WORSE)
    back_up(workspace, tmp_path / "early")
    clinic.outcomes(WORSE)
    back_up(workspace, tmp_path / "late")

    def put_back():
        shutil.copy(tmp_path / "early/projects" / project.id / "ledger.sqlite", project.path(""))
        project.path(COPY).unlink()

    put_back()
    with pytest.raises(LedgerLost, match="lost its latest entries"):
        _ = clinic.status
    with pytest.raises(InputError, match="would stay lost"):
        restore(project)
    restore(project, tmp_path / "late")
    assert (clinic.status.state, clinic.status.counted > 500) == ("paused", True)
    put_back()
    restore(project, accept_loss=True)
    assert (clinic.status.state, clinic.status.counted) == ("paused", 0)
    assert clinic.monitoring.pause.cause == "lost_entries"
    assert any("accepted the loss" in action for _, _, action in project.audit_trail())
    assert clinic.status.why == "paused_by_loss"
    restore(project, tmp_path / "late")
    assert (clinic.status.why, clinic.status.counted > 500) == ("paused", True)


def test_a_project_can_go_on_when_every_copy_is_gone(paused):
    for name in ("ledger.sqlite", COPY):
        paused.project.path(name).unlink()
    restore(paused.project, accept_loss=True)
    assert (paused.status.state, paused.monitoring.recorded) == ("paused", 0)


def test_a_damaged_copy_is_made_anew_at_the_next_entry(paused):
    DAMAGE["cut short"](paused.project.path(COPY))
    paused.patients(named(NEW[:1], "one"))
    paused.project.path("ledger.sqlite").unlink()
    restore(paused.project)
    assert paused.monitoring.recorded == 601


def test_a_stored_status_that_was_edited_is_not_believed(paused):
    with closing(sqlite3.connect(paused.project.path("ledger.sqlite"))) as database, database:
        database.execute("UPDATE worked_out SET value = replace(value, 'paused', 'answering')")
    assert paused.status.paused


def test_a_workspace_that_cannot_be_written_still_gives_its_state(paused, monkeypatch):
    def refuse(*_):
        raise InputError("read-only")

    paused.retarget(0.9)
    monkeypatch.setattr(ledger_copies, "commit", refuse)
    assert paused.status.paused and paused.monitoring.recorded == 600


@pytest.mark.slow
def test_a_backup_that_is_made_during_imports_opens_whole(paused, workspace, tmp_path):
    with ThreadPoolExecutor(1) as pool:
        writing = pool.map(lambda n: paused.both(named(WORSE[:50], f"batch{n}")), range(8))
        for number in range(4):
            assert back_up(workspace, tmp_path / f"backup{number}") == []
        list(writing)
    for number in range(4):
        copy = Workspace(tmp_path / f"backup{number}").named("study")
        assert status_of(copy, copy.study(copy.current())).paused
        assert len(history(copy)) % 50 == 0 and len(copy.held_out(copy.current())[0]) == 2000


@pytest.mark.parametrize("damage", ["deleted", "cut short"])
def test_a_ledger_that_was_lost_under_format_1_is_refused_too(tmp_path, damage):
    zipfile.ZipFile(STORED / "format-1-workspace.zip").extractall(tmp_path)
    DAMAGE[damage](next(tmp_path.rglob("ledger.sqlite")))
    with pytest.raises(LedgerLost):
        history(Workspace(tmp_path).named("Simulated"))
