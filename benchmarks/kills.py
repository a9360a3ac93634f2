"""Kills a busy server, or its worker too, at 100 seeded moments.

python -m benchmarks.kills
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from riskcore.cohort.examples import intensive_care
from riskcore.workspace.workspace import Workspace
from tests.jobs.crashing import SETTINGS, kill_and_check
from tests.simulate import trained

study = trained(intensive_care(600), SETTINGS)
states = Counter()
for seed in range(100):
    with TemporaryDirectory() as folder:
        study.project(Workspace(Path(folder)))
        states[kill_and_check(Path(folder), seed, longest=1 if seed % 5 else 8)] += 1
print(f"Whole after all {states.total()} kills. The latest run was: {dict(states)}")
