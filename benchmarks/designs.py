"""Each model against a known truth, with competing events and in sampled cohorts.

python -m benchmarks.designs

Gives the mean risk in new patients less the true one, and how often the intervals of the risk
table's rows cover those rows' true risks. About 40% of the timed cohorts are censored before the horizon.
"""

import numpy as np
import pandas as pd

from riskcore.models.sample import Sample
from riskcore.models.training_set import TrainingSet
from riskcore.study.settings import Settings
from tests.models.test_designs import DESIGNS

RUNS = 100
PATIENTS = 2000

lines = []
for name, design in DESIGNS.items():
    for seed in range(RUNS):
        frame, outcome, horizon, new, truth = design(PATIENTS, seed)
        samples = [Sample.of(outcome, horizon)]
        models = {
            k: kind.fit(TrainingSet(frame, samples), kind.options(), 0)
            for k, kind in Settings().kinds.items()
        }
        line = {key: model.predict(new).mean() - truth.mean() for key, model in models.items()}
        rows = models["modular"].rows
        true = pd.Series(truth).groupby(models["modular"].row_of(new)).agg(["mean", "size"])
        true = true["mean"][true["size"] >= 100]
        covered = (rows.low[true.index, 0] <= true) & (true <= rows.high[true.index, 0])
        lines.append({"design": name, "truth": truth.mean(), **line, "rows": np.mean(covered)})
print(pd.DataFrame(lines).groupby("design", sort=False).mean().round(4))
