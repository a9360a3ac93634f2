import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from riskcore import InputError
from riskcore.formats.modelfile import study_to_bytes
from riskcore.jobs import cores
from riskcore.jobs.cores import Cores
from riskcore.study.training.train import train
from riskcore.validation.running import run_by


def met(folder, act, task):
    """This process waits until a helper has taken a task, so that both are sure to have some."""
    if is_helper := os.getpid() != int(folder.name):
        (folder / "helped").touch()
    deadline = time.monotonic() + 60
    while not (folder / "helped").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return act(task, is_helper)


def together(runner, folder, act, tasks):
    (folder := folder / str(os.getpid())).mkdir(parents=True)
    return runner(partial(met, folder, act), tasks, 0)


def named(task, is_helper):
    return task, is_helper


def refused_from_two(task, _):
    if task >= 2:
        raise InputError(f"Task {task} is refused.")


def fatal_to_a_helper(task, is_helper):
    return os._exit(1) if is_helper else task


def fitted(fit, task, _):
    return fit(task)


def test_a_helper_changes_no_result_no_error_and_no_order(heart, tmp_path):
    with closing(Cores(2)) as two:
        tasks, helped = zip(*together(two, tmp_path / "a", named, range(9)), strict=True)
        assert tasks == tuple(range(9)) and set(helped) == {False, True}

        def runner(fit, tasks, _):
            return together(two, tmp_path / str(len(tasks)), partial(fitted, fit), tasks)

        with run_by(runner):
            study, held_out = train(heart.upload, heart.study.settings, resamples=2)
        alone, _ = train(heart.upload, heart.study.settings, resamples=2)
        assert study_to_bytes(study) == study_to_bytes(alone)
        np.testing.assert_equal(held_out.risks, heart.held_out.risks)

        with pytest.raises(InputError, match="Task 2 is"):
            list(together(two, tmp_path / "b", refused_from_two, range(9)))
        assert list(together(two, tmp_path / "c", fatal_to_a_helper, range(9))) == list(range(9))
        assert list(two(abs, [-1, -2], 0)) == [1, 2]


@pytest.mark.parametrize(
    ("limit", "expected"), [("max", 8), ("20000000000", 8), ("6000000000", 4), ("1000", 1)]
)
def test_fits_at_once_stay_within_the_free_memory(limit, expected, tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text(f"{limit}\n")
    (tmp_path / "memory.stat").write_text("anon 1000000000\nfile 4000000000\n")
    monkeypatch.setattr(cores, "_CONTAINER", tmp_path)
    ten = psutil.virtual_memory()._replace(available=1e10)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: ten)
    assert cores._room_for(1e9) == expected


def test_no_helper_is_asked_or_awaited_for_a_fit_that_fills_the_memory(monkeypatch):
    asked = []
    monkeypatch.setattr(cores._Helper, "start", lambda _: None)
    monkeypatch.setattr(cores._Helper, "serve", lambda *given: asked.append(given))
    assert list(Cores(4)(abs, [-1, -2, -3], 1e15)) == [1, 2, 3] and not asked
    assert list(Cores(4)(abs, [-1, -2, -3], 0)) == [1, 2, 3]


SCRIPT = """
import sys, time
sys.path[0] = {root!r}
from riskcore.jobs.cores import Cores
print("once", flush=True)
for _ in Cores(2)(time.sleep, [0.1] * 40 + [600] * 2, 0):
    print("slept", flush=True)
"""


@pytest.mark.slow
def test_helpers_run_no_file_of_the_users_and_end_with_a_killed_parent(tmp_path):
    (tmp_path / "own.py").write_text(SCRIPT.format(root=str(Path(__file__).parents[2])))
    (tmp_path / "numpy.py").write_text("open('imported', 'w')")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with psutil.Popen([sys.executable, "own.py"], cwd=tmp_path, **pipes) as parent:
        try:
            said = [parent.stdout.readline() for _ in range(31)]
            children = parent.children(recursive=True)
        finally:
            parent.kill()
        assert said == ["once\n", *["slept\n"] * 30] and children
        assert set(parent.stdout) <= {"slept\n"}  # which ends once every child has
    for child in children:
        with suppress(psutil.NoSuchProcess):
            assert child.status() == psutil.STATUS_ZOMBIE or child.wait(10) is None
    assert not (tmp_path / "imported").exists()
