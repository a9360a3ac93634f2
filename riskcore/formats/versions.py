"""The format number of each thing that is stored, and stepping an earlier one up to it."""

from collections.abc import Mapping
from typing import TypeVar

from riskcore.errors import InputError

MODEL_FORMAT = 3
SETTINGS_FORMAT = 3
EXPORT_FORMAT = 3
CATALOGUE_FORMAT = 3
LEDGER_FORMAT = 3

Upgrade = TypeVar("Upgrade")


def upgrades_from(
    found: int, current: int, steps: Mapping[int, Upgrade], what: str
) -> list[Upgrade]:
    """Lists the steps from the format `found` to the `current` one. One that changes nothing has none."""
    check_format(found, current, what)
    return [steps[number] for number in range(found, current) if number in steps]


def from_a_newer_version(what: str) -> InputError:
    advice = "Upgrade riskcore to open it."
    return InputError(f"{what} was saved by a newer version of riskcore. {advice}")


def check_format(found: object, current: int, what: str) -> None:
    """Refuses a format number that is none, or that this release does not know."""
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{what} has no valid format number.")
    if found > current:
        raise from_a_newer_version(what)
