"""What the parts of the table share: the places to work in, a clock for processes, and a row."""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

CHECKOUT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Bench:
    shared: Path  # holds cohorts/, truth_tables/ and extracts/
    scratch: Path
    release: Path | None  # a checkout of the last release
    noisecut: Path | None  # a Python that has NoiseCut


@dataclass(frozen=True)
class Row:
    what: str
    ours: float
    against: str
    theirs: float
    aim: float | None = None  # the most that ours may be, as a multiple of theirs
    unit: str = "s"

    def __str__(self):
        ratio = self.ours / self.theirs
        aim = "" if self.aim is None else f"{self.aim:g}{'' if ratio <= self.aim else ', missed'}"
        ours, theirs = (f"{each:.3g} {self.unit}" for each in (self.ours, self.theirs))
        return f"| {self.what} | {ours} | {self.against} | {theirs} | {ratio:.3g} | {aim} |"


@dataclass(frozen=True)
class Process:
    seconds: float  # on the clock, with Python's start
    gigabytes: float  # at the peak, of it and its children, with shared pages counted once


def python(*arguments, checkout=CHECKOUT, memory=False):
    """Runs Python to its end. Watching `memory` takes a little of the machine."""
    peak = 0
    with TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = psutil.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=checkout,
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        while memory and process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(0.25)
        process.communicate()
        seconds = time.perf_counter() - start
        output.seek(0)
        assert not process.returncode, output.read()
    return Process(seconds, peak / 1024**3)


def riskcore(*arguments, **options):
    return python("-m", "riskcore", *arguments, **options)


def seconds(work, *arguments):
    """Times a call in this process."""
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start
