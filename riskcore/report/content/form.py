"""What a form offers for each input, on the Patient page and in a calculator."""

from dataclasses import dataclass

from riskcore.editing.patient import NOT_MEASURED, OTHER_LEVEL
from riskcore.models.encoding import Category
from riskcore.report.charts.models import value_text
from riskcore.study.form_inputs import Value, never_assumed
from riskcore.study.study import Study
from riskcore.text import number_text

SPECIAL = {OTHER_LEVEL: "Another level", NOT_MEASURED: "Not measured"}


@dataclass(frozen=True)
class Offer:
    choices: list[str]  # none for a value that is typed
    usual: str  # its range, or how to write it
    when_empty: str
    is_assumed: bool  # whether a typical value may stand in


def offered(study: Study, name: str) -> Offer:
    """What a form's field offers for an input, and what it says when empty."""
    typical, ends, levels = _known(study, name)
    assumed = name not in study.scorer.with_sources(set(never_assumed(study)))
    if levels:
        empty = f"Assumed: {value_text(typical)}" if assumed else "Not entered"
        return Offer([*levels, NOT_MEASURED], "", empty, assumed)
    if study.schema[name].kind == "date":
        return Offer([], "Year-month-day", "Year-month-day", assumed)
    span = f"{_short(ends[0])} to {_short(ends[-1])}" if ends else ""
    usual = span if len(ends) > 1 else ""
    return Offer([], usual, span and f"{brief(typical)} ({span})" if assumed else usual, assumed)


def _known(study: Study, name: str) -> tuple[Value, tuple[float, ...], list[str]]:
    """An input's typical value, and its usual range or its levels."""
    if name not in study.scorer.predictors:
        input = study.schema[name]
        if input.kind == "category" and input.levels:
            return input.typical, (), [*input.levels, OTHER_LEVEL]
        levels = [*map(number_text, input.grades)] if input.is_flag else []
        return input.typical, input.usual or (), levels
    predictor = study.description.profile.encoding[name]
    if isinstance(predictor, Category):
        return predictor.typical, (), [*predictor.levels, OTHER_LEVEL]
    levels = [*map(number_text, predictor.knots)] if predictor.is_flag else []
    return predictor.typical, tuple(predictor.knots), levels


def brief(value: Value) -> str:
    """Writes a value with few digits, for a field's hint."""
    return _short(value) if isinstance(value, float) else value_text(value)


def _short(value: float) -> str:
    """Three digits, or the nearest whole number if that has more.

    >>> _short(1.00976562), _short(0.19998), _short(2014), _short(137.5)
    ('1.01', '0.2', '2014', '138')
    """
    return number_text(round(value)) if abs(value) >= 100 else number_text(value, 3)
