"""The deciding model, printed so that a reader can compute a risk, with a worked example."""

import math

import pandas as pd

from riskcore.models.encoding import Category, Encoder
from riskcore.report.blocks import Block, Heading, Text
from riskcore.report.charts.models import value_text
from riskcore.report.content import preparation
from riskcore.report.content.coding import columns_and_codes
from riskcore.report.explanation import explain
from riskcore.study.evidence.influence import by_influence
from riskcore.study.study import Study

_VARIED = 3  # inputs in which the example is not typical
_MOST_NAMED = 12


def _untypical(predictor: Encoder) -> float | str | None:
    if isinstance(predictor, Category):
        others = (each for each in predictor.levels if each != predictor.typical)
        return next(others, predictor.typical)
    knots = predictor.knots
    if len(knots) <= 6:
        return next((each for each in reversed(knots) if each != predictor.typical), knots[0])
    low, high = knots[(at := 2 * len(knots) // 3)], knots[at + 1]
    between = (low + high) / 2  # so that the example interpolates, unless the values are whole
    return float(math.ceil(between) if low.is_integer() and high.is_integer() else f"{between:.6g}")


def example_patient(study: Study) -> pd.DataFrame:
    """A made-up patient, who is typical but for the model's most influential inputs."""
    profile = study.description.profile
    inputs = study.models[study.chosen].inputs
    varied = [name for name in by_influence(study) if name in inputs][:_VARIED]
    untypical = {name: _untypical(profile.encoding[name]) for name in varied}
    return pd.DataFrame([profile.reference() | untypical])


def _who(study: Study, patient: pd.DataFrame, from_typical: bool) -> str:
    reference = study.description.profile.reference()
    inputs = study.models[study.chosen].inputs
    names = [name for name in reference if name in inputs]
    by_table = from_typical and len(names) > _MOST_NAMED
    named = [name for name in names if not by_table or patient[name].iloc[0] != reference[name]]
    values = [f"{study.label(name)} = {value_text(patient[name].iloc[0])}" for name in named]
    rest = ", and every other value typical" if by_table else ""
    return f"A made-up patient has {'; '.join(values) or 'any values'}{rest}."


def blocks(study: Study) -> list[Block]:
    """Appendix A."""
    explanation = explain(study)
    if not explanation.is_printable:
        text = "This model is too large to print. The model file is its full statement."
        return [Text(text, "warning"), *columns_and_codes(study)]
    patient = example_patient(study)
    printed = explanation.printed(patient)
    outcome = study.question.describe(study.question.axis[0])
    risk = float(study.scorer.risk(study.chosen, patient)[0, 0])
    before = float(study.models[study.chosen].predict(patient)[0, 0])
    moved = f" ({before:.1%} before recalibration)" if study.chosen in study.recalibration else ""
    example: list[Block] = [
        Heading("A worked example"),
        Text(_who(study, patient, printed.from_typical)),
        *printed.example,
        Text(f"This patient's risk of {outcome} is {risk:.1%}{moved}.", "note"),
    ]
    return [
        *preparation.steps_table(study),
        *preparation.when_it_applies(study),
        *printed.model,
        *columns_and_codes(study),
        *([] if math.isnan(risk) else example),
        Text("The XLSX report has every model at every horizon, with all digits."),
    ]
