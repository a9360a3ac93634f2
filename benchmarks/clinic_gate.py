"""The gate in a simulated clinic: 3% events, an AUC of 0.8 and a 5% threshold.

python -m benchmarks.clinic_gate
"""

import numpy as np

from riskcore import evaluate
from riskcore.gate.clinic import PAUSED_BELOW, plan_gate
from riskcore.gate.replay import replay
from riskcore.gate.watch import watch
from riskcore.stats.outcome import YesNo
from riskcore.validation.observed import Observed
from tests.gate.test_clinic import clinic, in_turn

RUNS = 200
SOUND = 2000

observed, risk = clinic(500_000, 0)
print(f"Events {observed.status.mean():.3f}, AUC {evaluate(observed.status, risk).auc.value:.3f}")
results = []
for seed in range(RUNS):
    development = clinic(20_000, [seed, 0])
    plan = plan_gate(*development, 0.05)
    sound, risk = clinic(10_000, [seed, 1])
    trace = replay(plan, sound, risk)
    drifted, later_risk = clinic(5000, [seed, 2], odds=3.5)
    events = np.r_[sound.status[:SOUND], drifted.status]
    during = replay(plan, Observed(YesNo(events), None), np.r_[risk[:SOUND], later_risk])
    during = during.probability[SOUND:]
    silent = plan_gate(development[0], development[1] / 100, 0.05)
    watching = watch(plan, in_turn(sound, risk)).state == "watch"
    results.append(
        (
            trace.probability[trace.passed].mean(),
            trace.summary().pauses,
            np.argmax(during < PAUSED_BELOW),
            silent.approved,
            watching,
        )
    )
answered, pauses, delay, approved, watching = np.array(results).T
print(
    f"A sound model answers {answered.mean():.1%} of those who pass the cut, and is on watch "
    f"{watching.mean():.1%} of the time"
)
print(f"False pauses per 10,000 patients: {pauses.mean():.1f}")
print(f"Median delay to the pause: {np.median(delay):.0f} patients")
print(f"A model that flags nobody was approved in {approved.sum():.0f} of {RUNS} runs")
