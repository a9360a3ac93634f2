"""The size of a study that has no data yet."""

import math
from dataclasses import dataclass, field

from riskcore.errors import InputError
from riskcore.models.options import check_count
from riskcore.validation.planning import Expected, r2_of_auc, validation_criteria
from riskcore.validation.sample_size import binary_criteria, survival_criteria

_AUCS = (0.501, 0.99)


@dataclass(frozen=True)
class Plan:
    risk: float  # of the event; with follow-up, by the horizon
    parameters: int | None = None  # None plans a validation alone
    expected: Expected = field(default_factory=Expected)
    horizon: float | None = None
    follow_up: float | None = None  # its mean, in the horizon's unit
    patients: int | None = None  # who are to be had

    def __post_init__(self) -> None:
        if not 0.0001 <= self.risk <= 0.99:
            raise InputError("The risk of the event must be from 0.01% to 99%, such as 12%.")
        for name, count in (("parameters", self.parameters), ("patients", self.patients)):
            check_count(f"The number of {name}", 1 if count is None else count, 1, 10**9)
        if (self.horizon is None) != (self.follow_up is None):
            raise InputError("A horizon and a mean follow-up go together. Give both, or neither.")
        if not all(each is None or 0 < each < math.inf for each in (self.horizon, self.follow_up)):
            raise InputError("The horizon and the mean follow-up must be above zero.")
        if not 0.0001 <= self.events <= 1:
            raise InputError(
                f"At that risk and follow-up, each patient would have {self.events:.2g} events. Check that the "
                "horizon and the follow-up have one unit, and that follow-up ends at the event."
            )
        self.expected.check(self.events, self.is_timed)

    @property
    def is_timed(self) -> bool:
        return self.horizon is not None

    @property
    def events(self) -> float:
        """The share of patients who will be seen to have the event. The hazard is taken as constant."""
        if self.horizon and self.follow_up:
            return -math.log1p(-self.risk) / self.horizon * self.follow_up
        return self.risk

    @property
    def r2(self) -> float:
        return self.expected.cox_snell(self.events, self.risk if self.is_timed else None)

    @property
    def auc(self) -> float:
        if self.expected.auc:
            return self.expected.auc
        from scipy.optimize import brentq  # slow to load, and training does without

        r2 = self.r2

        def excess(auc: float) -> float:
            return r2_of_auc(auc, self.events, self.risk) - r2

        low, high = _AUCS
        return high if excess(high) <= 0 else float(brentq(excess, low, high))

    @property
    def to_develop(self) -> list[int]:
        if self.parameters is None:
            return []
        if self.horizon and self.follow_up:
            hazard = self.events / self.follow_up
            return survival_criteria(self.parameters, hazard, self.follow_up, self.horizon, self.r2)
        return binary_criteria(self.parameters, self.risk, self.r2)

    @property
    def to_validate(self) -> dict[str, int]:
        return validation_criteria(self.risk, self.auc)
