import numpy as np
import pytest
import statsmodels.api as sm
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Cox, Logistic
from riskcore.stats.solver import fit_ridge
from tests.simulate import censored_cohort, logistic_cohort


def test_weighted_ridge_logistic_with_sparse_columns_equals_scikit_learn():
    frame, y = logistic_cohort(300, 5)
    flags = (frame[["x0", "x1"]] > 1).to_numpy(float)
    weight = np.linspace(0.5, 2, 300)
    design = Design(sparse.csr_array(flags), np.c_[frame, np.ones(300)])
    fit = fit_ridge(design, Logistic(y * 1.0, weight), np.r_[np.full(7, 2.0), 0])
    peer = LogisticRegression(C=0.5, tol=1e-10, solver="newton-cholesky").fit(
        np.c_[flags, frame], y, weight
    )
    assert fit.coefficients == pytest.approx(np.r_[peer.coef_[0], peer.intercept_], abs=1e-6)


def test_cox_with_tied_times_equals_statsmodels():
    frame, y, _ = censored_cohort(300, ties=True)
    fit = fit_ridge(
        Design.of(frame.to_numpy()),
        Cox(y.event, y.time, np.ones(300)),
        np.zeros(3),
        tolerance=1e-12,
    )
    peer = sm.PHReg(y.time, frame.to_numpy(), y.event * 1, ties="efron").fit()
    assert fit.coefficients == pytest.approx(peer.params, abs=1e-6)
    assert np.linalg.inv(fit.information) == pytest.approx(peer.cov_params(), rel=1e-4)


def test_weighted_cox_residuals_are_the_gradient():
    _, y, risk = censored_cohort(40, ties=True)
    cox = Cox(y.event, y.time, np.linspace(0.5, 2, 40))
    steps = 1e-6 * np.eye(40)
    numeric = [(cox.loss(risk - step) - cox.loss(risk + step)) / 2e-6 for step in steps]
    assert cox.residual(risk) == pytest.approx(numeric, abs=1e-6)
