"""Slot scores as printed tables, with a patient worked through them."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.models.encoding import Category, Encoder, Encoding, look_up
from riskcore.report.blocks import Block, Cell, Listing, Text
from riskcore.report.charts.models import value_text
from riskcore.stats.links import Learner
from riskcore.study.study import Study
from riskcore.text import number_text

SCORE_COLUMNS = ["Predictor", "Line", "Value", "Score"]
_TO = "\u00a0→\u00a0"  # which no line is broken at
LOOK_UP = (
    "Start from the constant, and add each predictor's score. Between two listed values of a number, "
    "interpolate in a straight line; beyond the outermost, use that one. A missing value scores what the "
    "last column says."
)
TO_RISK: dict[Learner, str] = {
    "additive": "risk = 1 / (1 + exp(−score))",
    "logistic": "risk = 1 / (1 + exp(−score))",
    "cox": "risk = 1 − exp(−exp(score))",
    "linear": "risk = score, kept from 0.001 to 0.999",
}


def score_text(value: float) -> str:
    """Writes a score to four decimals."""
    return f"{value:z.4f}".replace("-", "−")


def _line(predictor: Encoder, scores: Floats) -> str:
    if isinstance(predictor, Category):
        names = [*(f"“{level}”" for level in predictor.levels), "any other"]
        pairs = zip(names, scores, strict=False)
        return "; ".join(f"{name}{_TO}{score_text(score)}" for name, score in pairs)
    knots, values = np.array(predictor.knots), scores[:-1]
    # A knot on the straight line between its neighbours says nothing.
    slopes = np.diff(values) / np.diff(knots)
    bends = np.r_[True, ~np.isclose(slopes[1:], slopes[:-1], rtol=1e-7, atol=0), True][: len(knots)]
    points = zip(knots[bends], values[bends], strict=True)
    return "; ".join(f"{number_text(x)}{_TO}{score_text(y)}" for x, y in points)


def scores_table(
    study: Study, title: str, encoding: Encoding, slot_scores: Floats, shift: float, note: str
) -> Listing:
    """Lists each predictor's scores against its typical value. `shift` joins the constant."""
    scores, constant = encoding.against(slot_scores, encoding.typical_positions)
    rows = [["Constant", "", score_text(constant + shift), ""]]
    for index, predictor in enumerate(encoding.predictors):
        if (own := scores[encoding.span(index)]).any():
            typical = "" if predictor.typical is None else value_text(predictor.typical)
            missing = score_text(own[-1] * predictor.has_missing)
            rows.append([study.label(predictor.name), typical, _line(predictor, own), missing])
    columns = ["Predictor", "Typical (scores 0)", "Value → score", "If missing"]
    return Listing(title, columns, rows, note)


def worked_scores(
    study: Study,
    encoding: Encoding,
    patient: pd.DataFrame,
    columns: Mapping[str, tuple[Floats, float]],
) -> tuple[list[list[Cell]], list[float]]:
    """The lines that add up to each column's score, and those scores."""
    position = encoding.locate(patient)[0] + encoding.starts[:-1]
    parts = []
    for slot_scores, shift in columns.values():
        scores, constant = encoding.against(slot_scores, encoding.typical_positions)
        parts.append(np.r_[constant + shift, look_up(scores, position)])
    names = [("Constant", "")]
    names += [(study.label(name), value_text(patient[name].iloc[0])) for name in encoding.names]
    rows: list[list[Cell]] = [
        [*name, *map(score_text, line)]
        for index, (name, line) in enumerate(zip(names, np.transpose(parts), strict=True))
        if not index or np.abs(line).max() > 1e-9
    ]
    totals = np.sum(parts, axis=1).tolist()
    return [*rows, ["Sum", "", *map(score_text, totals)]], totals


def score_lines(encoding: Encoding, slot_scores: Floats) -> Iterator[list[Cell]]:
    """Every score with all its digits, under `SCORE_COLUMNS`."""
    for index, predictor in enumerate(encoding.predictors):
        name = predictor.name
        scores = slot_scores[encoding.span(index)]
        if isinstance(predictor, Category):
            for level, score in zip(predictor.levels, scores, strict=False):
                yield [name, "level", level, float(score)]
            yield [name, "other", "", float(scores[-2])]
        else:
            for knot, score in zip(predictor.knots, scores, strict=False):
                yield [name, "value", knot, float(score)]
        missing = scores[-1]
        if not predictor.has_missing:
            missing = look_up(scores, np.array([predictor.typical_position]))[0]
        yield [name, "missing", "", float(missing)]


def recalibration_step(study: Study, key: str) -> list[Block]:
    """The last step, for a model whose printed tables do not hold its recalibration."""
    if key not in study.recalibration:
        return []
    step = study.recalibration[key][0]
    scale, back = {
        "logit": ("ln(risk / (1 − risk))", "1 / (1 + exp(−y))"),
        "cloglog": ("ln(−ln(1 − risk))", "1 − exp(−exp(y))"),
    }[step.link]
    line = f"{number_text(step.intercept, 6)} + {number_text(step.slope, 6)} × {scale}"
    return [Text(f"Lastly, recalibrate: with y = {line}, the risk in use is {back}.")]
