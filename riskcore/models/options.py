"""What the options of the two models have in common."""

from typing import Any, Literal, get_args

import numpy as np

from riskcore.errors import InputError

Method = Literal["refined", "published"]


def check_choice(name: str, value: object, allowed: Any) -> None:
    """Refuses a value that is not among those of a `Literal`."""
    if value not in get_args(allowed):
        raise InputError(f"{name} must be one of {get_args(allowed)}, not {value!r}.")


def check_count(name: str, value: object, least: int, most: int) -> None:
    """Refuses what is not a whole number within the limits."""
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most}.")
