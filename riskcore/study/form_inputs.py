"""A form asks for what a formula reads, and the formula gives the predictor."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import pandas as pd

from riskcore.models.published.kind import PUBLISHED
from riskcore.sources.cells import cell_text
from riskcore.study.study import Study

Value = float | str | None  # None is "not measured". An input that is absent was not entered.


def form_inputs(study: Study) -> list[str]:
    """The columns that a form asks for."""
    behind = study.scorer.behind
    read = (each for name in study.scorer.predictors for each in behind.get(name, [name]))
    return list(dict.fromkeys([*read, *study.scorer.bounding]))


def typical_values(study: Study) -> dict[str, Value]:
    """What stands in for an input that was not entered. Nothing can stand in for a date or a text."""
    sources = (study.schema[name] for names in study.scorer.behind.values() for name in names)
    typical = {input.name: input.typical for input in sources if input.typical is not None}
    return {**typical, **study.description.profile.reference()}


def as_value(cell: Any) -> Value:
    """A converted cell as a form holds it."""
    if pd.isna(cell):
        return None
    return cell_text(cell) if isinstance(cell, str | datetime) else float(cell)


def formulas_of(study: Study, names: list[str], patients: pd.DataFrame) -> dict[str, list[Value]]:
    frame = study.scorer.formulas(names, patients)
    return {name: list(map(as_value, frame[name])) for name in names}


def worked_out(
    study: Study, entered: Mapping[str, Value], partly: bool = False
) -> dict[str, Value]:
    """The predictors whose sources were all entered or, `partly`, those with typical values for some."""
    if not (behind := study.scorer.behind):
        return {}
    known = {**(typical_values(study) if partly else {}), **entered}
    names = [
        name
        for name, sources in behind.items()
        if entered.keys() & sources
        and known.keys() >= set(sources)
        and not (partly and name in entered)
    ]
    found = formulas_of(study, names, pd.DataFrame([known])) if names else {}
    return {name: values[0] for name, values in found.items()}


def never_assumed(study: Study) -> list[str]:
    """The inputs of a published model that decides. It gives no risk from a value that stands in."""
    if not study.deciding.is_given:
        return []
    return list(study.model(PUBLISHED).definition.columns)


def still_needed(study: Study, entered: Mapping[str, Value]) -> dict[str, str]:
    """Each source without which what was entered would be ignored, and the predictor that needs it."""
    known = {*typical_values(study), *entered} if study.scorer.behind else set()
    return {
        source: name
        for name, sources in study.scorer.behind.items()
        if name not in entered and entered.keys() & sources
        for source in sources
        if source not in known
    }
