"""A paper's worked example, worked out again to catch a slip in copying."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from riskcore.errors import InputError
from riskcore.inputs.levels import Levels, says_yes
from riskcore.models.published.definition import Definition, Example
from riskcore.models.published.model import PublishedModel
from riskcore.models.published.pasting import number
from riskcore.sources.normalisation import match_names
from riskcore.sources.numbers import parse_number
from riskcore.text import quoted

_ROUNDED_COEFFICIENTS = 0.02  # the share by which they may move a printed risk


@dataclass(frozen=True)
class Worked:
    """A worked example, as riskcore works it out."""

    parts: list[tuple[str, float]]
    risk: float
    printed: float
    agrees: bool


def example_values(definition: Definition, texts: Mapping[str, float | str]) -> pd.DataFrame:
    """The worked example's values, as one converted row."""
    given = dict(zip(match_names(list(texts), definition.columns), texts.values(), strict=True))
    if absent := [name for name in definition.columns if given.get(name, "") == ""]:
        raise InputError(f"The worked example needs a value for {quoted(absent)}.")
    values: dict[str, float | str] = {}
    for source in definition.sources:
        text = str(given[source.name])
        if source.levels is not None:
            values[source.name] = Levels(source.levels).find(text) or text
        elif (found := parse_number(text)) and not (found.unit or found.limit):
            values[source.name] = found.value(".")
        elif (answer := says_yes(text)) is not None and len(text) > 1:
            values[source.name] = float(answer)
        else:
            raise InputError(f"In the worked example, “{source.name}” must be a plain number.")
    return pd.DataFrame([values])


def as_percent(risk: str) -> str:
    """Keeps the digits that were printed, since they say how closely the risk must agree.

    >>> as_percent("0.230"), as_percent("23%")
    ('23.0', '23')
    """
    return f"{100 * number(risk):.{max(_decimals(risk) - 2, 0)}f}"


def _decimals(risk: str) -> int:
    return len(re.sub(r"^[^.,·]*[.,·]?|\D", "", risk)) + 2 * ("%" in risk)


def work_through(definition: Definition, example: Example) -> Worked:
    """The risks agree within the printed one's last digit, or what rounded coefficients explain."""
    patient = example_values(definition, example.values)
    model = PublishedModel.alone(definition)
    printed = number(example.risk)
    if not 0 <= printed <= 1:
        raise InputError("The worked example's risk must be from 0% to 100%, such as 12%.")
    decimals = max(_decimals(example.risk), 2)  # JSON writes 0.30 as 0.3
    slack = max(0.5 * 10.0**-decimals, _ROUNDED_COEFFICIENTS * min(printed, 1 - printed))
    risk = float(model.predict(patient)[0, 0])
    return Worked(model.parts(patient), risk, printed, abs(risk - printed) <= slack + 1e-12)


def check_example(definition: Definition) -> None:
    """Refuses a definition whose worked example does not give the paper's risk."""
    if definition.example and not (found := work_through(definition, definition.example)).agrees:
        ours = "no risk" if math.isnan(found.risk) else f"{found.risk:.1%}"
        raise InputError(
            f"The worked example does not agree: the equation gives {ours}, and the paper "
            f"{100 * found.printed:g}%. Check the signs, the units, the centring and the intercept."
        )
