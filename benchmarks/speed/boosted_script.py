"""The peer of a whole study: LightGBM on every core, cross-validated and then fitted to everyone.

python boosted_script.py FOLDER COHORT REPEATS
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold

folder, name, repeats = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
(entry,) = (e for e in json.loads((folder / "manifest.json").read_text()) if e["name"] == name)
frame = pd.read_csv(folder / entry["file"], keep_default_na=False, na_values=[""], low_memory=False)
y = frame[entry["outcome"]] == entry["event"]
if entry.get("time"):
    y &= frame[entry["time"]] <= entry["benchmark_horizon"]
unused = [entry["outcome"], entry.get("time"), entry.get("site"), *entry["exclude"]]
x = frame.drop(columns=[each for each in unused if each])
nominal = {*entry["categorical"], *x.select_dtypes(exclude="number")}
x = x.astype(dict.fromkeys(nominal, "category")).set_axis(range(x.shape[1]), axis=1)

model = LGBMClassifier(n_estimators=300, learning_rate=0.02, num_leaves=15, n_jobs=-1, verbose=-1)
folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(x, y)
aucs = [
    roc_auc_score(y[test], model.fit(x.iloc[train], y[train]).predict_proba(x.iloc[test])[:, 1])
    for train, test in folds
]
model.fit(x, y)
print(f"AUC {np.mean(aucs):.3f}")
