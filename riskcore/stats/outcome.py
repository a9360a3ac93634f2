"""What happened to each patient, with or without a follow-up time."""

from dataclasses import dataclass

import numpy as np

from riskcore.arrays import Bools, Floats, Ints
from riskcore.errors import InputError
from riskcore.stats.survival import censoring_weights

Horizon = float | None  # None for a yes/no outcome


@dataclass(frozen=True)
class Outcome:
    event: Bools
    time: Floats | None = None

    @classmethod
    def parse(cls, y: object) -> "Outcome":
        """From 0/1 labels, or a structured array of event and time."""
        array = np.asarray(y)
        fields = array.dtype.names
        if array.ndim != 1 or (fields is not None and len(fields) != 2):
            raise InputError("y must be 0/1 labels, or a structured array of event and time.")
        event = array[fields[0]] if fields else array
        if not np.isin(event, (0, 1)).all():
            raise InputError("The outcome must be 0 or 1, or False or True, for every patient.")
        if not fields:
            return cls(event.astype(bool))
        time = array[fields[1]].astype(float)
        if not np.isfinite(time).all():
            raise InputError("A follow-up time is missing. Leave those patients out.")
        if (time < 0).any():
            raise InputError(f"A follow-up time is negative ({time.min():g}). Correct it.")
        return cls(event.astype(bool), time)

    def __len__(self) -> int:
        return len(self.event)

    def take(self, rows: Ints | Bools) -> "Outcome":
        return Outcome(self.event[rows], None if self.time is None else self.time[rows])

    def check_horizon(self, horizon: Horizon) -> None:
        if self.time is None:
            if horizon is not None:
                raise InputError("A horizon needs follow-up times. Give them, or drop the horizon.")
        elif horizon is None:
            raise InputError("Follow-up times need a horizon: the time by which risk is predicted.")
        elif not horizon > 0:
            raise InputError(f"The horizon {horizon:g} is not above zero. Choose a later one.")
        elif horizon > self.time.max():
            raise InputError(
                f"The horizon {horizon:g} is beyond the longest follow-up, {self.time.max():g}. "
                "Choose an earlier one, in the unit of the follow-up time."
            )

    def status(self, horizon: Horizon) -> Bools:
        """Whether the event was seen by the horizon."""
        if self.time is None or horizon is None:
            return self.event
        return self.event & (self.time <= horizon)

    def weights(self, horizon: Horizon, sample_weight: Floats | None = None) -> Floats:
        """The censoring weight that goes with `status`."""
        if self.time is None or horizon is None:
            return np.ones(len(self))
        return censoring_weights(self.event, self.time, horizon, sample_weight)
