import numpy as np

from tests.models.stump.model import Stump


def fit_stump(frame, samples, options, learn_missing, seed):
    cut = float(frame[options.column].median())
    side = (frame[options.column] >= cut).to_numpy(int)
    risks = [each.outcome.risk_by_group(each.horizon, side, 2, each.count)[0] for each in samples]
    return Stump(options.column, cut, np.column_stack(risks))
