"""The deciding model, printed so that a reader can compute a risk, with a worked example."""

import math

import pandas as pd

from riskcore.inputs.conditions import meets
from riskcore.models.encoding import Category, Encoder
from riskcore.models.modular.explanation import rules, table
from riskcore.models.modular.kind import MODULAR
from riskcore.models.points import explanation
from riskcore.models.points.kind import POINTS
from riskcore.models.published import explanation as published
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.regression.kind import REGRESSION
from riskcore.models.specified.explanation import ratios
from riskcore.models.specified.kind import SPECIFIED
from riskcore.models.tops.kind import TOPS
from riskcore.report.blocks import Block, Heading, Text
from riskcore.report.charts.models import value_text
from riskcore.report.content import preparation, slot_scores
from riskcore.report.paper.worked import worked_terms
from riskcore.study.evidence.effects import by_influence
from riskcore.study.study import Study
from riskcore.text import counted, number_text

_VARIED = 3  # inputs in which the example is not typical
_MOST_NAMED = 12


def _untypical(predictor: Encoder) -> float | str | None:
    if isinstance(predictor, Category):
        return next(
            (each for each in predictor.levels if each != predictor.typical), predictor.typical
        )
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
    return pd.DataFrame(
        [profile.reference() | {n: _untypical(profile.encoding[n]) for n in varied}]
    )


def _who(study: Study, patient: pd.DataFrame) -> str:
    reference = study.description.profile.reference()
    names = [name for name in reference if name in study.models[study.chosen].inputs]
    by_table = len(names) > _MOST_NAMED and study.chosen in (TOPS.key, REGRESSION.key)
    named = [name for name in names if not by_table or patient[name].iloc[0] != reference[name]]
    values = "; ".join(
        f"{study.label(name)} = {value_text(patient[name].iloc[0])}" for name in named
    )
    return f"A made-up patient has {values or 'any values'}{', and every other value typical' if by_table else ''}."


def _printed(study: Study, patient: pd.DataFrame) -> tuple[list[Block], list[Block]] | None:
    """The model, and the steps of the example. None if the model is too large to print."""
    match study.chosen:
        case TOPS.key if study.model(TOPS).readable:
            return slot_scores.of_tops(study, patient)
        case REGRESSION.key:
            return slot_scores.of_regression(study, patient)
        case MODULAR.key:
            model = study.model(MODULAR)
            met = {c for module in model.modules for c in module.conditions if meets(patient, c)[0]}
            outputs = [function.is_on(met) for function in model.functions]
            how = Text(
                "Work out whether each module is on. Then find the row that has those answers."
            )
            if not outputs:
                return [table.risk_table(study)], []
            return [how, rules.rules_table(study), table.risk_table(study)], [
                rules.rules_table(study, outputs)
            ]
        case POINTS.key:
            total = int(study.model(POINTS).total(patient)[0])
            ticked = explanation.card(study, patient)[1:2]
            return explanation.card(study), [
                *ticked,
                Text(f"That adds up to {counted(total, 'point')}."),
            ]
        case SPECIFIED.key if inference := study.summaries.inference:
            return ratios.equation(study, inference), worked_terms(study, patient)
        case PUBLISHED.key:
            parts = study.model(PUBLISHED).parts(patient)
            return published.blocks(study), [
                published.terms_table("The made-up patient, term by term", parts)
            ]
    return None


def _recalibration(study: Study) -> list[Block]:
    """The other models' tables and equations have their recalibration in them."""
    if study.chosen not in (TOPS.key, REGRESSION.key) or study.chosen not in study.recalibration:
        return []
    step = study.recalibration[study.chosen][0]
    scale, back = {
        "logit": ("ln(risk / (1 − risk))", "1 / (1 + exp(−y))"),
        "cloglog": ("ln(−ln(1 − risk))", "1 − exp(−exp(y))"),
    }[step.link]
    line = f"{number_text(step.intercept, 6)} + {number_text(step.slope, 6)} × {scale}"
    return [Text(f"Lastly, recalibrate: with y = {line}, the risk in use is {back}.")]


def blocks(study: Study) -> list[Block]:
    patient = example_patient(study)
    if (printed := _printed(study, patient)) is None:
        return [
            Text(
                "This model is too large to print. The model file is its full statement.", "warning"
            )
        ]
    model, steps = printed
    outcome = study.question.describe(study.question.axis[0])
    risk = float(study.scorer.risk(study.chosen, patient)[0, 0])
    before = float(study.models[study.chosen].predict(patient)[0, 0])
    moved = f" ({before:.1%} before recalibration)" if study.chosen in study.recalibration else ""
    example: list[Block] = [
        Heading("A worked example"),
        Text(_who(study, patient)),
        *steps,
        Text(f"This patient's risk of {outcome} is {risk:.1%}{moved}.", "note"),
    ]
    return [
        *preparation.steps_table(study),
        *preparation.when_it_applies(study),
        *model,
        *_recalibration(study),
        *(example if not math.isnan(risk) else ""),
        Text("The XLSX report has every model at every horizon, with all digits."),
    ]
