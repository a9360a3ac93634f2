"""Knowing a process by its number and its start, because a number alone is used again."""

import os
import threading
import time
from contextlib import suppress

import psutil


def birth(process: psutil.Process) -> float:
    """Linux counts a process's start from the boot, whose date moves whenever the clock is set."""
    boot = psutil.boot_time() if psutil.LINUX else 0
    return process.create_time() - boot


def find_living(pid: int, born: float) -> psutil.Process | None:
    """Finds the process, unless it has ended."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if abs(birth(process) - born) < 0.005 and process.status() != psutil.STATUS_ZOMBIE:
            return process
    return None


def end_with(pid: int, born: float) -> None:
    """Has this process end as soon as that one does."""

    def watch() -> None:
        """Polls, because on Windows a thread that waits on a pipe can hang the loading of a library."""
        while find_living(pid, born):
            time.sleep(0.25)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
