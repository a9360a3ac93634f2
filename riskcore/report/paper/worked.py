"""A patient worked through the user's own regression, and through the spans of two hazards."""

import numpy as np
import pandas as pd

from riskcore.models.baseline_hazards import Baseline
from riskcore.models.published.explanation import terms_table
from riskcore.models.specified.kind import SPECIFIED
from riskcore.report.blocks import Block, Cell, Listing
from riskcore.study.study import Study


def worked_terms(study: Study, patient: pd.DataFrame) -> list[Block]:
    """One patient's score, term by term. They have every value."""
    model = study.model(SPECIFIED)
    blueprint = model.blueprint
    values = blueprint.values(patient)
    (design,) = blueprint.design(blueprint.completed(values, blueprint.stood_in(patient)))
    equations = {"score": model.equation} | (
        {"competing score": model.competing.equation} if model.competing else {}
    )
    tables: list[Block] = [
        terms_table(
            f"The worked example's {name}",
            [
                ("Constant", each.intercept),
                *(
                    (blueprint.column_formula(index), part)
                    for index, part in enumerate((design * each.coefficients).tolist())
                    if part
                ),
            ],
        )
        for name, each in equations.items()
    ]
    if model.competing:
        own, rival = (float(each.score(design)) for each in equations.values())
        tables.append(worked_spans(model.competing.baseline, own, rival))
    return tables


def worked_spans(baseline: Baseline, score: float, competing: float) -> Listing:
    """Adds up the risk, span by span, to the primary horizon."""
    a, b = np.exp(baseline.log_hazards[: baseline.ends[0]] + np.array([score, competing])).T
    free = np.exp(-np.cumsum(a + b))
    risk = np.cumsum(-np.diff(free, prepend=1) * a / (a + b))
    rows: list[list[Cell]] = [
        [str(span), *(f"{x:.4f}" for x in line)]
        for span, line in enumerate(zip(a, b, risk, free, strict=True), start=1)
    ]
    return Listing("The worked example, span by span", ["Span", "a", "b", "risk", "free"], rows)
