"""How often the default tree splits a truly logistic cohort, and finds a reversed subgroup.

python -m benchmarks.splits
"""

from riskcore import ToPsClassifier
from tests.simulate import logistic_cohort

RUNS = 200

false = sum(
    ToPsClassifier().fit(*logistic_cohort(2000, seed=seed)).n_leaves_ > 1 for seed in range(RUNS)
)
trees = [
    ToPsClassifier()
    .fit(*logistic_cohort(4000, seed=seed, reversed_subgroup=True))
    ._model.trees[0][0]
    for seed in range(RUNS)
]
found = sum(len(tree.nodes) > 1 and tree.nodes[1].condition.column == "x0" for tree in trees)
print(f"Of {RUNS} runs: {false} false splits; the subgroup was the first split in {found}.")
