"""The risk table's calibration, and how often its 95% intervals cover a row's true risk.

python -m benchmarks.row_risks
"""

import numpy as np

from tests.models.test_risk_table import slopes_and_coverage

RUNS = 100

for patients, interacting in ((400, False), (2500, False), (2500, True)):
    slopes, covered = slopes_and_coverage(patients, interacting, RUNS)
    print(
        f"{patients:,} patients{', with an interaction' * interacting}: "
        f"slope {np.mean(slopes):.2f}, coverage {np.mean(covered):.1%}",
        flush=True,
    )
