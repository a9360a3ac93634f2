"""Knowing a process by its number and its start, because a number alone is used again."""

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
