"""Fits on every core: in this process, and in helper processes that join in once they are ready.

This process never waits for a helper to start, so a short run loses nothing by them.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil
from joblib import cpu_count
from joblib.externals.loky.backend import get_context

from riskcore.validation.running import Result, Task, environment, one_thread
from riskcore.workspace.processes import birth, end_with

_STARTED_AHEAD = 3  # helpers; any others start once a run has lasted `_LONG` seconds
_LONG = 1.0
_HELPER_BYTES = 200e6  # before it has any patients
_SHARE_OF_FREE_MEMORY = 0.8
_CONTAINER = Path("/sys/fs/cgroup")
_STARTING = threading.Lock()

# The tasks that nobody has taken, and where each result goes.
_Jobs = deque[tuple[Any, Future[Any]]]


class _Failed:
    """Stands for a result. The task is done again in its turn, so any error is the one that one core meets."""


class Cores:
    """Runs fits side by side. Making it starts the first helpers, so make it before the data is read."""

    def __init__(self, most: int | None = None) -> None:
        self._helpers = [_Helper() for _ in range((most or cpu_count()) - 1)]
        self._waiting: _Jobs = deque()
        for helper in self._helpers[: min(_STARTED_AHEAD, _room_for(_HELPER_BYTES) - 1)]:
            helper.start()

    def __call__(
        self, fit: Callable[[Task], Result], tasks: Sequence[Task], memory: float
    ) -> Iterator[Result]:
        """Yields the results in order. A fit needs `memory` bytes, which limits how many run at once."""
        results: list[Future[Any]] = [Future() for _ in tasks]
        self._waiting = waiting = deque(zip(tasks, results, strict=True))
        at_once = min(len(tasks), _room_for(memory + _HELPER_BYTES))
        for helper in self._helpers[: at_once - 1]:
            threading.Thread(target=helper.serve, args=(fit, waiting), daemon=True).start()
        for task, result in zip(tasks, results, strict=True):
            while not result.done() and (job := _next(waiting)):
                job[1].set_result(_tried(fit, job[0]))
            yield fit(task) if result.result() is _Failed else result.result()

    def close(self) -> None:
        """Ends the helpers. A later run starts them again."""
        self._waiting.clear()
        for helper in self._helpers:
            helper.stop()


def load_fitting_code() -> None:
    """Imports what the usual models need, in a process that is there to fit them."""
    gc.disable()  # or it would walk the modules again and again, for as long as the process lives
    import_module("riskcore.study.training.crossvalidation")
    for model in ("modular", "tops", "regression"):
        import_module(f"riskcore.models.{model}.fitting")
    gc.freeze()
    gc.enable()


def _next(waiting: _Jobs) -> tuple[Any, Future[Any]] | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


def _tried(fit: Callable[[Task], object], task: Task) -> object:
    with suppress(Exception):
        return fit(task)
    return _Failed


def _room_for(memory: float) -> int:
    """How many processes of this size the free memory holds, in a container too. It is at least 1."""
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # no container, or one without a limit
        limit = int((_CONTAINER / "memory.max").read_text())
        held = dict(map(str.split, (_CONTAINER / "memory.stat").read_text().splitlines()))
        free = min(free, limit - int(held["anon"]))
    return max(int(_SHARE_OF_FREE_MEMORY * free / memory), 1)


class _Helper:
    """A process that does one task at a time. It gets the patients through a pipe, and keeps them for one run."""

    def __init__(self) -> None:
        self._process: Any = None
        self._in_use = threading.Lock()

    def start(self) -> None:
        # A fork has everything loaded, but is safe only on Linux and before any other thread. Unlike
        # "spawn", loky does not run the caller's script again.
        if forking := sys.platform == "linux" and threading.active_count() == 1:
            load_fitting_code()
        context: Any = multiprocessing.get_context("fork") if forking else get_context("loky")
        self._pipe, theirs = context.Pipe()
        self._ready = False
        parent = (os.getpid(), birth(psutil.Process()))
        process = context.Process(target=_help, args=(theirs, parent), daemon=True)
        # With a safe path, a file in the user's folder is never taken for a module.
        with (
            environment({"PYTHONSAFEPATH": "1"}),
            _holding_ctrl_c(forking),
            theirs,
            suppress(OSError),
        ):
            process.start()
            self._process = process

    def serve(self, fit: Callable[[Any], Any], waiting: _Jobs) -> None:
        """Takes tasks while any are waiting. If the process is lost, it leaves them to the others."""
        with self._in_use, suppress(EOFError, OSError, MemoryError):
            time.sleep(0 if self._process else _LONG)
            with _STARTING:
                if not waiting:
                    return
                if not self._process:
                    self.start()
            self._ready = self._ready or self._pipe.recv()
            self._pipe.send(fit)
            while job := _next(waiting):
                answer = _Failed
                try:
                    self._pipe.send(job[0])
                    answer = self._pipe.recv()
                finally:
                    job[1].set_result(answer)
            self._pipe.send(None)

    def stop(self) -> None:
        with _STARTING:
            if self._process:
                self._process.terminate()
                self._process.join()
                self._process = None


@contextmanager
def _holding_ctrl_c(forking: bool) -> Iterator[None]:
    """A process that starts meanwhile does not get it, so it prints nothing if that comes while it loads."""
    if sys.platform == "win32":
        yield
    else:
        if not forking:
            resource_tracker.ensure_running()  # first, since its start lets the signal through again
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _help(pipe: Connection, parent: tuple[int, float]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, which then stops this
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end_with(*parent)
    with one_thread(), suppress(EOFError, OSError, MemoryError):
        load_fitting_code()
        pipe.send(True)
        while True:
            fit = pipe.recv()
            while (task := pipe.recv()) is not None:
                pipe.send(_tried(fit, task))
            del fit
