import numpy as np
import pytest
from scipy.optimize import brentq

from riskcore.stats.links import from_scale, to_scale
from riskcore.stats.outcome import TimeToEvent, YesNo
from riskcore.validation.calibration import fit_recalibration
from riskcore.validation.observed import Observed


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_the_shift_matches_the_event_rate_however_far_off_the_risks_are(seed, timed):
    random = np.random.default_rng(seed)
    event = np.arange(300) < random.choice([2, 40, 290])
    outcome = (
        TimeToEvent(event, random.uniform(0.1, 2, 300) / (1 + event)) if timed else YesNo(event)
    )
    observed, link = Observed(outcome, 1.0 if timed else None), outcome.link
    risk = from_scale(random.normal(random.choice([-12, 0, 3]), 4, 300), link)
    slope = random.choice([0.01, 1, 5])
    score = slope * to_scale(risk, link)
    plain = brentq(lambda x: from_scale(score + x, link).mean() - observed.rate.value, -200, 200)
    assert fit_recalibration(observed, risk, slope).intercept == pytest.approx(plain, abs=1e-8)
