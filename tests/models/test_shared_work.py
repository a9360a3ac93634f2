"""The quick forms of the fits' arithmetic against the plain ones."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from riskcore.models import basis, training_set
from riskcore.models.candidates import Candidates
from riskcore.models.encoding import Number
from riskcore.models.regression.fitting import score_errors
from riskcore.models.sample import Sample
from riskcore.models.tops.corrected_design import CorrectedDesign
from riskcore.models.training_set import TrainingSet
from riskcore.stats.design import Design
from riskcore.stats.information import Cholesky, LowRank, information_at
from riskcore.stats.likelihoods import Cox, Logistic
from riskcore.stats.outcome import TimeToEvent, YesNo
from riskcore.study.settings import Settings
from riskcore.study.training.crossvalidation import fit_models
from tests.simulate import logistic_cohort


def patients_of(frame, y):
    return TrainingSet(frame, [Sample.of(YesNo(y == 1))])


def test_a_folds_models_share_one_encoding_and_one_additive_fit(monkeypatch):
    calls = []
    for name in ("to_learn_from", "fit_additive"):
        own = getattr(training_set, name)
        counted = lambda *given, own=own: (calls.append(own.__name__), own(*given))[1]  # noqa: E731
        monkeypatch.setattr(training_set, name, counted)
    frame, y = logistic_cohort(400)
    settings = Settings()
    shared, _ = fit_models(patients_of(frame, y), settings, settings.fits)
    assert calls == ["to_learn_from", "fit_additive"]
    for key, fit in settings.fits.items():
        alone = fit(patients_of(frame, y), settings.options[key], 0)
        np.testing.assert_array_equal(alone.predict(frame), shared[key].predict(frame))


@pytest.mark.parametrize("timed", [False, True])
def test_a_wide_regression_is_solved_as_by_its_whole_matrix(timed):
    random = np.random.default_rng(0)
    design, y = Design.of(random.normal(size=(40, 210))), random.random(40) < 0.4
    weight = random.integers(0, 3, 40).astype(float)
    likelihood = Cox(y, random.integers(1, 9, 40) * 1.0, weight) if timed else Logistic(y, weight)
    score, vector = random.normal(size=40), random.normal(size=(210, 2))
    penalty = np.r_[random.uniform(1, 100, 209), 1e-4]
    found, whole = information_at(likelihood, design, score), likelihood.information(design, score)
    assert isinstance(found, LowRank)
    np.testing.assert_allclose(found.matrix, whole, atol=1e-10)
    np.testing.assert_allclose(found.times(vector), whole @ vector, atol=1e-9)
    inverse = np.linalg.inv(whole + np.diag(penalty))
    for factor in (found.factor(penalty), Cholesky.of(whole, penalty)):
        np.testing.assert_allclose(factor.solve(vector), inverse @ vector, atol=1e-7)
        np.testing.assert_allclose(factor.inverse(), inverse, atol=1e-7)
        np.testing.assert_allclose(factor.inverse_diagonal(), np.diag(inverse), atol=1e-7)
        assert factor.log_determinant() == pytest.approx(-np.linalg.slogdet(inverse)[1])


def test_a_trees_design_acts_as_its_columns_would():
    random = np.random.default_rng(0)
    rare, dense, values = (random.normal(size=(60, width)) for width in (2, 3, 4))
    design = CorrectedDesign.of_root(Design(sparse.csr_array(rare), dense), values)
    a, b, c = random.random((3, 60)) < 0.5
    whole = np.c_[rare, dense]
    for inside, met, share in ((a | ~a, a, 0.3), (a, b, 0.6), (~a, c, 0.2), (a & ~b, c, 0.5)):
        design = design.split(inside, met, share)
        whole = np.c_[whole, values * (inside * (met - share))[:, None]]
    for part, plain in ((design, whole), (design.take(b), whole[b])):
        weight, group = random.random(len(plain)), random.integers(3, size=len(plain))
        np.testing.assert_allclose(part.gram(weight), (plain.T * weight) @ plain, atol=1e-12)
        by_group = Design.of(plain).totals_by(group, 3, weight)
        np.testing.assert_allclose(part.totals_by(group, 3, weight), by_group, atol=1e-12)
        for more in ((), (2,)):
            beta, each = random.random((part.width, *more)), random.random((len(plain), *more))
            np.testing.assert_allclose(part.times(beta), plain @ beta, atol=1e-12)
            np.testing.assert_allclose(part.total(each), plain.T @ each, atol=1e-12)


@pytest.mark.parametrize("timed", [False, True])
def test_single_precision_moves_no_risk_that_is_printed(timed, monkeypatch):
    frame, y = logistic_cohort(3000, 5, reversed_subgroup=True)
    random = np.random.default_rng(1)
    frame = frame.assign(twin=frame["x1"], ward=random.choice(list("abcdefghijkl"), 3000))
    outcome = TimeToEvent(y == 1, random.uniform(0.1, 2, 3000)) if timed else YesNo(y == 1)
    settings, risks = Settings(), []
    for large, precision in ((np.inf, float), (0, np.float32)):
        monkeypatch.setattr(basis, "_LARGE", large)
        patients = TrainingSet(frame, [Sample.of(outcome, 1.0 if timed else None)])
        models, _ = fit_models(patients, settings, settings.fits)
        assert patients.additive()[1].design.dense.dtype == precision
        risks.append([model.predict(frame) for model in models.values()])
    np.testing.assert_allclose(*risks, atol=3e-4)


@pytest.mark.parametrize("timed", [False, True])
def test_single_precision_narrows_no_interval_of_twin_columns(timed, monkeypatch):
    frame, y = logistic_cohort(2000, 4)
    time = np.random.default_rng(1).uniform(0.1, 2, 2000)
    outcome = TimeToEvent(y == 1, time) if timed else YesNo(y == 1)
    sample = Sample.of(outcome, 1.0 if timed else None, np.full(2000, 100.0))
    patients, errors = TrainingSet(frame.assign(twin=frame["x1"]), [sample]), []
    for large in (np.inf, 0):
        monkeypatch.setattr(basis, "_LARGE", large)
        errors.append(score_errors(patients.encoding, patients.positions, [sample]))
    np.testing.assert_allclose(*errors, rtol=0.005, atol=1e-5)


@pytest.mark.parametrize("knots", [1, 2, 21, 300])
def test_a_value_stands_where_interpolation_puts_it(knots):
    random = np.random.default_rng(knots)
    at = np.sort(random.normal(size=knots))
    values = np.r_[at, at - 1e-9, 3 * random.normal(size=500)]
    found = Number("x", tuple(at), at[0], True).locate(pd.Series([*values, None], dtype=float))
    np.testing.assert_allclose(found, [*np.interp(values, at, range(knots)), knots], atol=1e-12)
    np.testing.assert_array_equal(found[:knots], range(knots))


def test_totals_within_cells_are_those_of_each_condition():
    frame, y = logistic_cohort(200, 4)
    patients = patients_of(frame.assign(kind=list("abcd") * 50).mask(frame > 1.5), y)
    candidates = Candidates(patients.encoding, patients.positions, np.ones(200), 10)
    holds = np.array([candidates.holds(index) for index in range(len(candidates))])
    random = np.random.default_rng(0)
    for cells in (4, 1, 4):
        cell, values = random.integers(cells, size=200), random.normal(size=(200, 2))
        plain = np.einsum("cp,pk,pv->ckv", holds * 1.0, np.eye(cells)[cell], values)
        np.testing.assert_allclose(candidates.totals_by(cell, cells, values), plain, atol=1e-12)
