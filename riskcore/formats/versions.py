"""Stepping what an earlier release stored up to the current format."""

from collections.abc import Mapping
from typing import TypeVar

from riskcore.errors import InputError

FORMAT = 2
Upgrade = TypeVar("Upgrade")


def upgrades_from(found: object, steps: Mapping[int, Upgrade], what: str) -> list[Upgrade]:
    """Lists the steps that lead from the format `found`. `steps` has one for each earlier format."""
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{what} has no valid format number.")
    if found > FORMAT:
        raise InputError(
            f"{what} was saved by a newer version of riskcore. Upgrade riskcore to open it."
        )
    return [steps[number] for number in range(found, FORMAT)]
