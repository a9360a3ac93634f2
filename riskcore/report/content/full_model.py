"""The models as tables, from which anyone can recompute their risks."""

from collections.abc import Iterator

import numpy as np

from riskcore.arrays import Floats
from riskcore.inputs.conditions import Condition
from riskcore.models.encoding import Category, Encoding, look_up
from riskcore.models.modular.kind import MODULAR
from riskcore.models.points import explanation
from riskcore.models.points.kind import POINTS
from riskcore.models.published import explanation as published
from riskcore.models.regression.kind import REGRESSION
from riskcore.models.regression.model import RegressionModel
from riskcore.models.specified.explanation import ratios
from riskcore.models.tops.kind import TOPS
from riskcore.report.blocks import WITHHELD, Cell, Listing
from riskcore.report.content.preparation import steps_table
from riskcore.study.study import Study

_RECIPE = (
    "Score of a regression: add up one Score for each predictor. For a number, interpolate "
    "linearly between the two nearest "
    "'value' lines, and use the outermost line beyond them. For a category, use its 'level' "
    "line, or else 'other'. For a missing value, use 'missing'.",
    "Risk from a score s: for the learners additive and logistic, 1/(1+exp(−s)); for cox, "
    "1−exp(−exp(s)); each kept within 0.000001 of 0 and 1. "
    "For linear, s itself, kept within 0.001 of 0 and 1.",
    "Regression: add the horizon's Shift to the score, then take the risk.",
    "A condition: a missing value meets it only if its operator ends in 'missing'.",
    "ToPs: start at node 0 of the horizon's tree, and go to the child whose Met (1 or 0) says "
    "whether the patient meets its condition. "
    "At a leaf, add up Weight × risk over the nodes that 'Path weights' lists for it.",
    "Risk table: a module's State is the sum of Bit over the conditions that the patient meets. "
    "Look up its Output, "
    "join the modules' outputs in order to get the Pattern, and look that up. An unlisted "
    "pattern takes the line 'other'.",
    "Several horizons: the first is primary. Going outward from it, a later horizon's risk is "
    "raised to at least the one before, and an earlier one's lowered to at most the one after.",
    "Recalibration, if listed: take Intercept + Slope × z, where z is logit(risk), or "
    "log(−log(1−risk)) with follow-up, and transform it back. Then apply the rule for horizons "
    "again.",
)
_WITH_COMPETING = (
    "Regression: let s be the score from 'Regression scores', and c that from 'Competing scores'. Start with "
    "risk = 0 and free = 1. For each of the horizon's lines in 'Baseline hazards', in order, take "
    "a = exp(s + Event) and b = exp(c + Competing); add free × (1 − exp(−a − b)) × a/(a + b) to the risk; and "
    "multiply free by exp(−a − b)."
)
_TILT = "ToPs, for the population: add the horizon's Shift in 'Tree shifts' to logit(risk), and transform it back."
_SCORES = ["Predictor", "Line", "Value", "Score"]


def full_model(study: Study) -> list[Listing]:
    horizons = list[Cell](study.question.horizons) or [""]
    definition = published.definition_of(study)
    steps = [
        [name, h, step.intercept, step.slope]
        for name, steps in study.recalibration.items()
        for h, step in zip(horizons, steps, strict=True)
    ]
    how = Listing("How to compute", ["Step"], [[_RECIPE[-1]]])
    return [
        *(_trained(study) if study.is_trained else [how]),
        *(ratios.tables(study) if study.summaries.inference else []),
        *(explanation.tables(study) if POINTS.key in study.models else []),
        *(published.tables(definition) if definition else []),
        Listing("Recalibration", ["Model", "Horizon", "Intercept", "Slope"], steps),
    ]


