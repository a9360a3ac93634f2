"""The user's own regression in simulations: imputation, and the check of proportional hazards.

python -m benchmarks.own_regression
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

from riskcore.models.specified.fitting import fit_specified
from riskcore.models.specified.kind import SpecifiedOptions
from riskcore.models.training_set import TrainingSet
from tests.models import test_specified as simulated


def imputation(runs=100, patients=1000):
    for follow_up in (None, "time"):
        found = {"adjusted": [], "complete_case": []}
        for seed in range(runs):
            frame, truth = simulated.missing_at_random(patients, seed, follow_up)
            inference = simulated.fitted(frame, "x + z + c", time=follow_up)[1]
            for which, logs in found.items():
                logs.append(np.log(simulated.table(inference, which)))
        print(
            "Cox" if follow_up else "Logistic",
            f"truth {truth}, complete {inference.complete_cases}",
        )
        for which, logs in found.items():
            value, low, high = np.transpose(logs, (2, 0, 1))
            covered = ((low < truth) & (truth < high)).mean(axis=0)
            print(f"  {which}: mean {value.mean(axis=0).round(3)}, coverage {covered}")


def hazards(runs=500):
    for design in ({}, {"weights": True}, {"clusters": True}):
        shares = [
            np.mean(
                [
                    simulated.drifting(seed, drift, **design).proportional.p < 0.05
                    for seed in range(count)
                ]
            )
            for drift, count in ((0, runs), (0.5, runs // 5))
        ]
        print(f"Proportional hazards, {design}: size {shares[0]:.3f}, power {shares[1]:.2f}")


def speed():
    for patients in (600, 50_000):
        for name, frame in (
            ("no gaps", simulated.ward(patients)),
            ("gaps", simulated.gappy(0, patients)),
        ):
            start = time.process_time()
            fit_specified(
                TrainingSet(frame, simulated.samples_of(frame)), SpecifiedOptions(simulated.TERMS)
            )
            print(f"{patients:,} patients, {name}: {time.process_time() - start:.2f} s a fit")


if __name__ == "__main__":
    with threadpool_limits(1):
        imputation()
        hazards()
        speed()
