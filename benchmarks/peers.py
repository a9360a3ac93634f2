"""Other libraries' models, behind the protocol's `fit`. They learn the status at the horizon."""

import pandas as pd
from sklearn.tree import DecisionTreeClassifier


def _fit(model, prepare, predictors, outcome, horizon):
    weight = outcome.weights(horizon)
    known = weight > 0
    status = outcome.status(horizon)[known].astype(int)
    model.fit(prepare(predictors[known]), status, sample_weight=weight[known])
    return lambda frame: model.predict_proba(prepare(frame))[:, 1]


def _nominal(predictors):
    return [name for name in predictors if not pd.api.types.is_numeric_dtype(predictors[name])]


def _as_text(frame):
    return frame.assign(**{name: frame[name].astype(object).map(str) for name in _nominal(frame)})


def catboost(predictors, outcome, horizon):
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(
        cat_features=_nominal(predictors), thread_count=1, verbose=0, allow_writing_files=False
    )
    return _fit(model, _as_text, predictors, outcome, horizon)


def ebm(predictors, outcome, horizon):
    from interpret.glassbox import ExplainableBoostingClassifier

    nominal = _nominal(predictors)
    kinds = ["nominal" if name in nominal else "auto" for name in predictors]
    model = ExplainableBoostingClassifier(feature_types=kinds, outer_bags=4, n_jobs=1)
    return _fit(model, _as_text, predictors, outcome, horizon)


def cart16(predictors, outcome, horizon):
    def one_hot(frame):
        return pd.get_dummies(_as_text(frame), columns=_nominal(frame), dtype=float)

    columns = one_hot(predictors).columns
    model = DecisionTreeClassifier(max_leaf_nodes=16, min_samples_leaf=20, random_state=0)
    return _fit(
        model,
        lambda frame: one_hot(frame).reindex(columns=columns, fill_value=0).to_numpy(float),
        predictors,
        outcome,
        horizon,
    )


PEERS = {"catboost": catboost, "ebm": ebm, "cart16": cart16}
