"""How often the 95% intervals of `evaluate` cover the truth, in cohorts of 500.

python -m benchmarks.coverage
"""

import numpy as np
import pandas as pd

from tests.validation.test_evaluate import estimates

RUNS = 3000

coverage = {}
for censored in (False, True):
    truth = {
        name: estimate.value for name, estimate in estimates(3_000_000, RUNS, censored).items()
    }
    runs = [
        {n: e.low <= truth[n] <= e.high for n, e in estimates(500, seed, censored).items()}
        for seed in range(RUNS)
    ]
    coverage["censored" if censored else "yes/no"] = pd.DataFrame(runs).mean()
print(np.round(100 * pd.DataFrame(coverage), 1))
