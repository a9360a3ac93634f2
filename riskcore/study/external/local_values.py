"""Whether local patients' values are written as a published model's equation takes them."""

import pandas as pd

from riskcore.arrays import Floats
from riskcore.cohort.cohort import Cohort
from riskcore.errors import Flag, InputError
from riskcore.inputs.values import as_levels, as_numbers
from riskcore.models.published.definition import Definition
from riskcore.models.published.model import PublishedModel, bound_to
from riskcore.sources.units import in_unit
from riskcore.text import number_text, quoted


def check_levels_named(model: PublishedModel, frame: pd.DataFrame, *remedy: str | Flag) -> None:
    """Refuses a column that has none of the equation's levels, since every patient would be misread."""
    for name, absent in model.absent_levels(frame).items():
        present = as_levels(frame[name])[1]
        vouched = set(present) <= set(model.definition.described(name).levels)
        if len(absent) == len(model.definition.named_levels[name]) and not vouched:
            raise InputError(
                f"The equation asks whether “{name}” is {quoted(absent, ' or ')}, but no patient is: the "
                f"file has {quoted(text[:40] for text in present[:8])}. ",
                *remedy,
                ". If nobody here has that value, list the input's levels in the definition.",
            )


def check_beside_training(definition: Definition, cohort: Cohort) -> None:
    """For a definition that is spelt as the cohort is, and has its unit of time."""
    model = bound_to(definition, cohort.frame, cohort.question.axis)
    check_levels_named(model, cohort.frame, "Spell the value in the equation as the file does")
    for name, said in definition.inputs.items():
        own = cohort.table.inputs[name].unit
        if said.unit and own and in_unit(1, own, said.unit) != 1:
            raise InputError(
                f"The published model takes “{name}” in {said.unit}, but the file has it in {own}. "
                "Convert it in the equation, and state the file's unit there."
            )
        if said.range:
            values = as_numbers(cohort.frame[name].dropna())
            if 2 * ((values < said.range[0]) | (values > said.range[1])).sum() > len(values):
                raise InputError(
                    f"Most values of “{name}” lie outside the published model's range, "
                    f"{' to '.join(map(number_text, said.range))}. Check their unit."
                )
    check_any_risk(model.predict(cohort.frame))


def check_any_risk(risk: Floats) -> None:
    """Refuses a cohort in which a published model scores nobody."""
    if pd.isna(risk).all():
        raise InputError(
            "The published model gives no patient a risk: each lacks one of its inputs, or has a "
            "value that the equation cannot take."
        )
