"""Keeping a fit to one thread. More would change the order of sums, and so the last digits."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@contextmanager
def one_thread() -> Iterator[None]:
    """Limits the libraries that are loaded and, through the environment, any that load meanwhile."""
    loaded = ThreadpoolController()
    usual = max((each.num_threads for each in loaded.lib_controllers), default=1)
    modules = len(sys.modules)
    before = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    os.environ.update(dict.fromkeys(_VARIABLES, "1"))
    try:
        with loaded.limit(limits=1):
            yield
    finally:
        for name in _VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(before)
        if len(sys.modules) > modules:  # so that the caller's own work is not left on one thread
            known = {each.filepath for each in loaded.lib_controllers}
            for each in ThreadpoolController().lib_controllers:
                if each.filepath not in known:
                    each.set_num_threads(usual)
