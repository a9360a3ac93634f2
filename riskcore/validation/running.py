"""Running many fits, each on one thread. More would change the order of sums, and so the last digits."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")
# Takes what `run_all` takes, and yields the results in order.
Runner = Callable[[Callable[[Any], Any], Sequence[Any], float], Iterator[Any]]

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_RUNNER: ContextVar[Runner] = ContextVar("runner", default=lambda fit, tasks, _: map(fit, tasks))
_LIMITED = ContextVar("limited", default=False)
_CORES: ContextVar[int | None] = ContextVar("cores", default=None)


def run_all(
    fit: Callable[[Task], Result], tasks: Sequence[Task], memory: float
) -> Iterator[Result]:
    """Yields the result of each task in order. One needs about `memory` bytes while it runs."""
    return _RUNNER.get()(partial(_on_one_thread, fit), tasks, memory)


@contextmanager
def run_by(runner: Runner, cores: int | None = None) -> Iterator[None]:
    """Has the fits inside it done by `runner`, on so many `cores`, and not one after another."""
    before = _RUNNER.set(runner), _CORES.set(cores)
    try:
        yield
    finally:
        _RUNNER.reset(before[0])
        _CORES.reset(before[1])


def cores_to_use() -> int:
    """How many cores a run can expect: all that this process may use, unless it was told otherwise."""
    return _CORES.get() or int(cpu_count())


def _on_one_thread(fit: Callable[[Task], Result], task: Task) -> Result:
    with one_thread():
        return fit(task)


@contextmanager
def one_thread() -> Iterator[None]:
    """Limits the libraries that are loaded and, through the environment, any that load meanwhile."""
    if _LIMITED.get():
        yield
        return
    loaded = ThreadpoolController()
    usual = max((each.num_threads for each in loaded.lib_controllers), default=1)
    modules = len(sys.modules)
    before = _LIMITED.set(True)
    try:
        with environment(_ONE_THREAD), loaded.limit(limits=1):
            yield
    finally:
        _LIMITED.reset(before)
        if len(sys.modules) > modules:  # so that the caller's own work is not left on one thread
            known = {each.filepath for each in loaded.lib_controllers}
            for each in ThreadpoolController().lib_controllers:
                if each.filepath not in known:
                    each.set_num_threads(usual)


@contextmanager
def environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Sets environment variables for a while."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
