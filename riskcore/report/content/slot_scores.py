"""ToPs and the baseline regression as printed tables of scores, with a patient worked through."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from riskcore.arrays import Floats
from riskcore.models.encoding import Category, Encoder, Encoding, look_up
from riskcore.models.regression.kind import REGRESSION
from riskcore.models.specified.explanation.ratios import SPANS
from riskcore.models.tops.explanation.tree import leaf_name
from riskcore.models.tops.kind import TOPS
from riskcore.report.blocks import Block, Cell, Listing, Text
from riskcore.report.charts.models import value_text
from riskcore.report.paper.worked import worked_spans
from riskcore.stats.links import Learner, to_risk
from riskcore.study.evidence.effects import leaf_in_words
from riskcore.study.study import Study
from riskcore.text import number_text

_TO = "\u00a0→\u00a0"  # which no line is broken at
_LOOK_UP = (
    "Start from the constant, and add each predictor's score. Between two listed values of a number, "
    "interpolate in a straight line; beyond the outermost, use that one. A missing value scores what the "
    "last column says."
)
_TO_RISK: dict[Learner, str] = {
    "additive": "risk = 1 / (1 + exp(−score))",
    "logistic": "risk = 1 / (1 + exp(−score))",
    "cox": "risk = 1 − exp(−exp(score))",
    "linear": "risk = score, kept from 0.001 to 0.999",
}


def _figure(value: float) -> str:
    return f"{value:z.4f}".replace("-", "−")


def _line(predictor: Encoder, scores: Floats) -> str:
    if isinstance(predictor, Category):
        names = [*(f"“{level}”" for level in predictor.levels), "any other"]
        return "; ".join(
            f"{name}{_TO}{_figure(score)}" for name, score in zip(names, scores, strict=False)
        )
    knots, values = np.array(predictor.knots), scores[:-1]
    # A knot on the straight line between its neighbours says nothing.
    slopes = np.diff(values) / np.diff(knots)
    bends = np.r_[True, ~np.isclose(slopes[1:], slopes[:-1], rtol=1e-7, atol=0), True][: len(knots)]
    return "; ".join(
        f"{number_text(x)}{_TO}{_figure(y)}"
        for x, y in zip(knots[bends], values[bends], strict=True)
    )


def _table(
    study: Study, title: str, encoding: Encoding, slot_scores: Floats, shift: float, note: str
) -> Listing:
    scores, constant = encoding.against(slot_scores, encoding.typical_positions)
    rows = [["Constant", "", _figure(constant + shift), ""]]
    for index, predictor in enumerate(encoding.predictors):
        if (own := scores[encoding.span(index)]).any():
            typical = "" if predictor.typical is None else value_text(predictor.typical)
            missing = _figure(own[-1] * predictor.has_missing)
            rows.append([study.label(predictor.name), typical, _line(predictor, own), missing])
    return Listing(
        title, ["Predictor", "Typical (scores 0)", "Value → score", "If missing"], rows, note
    )


def _worked(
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
    names = [
        ("Constant", ""),
        *((study.label(n), value_text(patient[n].iloc[0])) for n in encoding.names),
    ]
    rows: list[list[Cell]] = [
        [*name, *map(_figure, line)]
        for index, (name, line) in enumerate(zip(names, np.transpose(parts), strict=True))
        if not index or np.abs(line).max() > 1e-9
    ]
    totals = np.sum(parts, axis=1).tolist()
    return [*rows, ["Sum", "", *map(_figure, totals)]], totals


def of_regression(study: Study, patient: pd.DataFrame) -> tuple[list[Block], list[Block]]:
    """The model, and the worked example."""
    model = study.model(REGRESSION)
    rival = model.competing
    columns = {"Score": (model.slot_scores, 0.0 if rival else model.shifts[0])}
    if rival:
        columns["Competing score"] = (rival.slot_scores, 0.0)
    tables = [
        _table(study, f"{name}s of the regression", model.encoding, *each, "")
        for name, each in columns.items()
    ]
    if rival:
        spans = rival.baseline.log_hazards[: rival.baseline.ends[0]]
        lines: list[list[Cell]] = [
            [str(span), *map(_figure, each)] for span, each in enumerate(spans, start=1)
        ]
        tables.append(Listing("Baseline log hazards", ["Span", "Event", "Competing"], lines))
    how = Text(f"{_LOOK_UP} " + (SPANS if rival else f"Then {_TO_RISK[model.learner]}."))
    rows, totals = _worked(study, model.encoding, patient, columns)
    example = Listing("The worked example", ["Predictor", "Value", *columns], rows)
    return [how, *tables], [example, *([worked_spans(rival.baseline, *totals)] if rival else [])]


def of_tops(study: Study, patient: pd.DataFrame) -> tuple[list[Block], list[Block]]:
    model = study.model(TOPS)
    tree = model.trees[0][0]
    weights = {
        leaf: {
            step: w for step, w in zip(tree.path(leaf), tree.nodes[leaf].weights, strict=True) if w
        }
        for leaf in tree.leaves
    }
    used = sorted({step for each in weights.values() for step in each})
    names = {step: f"Regression {place}" for place, step in enumerate(used, start=1)}
    learners = dict.fromkeys(_TO_RISK[tree.nodes[step].learner] for step in used)
    how = _LOOK_UP + (f" Then {next(iter(learners))}." if len(learners) == 1 else "")
    blocks: list[Block] = []
    if len(weights) > 1:
        how = (
            f"Find the patient's group, and take the weighted sum of its regressions' risks. {how}"
        )
        groups = [
            [
                leaf_name(study, 0, leaf),
                leaf_in_words(study, 0, leaf),
                " + ".join(f"{weight:.4f} × {names[step]}" for step, weight in each.items()),
            ]
            for leaf, each in weights.items()
        ]
        note = "A missing value meets a condition only if that says “missing”."
        blocks.append(
            Listing("The groups, and their weights", ["Group", "Who", "Risk"], groups, note)
        )
    if model.tilts:
        how += f" Lastly, add {_figure(model.tilts[0])} to the risk's log odds, to reach the population's level."
    for step, name in names.items():
        node = tree.nodes[step]
        title = f"Scores of {name.lower() if len(names) > 1 else 'ToPs'}"
        note = f"Then {_TO_RISK[node.learner]}." if len(learners) > 1 else ""
        blocks.append(_table(study, title, model.encoding, node.slot_scores, 0, note))
    leaf = int(tree.leaf_of(patient)[0])
    own = weights[leaf]
    columns = {
        names[step] if len(names) > 1 else "Score": (tree.nodes[step].slot_scores, 0.0)
        for step in own
    }
    rows, totals = _worked(study, model.encoding, patient, columns)
    risks = [
        float(to_risk(tree.nodes[s].learner, np.array(x))) for s, x in zip(own, totals, strict=True)
    ]
    rows.append(["Risk", "", *map(_figure, risks)])
    note = ""
    if len(weights) > 1:
        rows.append(["Weight", "", *map(_figure, own.values())])
        note = f"This patient is in {leaf_name(study, 0, leaf)}."
    return [Text(how), *blocks], [
        Listing("The worked example", ["Predictor", "Value", *columns], rows, note)
    ]
