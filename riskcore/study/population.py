"""Which keep conditions say whom a model is for, and which only picked a study's rows."""

import re

from riskcore.cohort.question import Question
from riskcore.cohort.unusable import EARLIER_OUTCOME, IDENTIFIER, LEAK, PERSONAL, words_of
from riskcore.inputs.conditions import Condition, iso_date
from riskcore.inputs.schema import InputSchema
from riskcore.preparation.barring import FROM_OUTCOME
from riskcore.preparation.steps import Preparation
from riskcore.reading.words import name_key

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


def limits_of(
    preparation: Preparation, question: Question, left_out: dict[str, str], schema: InputSchema
) -> tuple[Condition, ...]:
    """The conditions outside which a patient is referred.

    Those on dates, sites, identifiers or the outcome would refer every later patient, and are not among them.
    """
    reasons = {name_key(name): why for name, why in (left_out | question.roles).items()}
    dates = {name_key(name) for name, each in schema.inputs.items() if each.kind == "date"}

    def is_of_the_study(condition: Condition) -> bool:
        words, value = words_of(condition.column), condition.value
        return bool(
            reasons.get(name_key(condition.column)) in _OF_THE_STUDY
            or name_key(condition.column) in dates
            or _PLACE_OR_PART.fullmatch(words)
            or (isinstance(value, str) and iso_date(value))
            or (isinstance(value, float) and 1900 <= value <= 2100 and _CALENDAR.search(words))
        )

    def is_only_worked_out_from_such(condition: Condition) -> bool:
        """A formula of dates alone, such as an age, does describe the patient."""
        sources = preparation.sources([condition.column])
        return all(reasons.get(name_key(n)) in (IDENTIFIER, "patient", "site") for n in sources)

    return tuple(
        each
        for each in preparation.keep
        if not (is_of_the_study(each) or is_only_worked_out_from_such(each))
    )
