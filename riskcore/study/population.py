"""Which keep conditions say whom a model is for, and which only picked a study's rows."""

import re
from collections.abc import Mapping

from riskcore.cohort.excluded_columns import (
    EARLIER_OUTCOME,
    IDENTIFIER,
    LEAK,
    PERSONAL,
    is_patient_name,
    words_of,
)
from riskcore.inputs.conditions import Condition, iso_date
from riskcore.inputs.schema import Input
from riskcore.preparation.formula import measured_from
from riskcore.preparation.non_predictors import FROM_OUTCOME
from riskcore.preparation.steps import Derive
from riskcore.sources.normalisation import name_key
from riskcore.study.settings import Settings, Statement

# Why a column was left out, where that shows it to say nothing about a patient at prediction.
_OF_THE_STUDY = {
    *("outcome", "time", "patient", "site", "date", "weight", "dates", "visit_time"),
    *(IDENTIFIER, PERSONAL, FROM_OUTCOME, "for_outcome", "beside_outcome", EARLIER_OUTCOME, LEAK),
}
_PLACE_OR_PART = re.compile(
    r"(study |trial )?(site|cent(re|er)|hospital|hosp|clinic|institution|inst|practice|country|region"
    r"|cohort|dataset|split|fold)( (id|no|nr|name|code|number))?"
)
_CALENDAR = re.compile(r"\b(year|yr|date|period)\b|year$")


def only_picked_rows(column: str) -> Statement:
    """The user's word that the conditions on this column say nothing about whom the models are for."""
    return Statement("whom_it_is_for", "picked_rows", column)


def limits_of(
    settings: Settings, left_out: dict[str, str], inputs: Mapping[str, Input]
) -> tuple[Condition, ...]:
    """The conditions outside which a patient is referred.

    Those on dates, sites, identifiers or the outcome would refer every later patient, and are not among them.
    """
    preparation = settings.preparation
    reasons = {name_key(name): why for name, why in (left_out | settings.question.roles).items()}
    dates = {name_key(name) for name, each in inputs.items() if each.kind == "date"}

    def is_of_the_study(name: str) -> bool:
        return bool(
            reasons.get(name_key(name)) in _OF_THE_STUDY
            or name_key(name) in dates
            or _PLACE_OR_PART.fullmatch(words_of(name))
            or is_patient_name(name)
            or _is_a_year(name, inputs)
        )

    def picks_rows(condition: Condition) -> bool:
        if only_picked_rows(condition.column) in settings.answers:
            return True
        if is_of_the_study(condition.column) or iso_date(str(condition.value)):
            return True
        # A formula of such columns is one too, unless it measures from a date, as an age does.
        steps = preparation.leading_to([condition.column])
        measures = any(not isinstance(s, Derive) or measured_from(s.formula) for s in steps)
        return not measures and all(map(is_of_the_study, preparation.sources([condition.column])))

    return tuple(each for each in preparation.keep if not picks_rows(each))


def _is_a_year(name: str, inputs: Mapping[str, Input]) -> bool:
    ends = (each.usual for own, each in inputs.items() if name_key(own) == name_key(name))
    low, high = next(ends, None) or (0, 0)
    return 1900 <= low <= high <= 2200 and _CALENDAR.search(words_of(name)) is not None
