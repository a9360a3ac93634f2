"""How often the 95% intervals of `evaluate` cover the truth, in cohorts of 500.

python -m benchmarks.coverage
"""

import numpy as np
import pandas as pd

from tests.validation.test_evaluate import DESIGNS, RARE, estimates

RUNS = 3000

coverage = {}
for design in (*DESIGNS, *RARE):
    truth = {name: estimate.value for name, estimate in estimates(3_000_000, RUNS, design).items()}
    runs = [
        {n: e.low <= truth[n] <= e.high for n, e in estimates(500, seed, design).items()}
        for seed in range(RUNS)
    ]
    coverage[design] = pd.DataFrame(runs).mean()
print(np.round(100 * pd.DataFrame(coverage), 1).to_string())
