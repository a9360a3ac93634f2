"""What every estimator promises."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from riskcore import InputError, ModularStratifier, PointsScore, ToPsClassifier, ToPsSurvival
from riskcore.cohort.examples import intensive_care
from tests.simulate import logistic_cohort, survival

ESTIMATORS = [
    ToPsClassifier(),
    ToPsClassifier("published", max_depth=1),
    ToPsClassifier(n_trees=2, boosting=True),
    ToPsSurvival([5.0, 8.0]),
    ToPsSurvival([5.0], "published", max_depth=1),
    ModularStratifier(max_modules=2),
    ModularStratifier(method="published", max_modules=2),
    PointsScore(),
    PointsScore(max_predictors=3),
    ToPsSurvival([5.0], max_predictors=3),
    PointsScore(horizon=5),
]
every = pytest.mark.parametrize(
    "estimator", ESTIMATORS, ids=lambda each: " ".join(repr(each).split())
)
PATIENTS = intensive_care(400).drop(columns=["Patient ID", "Admitted"])
DIED = (PATIENTS.pop("Died in hospital") == "Yes").to_numpy()


def target(estimator, event):
    timed = isinstance(estimator, ToPsSurvival) or getattr(estimator, "horizon", None)
    return (
        survival(
            event, np.where(event, 1 + np.arange(len(event)) % 4, 3 + np.arange(len(event)) % 9)
        )
        if timed
        else event
    )


def risks(estimator, train, event, new=None):
    fitted = clone(estimator).fit(train, target(estimator, event))
    new = train if new is None else new
    return (
        fitted.predict_risk(new)
        if isinstance(fitted, ToPsSurvival)
        else fitted.predict_proba(new)[:, 1:]
    )


@every
def test_only_the_values_matter(estimator):
    before = PATIENTS.copy()
    expected = risks(estimator, PATIENTS, DIED)
    pd.testing.assert_frame_equal(PATIENTS, before)
    retyped = (
        PATIENTS.iloc[:, ::-1]
        .astype({"Sex": "category", "Age": "Int64", "Albumin": "Float64"})
        .set_axis([7] * 400)
    )
    assert (risks(estimator, retyped, DIED, PATIENTS.assign(extra=1)) == expected).all()
    assert risks(estimator, PATIENTS, DIED, PATIENTS[5:6])[0] == pytest.approx(expected[5])


def awkward():
    random = np.random.default_rng(0)
    x = random.normal(size=200)
    return {
        "separation": (pd.DataFrame({"x": x}), x > 0),
        "constant and duplicate": (
            pd.DataFrame({"a": x, "b": x, "c": 1.0, "d": np.nan, "e": "same"}),
            DIED[:200],
        ),
        "nothing varies": (pd.DataFrame({"c": np.ones(200)}), DIED[:200]),
        "more columns than patients": (
            pd.DataFrame(random.normal(size=(30, 60))).add_prefix("x"),
            np.arange(30) % 3 == 0,
        ),
        "700 levels": (
            pd.DataFrame({"code": random.integers(700, size=4000).astype(str)}),
            random.random(4000) < 0.3,
        ),
        "a side with no events": (
            pd.DataFrame({"x": x, "side": np.arange(200) < 100}),
            (x > 0.3) & (np.arange(200) < 100),
        ),
        "one event": (pd.DataFrame({"x": x}), np.arange(200) == 0),
        "huge and tiny": (pd.DataFrame({"x": x * 1e150, "y": x[::-1] * 1e-150}), DIED[:200]),
    }


@every
@pytest.mark.parametrize("case", awkward())
def test_awkward_cohorts_get_risks(estimator, case):
    found = risks(estimator, *awkward()[case])
    assert ((found >= 0) & (found <= 1)).all()


@every
def test_bad_input_is_named(estimator):
    with pytest.raises(InputError, match="only one class"):
        risks(estimator, PATIENTS, np.zeros(400, dtype=bool))
    with pytest.raises(InputError, match="lacks"):
        risks(estimator, PATIENTS, DIED, PATIENTS[["Sex"]])


@pytest.mark.parametrize(
    "estimator", [ESTIMATORS[i] for i in (0, 3, 5, 8, 10)], ids=lambda each: type(each).__name__
)
def test_a_pipeline_in_a_grid_search(estimator):
    grid = {f"{type(estimator).__name__.lower()}__learn_missing": [True, False]}
    search = GridSearchCV(
        make_pipeline(FunctionTransformer(), estimator), grid, cv=2, error_score="raise"
    )
    assert search.fit(PATIENTS, target(estimator, DIED)).best_score_ > 0.5


@parametrize_with_checks(
    [ToPsClassifier(), ModularStratifier(), PointsScore(), PointsScore(max_predictors=2)]
)
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [ToPsClassifier, ModularStratifier])
def test_an_argument_says_whether_weights_count_patients(estimator):
    frame, _ = logistic_cohort(300, 5)
    noise = np.random.default_rng(1).random(300) < 0.3

    def risk(weight, **kind):
        return (
            estimator(**kind)
            .fit(frame, noise, weight and np.full(300, weight))
            .predict_proba(frame)[:, 1]
        )

    plain = risk(None)
    assert risk(100, weight_kind="relative") == pytest.approx(plain)
    assert risk(100) == pytest.approx(risk(100, weight_kind="counts"))
    assert risk(100.001).std() > 3 * plain.std()
    with pytest.raises(InputError, match="weight_kind"):
        risk(1, weight_kind="auto")


def test_an_estimator_reads_another_spelling_of_a_level():
    fitted = ToPsClassifier().fit(PATIENTS, DIED)
    respelt = PATIENTS.assign(
        Dialysis=PATIENTS["Dialysis"] == "Yes", Sex=PATIENTS["Sex"].str.upper()
    )
    assert (fitted.predict_proba(respelt) == fitted.predict_proba(PATIENTS)).all()