def _trained(study: Study) -> list[Listing]:
    tops = study.model(TOPS)
    horizons = list[Cell](study.question.horizons) or [""]
    regression = study.model(REGRESSION)
    modular = study.model(MODULAR)
    encoding = tops.encoding
    trees = (
        list(zip(horizons, (each[0] for each in tops.trees), strict=True)) if tops.readable else []
    )
    recipe = [
        *(
            step
            for step in _RECIPE
            if not (regression.competing and step.startswith("Regression:"))
        ),
        *([_WITH_COMPETING] if regression.competing else []),
        *([explanation.RECIPE] if POINTS.key in study.models else []),
        *([_TILT] if tops.tilts else []),
        *(
            []
            if trees
            else [
                "ToPs was trained for accuracy first. It is too large to tabulate, so use the model file."
            ]
        ),
    ]
    nodes = [
        (horizon, index, node) for horizon, tree in trees for index, node in enumerate(tree.nodes)
    ]
    patterns = ["".join(str(int(on)) for on in outputs) for outputs in modular.rows.outputs]
    row_risks = zip(
        [*patterns, "other"], [*modular.rows.risk, modular.rows.cohort_risk], strict=True
    )
    condition = ["Column", "Operator", "Value"]
    return [
        Listing("How to compute", ["Step"], [[step] for step in recipe]),
        *steps_table(study),
        Listing("Regression scores", _SCORES, list(_scores(encoding, regression.slot_scores))),
        *_baseline(regression, horizons),
        *(
            (
                [
                    Listing(
                        "Tree shifts",
                        ["Horizon", "Shift"],
                        list(zip(horizons, tops.tilts, strict=False)),
                    )
                ]
            )
            if tops.tilts
            else []
        ),
        Listing(
            "Tree nodes",
            ["Horizon", "Node", "Parent", *condition, "Met", "Learner"],
            [
                [
                    h,
                    i,
                    "" if n.parent is None else n.parent,
                    *_condition(n.condition),
                    int(n.met),
                    n.learner,
                ]
                for h, i, n in nodes
            ],
        ),
        Listing(
            "Path weights",
            ["Horizon", "Leaf", "Node", "Weight"],
            [
                [h, leaf, *pair]
                for h, tree in trees
                for leaf in tree.leaves
                for pair in zip(tree.path(leaf), tree.nodes[leaf].weights, strict=True)
            ],
        ),
        Listing(
            "Tree scores",
            ["Horizon", "Node", *_SCORES],
            [[h, i, *line] for h, i, n in nodes for line in _scores(encoding, n.slot_scores)],
        ),
        Listing(
            "Module conditions",
            ["Module", "Bit", *condition],
            [
                [module.name, 1 << bit, *_condition(c)]
                for module in modular.modules
                for bit, c in enumerate(module.conditions)
            ],
        ),
        Listing(
            "Module outputs",
            ["Module", "State", "Output"],
            [
                [f.module.name, state, int(on)]
                for f in modular.functions
                for state, on in enumerate(f.output)
            ],
        ),
        Listing(
            "Row risks",
            ["Pattern", "Horizon", "Risk"],
            [
                [p, h, WITHHELD if np.isnan(r) else float(r)]
                for p, risks in row_risks
                for h, r in zip(horizons, risks, strict=True)
            ],
        ),
    ]


def _baseline(regression: RegressionModel, horizons: list[Cell]) -> list[Listing]:
    if (competing := regression.competing) is None:
        shifts = zip(horizons, regression.shifts, strict=True)
        rows: list[list[Cell]] = [[h, regression.learner, s] for h, s in shifts]
        return [Listing("Regression shifts", ["Horizon", "Learner", "Shift"], rows)]
    spans = [
        [horizon, span + 1, *competing.baseline.log_hazards[span].tolist()]
        for horizon, end in zip(horizons, competing.baseline.ends, strict=True)
        for span in range(end)
    ]
    return [
        Listing(
            "Competing scores", _SCORES, list(_scores(regression.encoding, competing.slot_scores))
        ),
        Listing("Baseline hazards", ["Horizon", "Span", "Event", "Competing"], spans),
    ]


def _condition(condition: Condition | None) -> list[Cell]:
    if condition is None:
        return ["", "", ""]
    return [
        condition.column,
        condition.operator,
        "" if condition.value is None else condition.value,
    ]


def _scores(encoding: Encoding, slot_scores: Floats) -> Iterator[list[Cell]]:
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
        missing = (
            scores[-1]
            if predictor.has_missing
            else look_up(scores, np.array([predictor.typical_position]))[0]
        )
        yield [name, "missing", "", float(missing)]
