"""Timing a piece of Python in a process of its own, and a simulated cohort to time it on."""

import os
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Cost:
    seconds: float  # on the clock, without `setup`
    gigabytes: float  # at the peak


def cost(statement, setup="", environment=ONE_THREAD):
    program = f"""
import time
{setup}
start = time.perf_counter()
try:
    {statement}
except SystemExit as end:
    assert not end.code
peak = next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1]
print(time.perf_counter() - start, int(peak) / 1024**2)
"""
    ended = subprocess.run(
        [sys.executable, "-c", program],
        env=os.environ | environment,
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    )
    return Cost(*map(float, ended.stdout.splitlines()[-1].split()))


def quickest(statements, setup, turns):
    """Each statement's least time on every core. They take turns, so that noise falls on all."""
    times = [[cost(each, setup, {}).seconds for each in statements] for _ in range(turns)]
    return list(map(min, zip(*times, strict=True)))


def command(*arguments):
    return cost(
        f"main({[str(argument) for argument in arguments]})", "from riskcore.cli.main import main"
    )


def simulated(patients, seed=0):
    """30 measurements, 15 flags and 5 categories, with gaps, a curve and a subgroup that differs."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(patients, 30))
    flags = random.random((patients, 15)) < 0.2
    levels = random.integers(5, size=(patients, 5))
    score = (
        x[:, :10] @ np.linspace(0.5, 0.05, 10)
        + 0.2 * x[:, 10] ** 2
        + 0.6 * flags[:, :4].sum(axis=1)
    )
    score += 0.2 * levels[:, 0] - 0.8 * flags[:, 5] * x[:, 0] - 3.5
    x[:, :5][random.random((patients, 5)) < 0.05] = np.nan
    parts = {"x": x.round(3), "flag": flags.astype(int), "kind": np.array(list("abcde"))[levels]}
    frame = pd.concat(
        [pd.DataFrame(values).add_prefix(name) for name, values in parts.items()], axis=1
    )
    return frame.assign(y=(random.random(patients) < expit(score)).astype(int))


def wide(patients, columns):
    """Measurements, of which ten matter."""
    random = np.random.default_rng(0)
    x = random.normal(size=(patients, columns)).round(3)
    y = random.random(patients) < expit(x[:, :10] @ np.linspace(1, 0.1, 10) - 1)
    return pd.DataFrame(x).add_prefix("x").assign(y=y.astype(int))
