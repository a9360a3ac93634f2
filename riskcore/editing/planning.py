"""A planned study, as it was typed."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from riskcore.editing import typed
from riskcore.errors import InputError
from riskcore.study.plan import Plan
from riskcore.validation.planning import Expected

Value = TypeVar("Value")


def read_plan(texts: Mapping[str, str]) -> Plan:
    """Reads the fields of the form for planning a study."""

    def given(name: str, read: Callable[[str], Value | None]) -> Value | None:
        try:
            return read(texts[name]) if texts.get(name, "").strip() else None
        except InputError as error:
            raise InputError(f"Check “{texts[name]}”. {error}") from None

    def count(text: str) -> int:
        return typed.whole_number(text, 1, 10**9)

    horizon, follow_up = (given(name, typed.number) for name in ("horizon", "follow_up"))
    if "horizon" in texts and None in (horizon, follow_up):
        raise InputError("Give the horizon and the mean follow-up.")
    return Plan(
        given("risk", typed.prevalence) or 0,
        given("parameters", count),
        Expected(given("auc", typed.share), given("r2", typed.share)),
        horizon,
        follow_up,
        given("patients", count),
    )
