"""Cut-points and typical values are round, even where many patients share one long number."""

import numpy as np
import pandas as pd

from riskcore.inputs.values import rows_by_level
from riskcore.stats.percentiles import Percentiles


def of(values):
    return Percentiles(np.array(values), np.ones(len(values)))


def test_a_long_number_gives_a_round_cut_that_parts_the_same_patients():
    values = np.repeat([0.19998169, 1.00976562, 1.09985352, 14.75195], [20, 40, 20, 20])
    found = of(values)
    assert found.grid().tolist()[:3] == [0.19, 1.0, 1.05] and found.median() == 1.01
    assert all(round(cut, 2) == cut for cut in found.grid())
    assert {(values >= cut).sum() for cut in found.grid()} == {100, 80, 40, 20}
    assert found.ends() == (0.19, 14.8)


def test_short_numbers_and_whole_ones_stay_as_they_are():
    for values in ([1.005, 1.015, 1.025], [263358.0, 263359.0, 263361.0]):
        found = of(np.repeat(values, [31, 38, 31]))
        assert set(values) <= set(found.grid()) and found.median() == values[1]


def test_a_level_that_is_left_over_is_named_unless_it_could_point_to_a_patient():
    def names(**sizes):
        return list(rows_by_level(pd.Series(np.repeat([*sizes], [*sizes.values()])), 8, 20))

    assert names(No=90, Yes=2) == ["No", "Yes"] and names(Colon=7, Lung=90) == ["Colon", "Lung"]
    assert names(Lung=90, Rare=2) == names(Lung=90, Colon=7, Skin=7) == ["Lung", "(all others)"]
