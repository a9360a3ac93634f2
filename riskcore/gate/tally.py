"""What a gate's plan does with patients: whom it catches, misses, alarms and refers."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Bools, Floats
from riskcore.gate.plan import GatePlan
from riskcore.validation.curves import Flagging
from riskcore.validation.observed import Observed


@dataclass(frozen=True)
class Tally:
    """Shares of all patients, which add up to 1."""

    caught: float
    missed: float
    false_alarms: float
    cleared: float
    referred_with_event: float = 0.0  # as close calls, like the next
    referred_without: float = 0.0

    @classmethod
    def of(cls, plan: GatePlan, observed: Observed, risk: Floats) -> "Tally":
        """Counts as if the plan were approved. With censoring, each decision has its own Kaplan–Meier."""

        def parts(rows: Bools) -> tuple[float, float]:
            share = observed.average(rows)
            rate = observed.outcome.risk(observed.horizon, rows.astype(float)) if share else 0.0
            return share * rate, share * (1 - rate)

        answered, flagged = plan.passes(risk), risk >= plan.threshold
        caught, false_alarms = parts(answered & flagged)
        missed, cleared = parts(answered & ~flagged)
        return cls(caught, missed, false_alarms, cleared, *parts(~answered))

    @classmethod
    def referring_nobody(cls, found: Flagging) -> "Tally":
        """For where only the stored curves are at hand, which do not tell of close calls."""
        cleared = 1 - found.flagged - found.missed
        return cls(found.caught, found.missed, found.flagged - found.caught, max(cleared, 0.0))

    @property
    def rate(self) -> float:
        return self.caught + self.missed + self.referred_with_event

    @property
    def whole(self) -> int:
        """100 patients, or as many more as it takes for about five to have the event."""
        return int(10 ** np.clip(np.ceil(np.log10(4.5 / max(self.rate, 1e-9))), 2, 5))

    def counts(self) -> "Tally":
        """Whole patients who add up to `whole`, of whom as many have the event as its rate says."""
        events = round(self.whole * self.rate)
        had = (self.caught, self.missed, self.referred_with_event)
        had_not = (self.false_alarms, self.cleared, self.referred_without)
        caught, missed, with_event = _shared_out(events, self.whole * np.array(had))
        alarms, cleared, without = _shared_out(self.whole - events, self.whole * np.array(had_not))
        return Tally(caught, missed, alarms, cleared, with_event, without)


def _shared_out(total: int, exact: Floats) -> list[int]:
    """Rounds by the largest remainders, so that the counts add up to `total`."""
    counts = np.floor(exact + 1e-9)
    counts[np.argsort(counts - exact, kind="stable")[: total - int(counts.sum())]] += 1
    return [int(each) for each in counts]
