"""Recording what training guessed about each column that a new file may be asked for."""

from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.cohort.cohort import Cohort
from riskcore.cohort.question import MOST_OUTCOME_VALUES, no_event_for
from riskcore.inputs.schema import Input, InputSchema
from riskcore.inputs.table import find_column
from riskcore.inputs.values import as_levels, as_numbers
from riskcore.preparation.formula import texts_split_in
from riskcore.sources.normalisation import name_key
from riskcore.sources.side_by_side import by_column
from riskcore.stats.percentiles import Percentiles
from riskcore.study.settings import Settings


def input_schema(cohort: Cohort, settings: Settings) -> InputSchema:
    table, question, preparation = cohort.table, cohort.question, settings.preparation

    def settled(name: str, values: pd.Series) -> tuple[str, Input]:
        return name, table.inputs[name].settled(values, settings.learn_missing)

    inputs = dict(by_column(settled, cohort.frame, cohort.predictors))
    for name in inputs:  # a count is no code, and any number of results may follow
        source = table.sources.get(name)
        if source is not None and source.computed and source.name.endswith("_count"):
            inputs[name] = replace(inputs[name], grades=(), pooled=False)

    def lacking(names: list[str]) -> list[str]:
        found = (find_column(table, name) for name in preparation.sources(names))
        return [name for name in found if name not in inputs]

    whole = [step.needs[0] for step in preparation.further]
    whole += [question.patient or ""] if preparation.visits else []
    whole += [name for step in preparation.derive for name in texts_split_in(step.formula)]
    as_text = set(map(name_key, whole))
    afterwards = [name for name in (question.outcome, question.time) if name]
    # Dates for follow-up alone change no risk, so each file's are read by their own evidence.
    for name in lacking([n for n in afterwards if n in table.made_from or preparation.visits]):
        inputs[name] = _of_an_outcome(table.inputs[name], table.frame[name])
    kept_by = [condition.column for condition in preparation.keep]
    joined_by = [name for step in preparation.further for name in step.needs]
    for name in lacking([*cohort.predictors, *kept_by, *joined_by, *settings.recipe.placing]):
        own = table.inputs[name]
        if own.kind == "text" or name_key(name) in as_text:  # none of its values is stored
            inputs[name] = Input(name, "text", own.label, own.missing, own.blank_as, own.merge)
        else:
            inputs[name] = _with_typical(own.settled(table.frame[name]), table.frame[name])
    inputs |= {n: each for n, each in _on_the_way(cohort, settings).items() if n not in inputs}
    if question.time:
        time = table.inputs[question.time]
        time = replace(time, kind="number", unit=time.unit or question.time_unit)
        inputs[time.name] = time.settled(pd.Series(as_numbers(cohort.column(time.name))))
    outcome, ends = question.outcome, (*question.events, *question.competing)
    values = tuple(as_levels(table.frame[outcome])[1])
    values = tuple(dict.fromkeys((*values, *question.no_events, *question.unknown)))
    if set(values) <= {*ends, *question.unknown}:  # later patients may yet be censored
        values += (no_event_for(ends),)
    inputs[outcome] = replace(table.inputs[outcome], kind="category", levels=values, grades=())
    return InputSchema(inputs, settings.reading.rename, table.cells.joined)


def _on_the_way(cohort: Cohort, settings: Settings) -> dict[str, Input]:
    """The range of each number that a predictor is worked out through, so that an age of 300 is not just "over 65"."""
    made = (step.makes[0] for step in settings.preparation.leading_to(cohort.predictors))
    numbers = (cohort.table.inputs[n] for n in made if cohort.table.inputs[n].kind == "number")
    settled = (each.settled(cohort.column(each.name)) for each in numbers)
    return {each.name: replace(each, grades=(), pooled=False) for each in settled}


def _with_typical(input: Input, values: pd.Series) -> Input:
    if input.usual:
        known = np.sort(values.dropna().to_numpy(float))
        middle = float(known[len(known) // 2])
        if middle not in input.grades:
            middle = float(Percentiles(known, np.ones(len(known))).median())
        return replace(input, typical=middle)
    counts = values.value_counts()
    return replace(input, typical=str(counts.idxmax())) if input.levels else input


def _of_an_outcome(input: Input, values: pd.Series) -> Input:
    """Keeps even the rare values of a column behind the outcome, since any other is refused."""
    if input.kind == "text":
        return input
    settled = _with_typical(input.settled(values), values)
    if input.kind == "category" and values.nunique() <= MOST_OUTCOME_VALUES:
        return replace(settled, levels=tuple(as_levels(values)[1]), codes=input.codes, pooled=False)
    return replace(settled, pooled=not set(values.dropna()) <= set(settled.grades))
