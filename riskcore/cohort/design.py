"""What a question leaves unsaid: the outcome's other values, competing events, and how patients were sampled."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.excluded_columns import words_of
from riskcore.cohort.question import Question
from riskcore.inputs.levels import says_yes
from riskcore.notices import Notice
from riskcore.sources.missing_values import CODES, says_no_value
from riskcore.stats.sampling import Sampling

# "unrecorded": something can prevent the event, but is censored.
Prevention = Literal["competing", "nothing", "unrecorded", "any_death", "unanswered"]

_DEATH = {"death", "deaths", "dead", "died", "deceased", "expired", "mortality"}
_NO_CAUSE = {"status", "event", "outcome", "vital", "flag", "patient", "overall", "os", "is", "of"}
_NO_CAUSE |= {"all", "any", "cause", "causes", "from", "yes", "y", "true"}
_NO_EVENT = re.compile(
    r"(still )?alive|living|survived|survivor|(right )?censor(ed)?|none|no event|event free|well|lebend|vivant"
)
_CASE = re.compile(r"\bcases?\b")
_CONTROL = re.compile(r"\b(controls?|ctrl|kontrolle|t[eé]moins?)\b")
_CASE_OR_CONTROL = re.compile(
    rf"(healthy |matched |normal )?({_CASE.pattern}|{_CONTROL.pattern})( \d)?"
)
_OF_WEIGHTS = re.compile(r"(sampl(e|ing)|survey|design|ip|p) ?(w|wt|wgt|weights?)|wt(mec|int)\d\w*")
_OF_COUNTS = re.compile(
    r"(n|count|freq(uency)?|total)|((n|no|num|number|count)( of)? )?(patients|subjects|people|persons)"
    r"|(patient|subject|row) count"
)
_OF_CASES = re.compile(r"(is )?case( (or |vs )?(control|ctrl))?( status| group| flag)?|casecontrol")
_MOST_LEVELS = 20
_MOST_CONTROLS_A_CASE = 5
_FEWEST_FOR_A_RATIO = 20
_SELDOM_BY_CHANCE = 150  # cases, for exactly as many controls
_HEAVY_SHARE = 0.1
_HEAVY_TIMES_THE_MEAN = 20


def prevention(question: Question, other_values: Sequence[str]) -> Prevention:
    """Says whether something can prevent a timed event. Only plain death needs no asking."""
    if question.competing:
        return "competing"
    if question.preventable is not None:
        return "unrecorded" if question.preventable else "nothing"
    named = words_of(" ".join([question.outcome, question.event_name, *question.events])).split()
    words = {word for word in named if not word.isdigit()} - _NO_CAUSE
    plain = not open_values(question, other_values)
    return "any_death" if words and words <= _DEATH and plain else "unanswered"


def says_no_event(value: str) -> bool:
    """Whether an outcome's value is a word such as "no", "alive" or "censored"."""
    return says_yes(value) is False or _NO_EVENT.fullmatch(words_of(value)) is not None


def open_values(question: Question, other_values: Sequence[str]) -> list[str]:
    """Of the outcome's values that are no event and no competing one, those whose meaning is in doubt.

    >>> open_values(Question("status", ("Died",)), ["Alive", "Dead", "Unknown"])
    ['Dead', 'Unknown']
    """
    doubted = [value for value in other_values if value not in question.no_events]
    if len(other_values) == 1:  # it can only be the other side, unless it says otherwise
        is_death = any(words_of(value) in _DEATH for value in question.events)
        may_be_more = is_death or (bool(question.time) and question.preventable is None)
        return [v for v in doubted if says_no_value(v) or (may_be_more and words_of(v) in _DEATH)]
    # If nothing can prevent the event, a bare code can hardly be anything but censoring.
    if question.time and question.preventable is False:
        doubted = [value for value in doubted if not value.isdigit() or value in CODES]
    return [value for value in doubted if not says_no_event(value)]


def odd_weights(name: str | None, sampling: Sampling | None) -> list[Notice]:
    """Warns of sampling weights that look like chances, or that one patient dominates."""
    if not (name and sampling and np.ptp(weight := sampling.weight)):
        return []
    # Weights that add up to 1 are shares of the population, and no chances.
    found = [Notice("weights_below_one", name)] if weight.max() <= 1 and weight.sum() > 1.5 else []
    share = float(weight.max() / weight.sum())
    heavy = share > max(_HEAVY_SHARE, _HEAVY_TIMES_THE_MEAN / len(weight))
    return found + ([Notice("heavy_weight", name, values={"share": share})] if heavy else [])


def unused_weights(cohort: Cohort) -> str | None:
    """A column that is called a sampling weight, and is not the same for all."""
    named = (name for name in cohort.table.inputs if _OF_WEIGHTS.fullmatch(words_of(name)))
    numbers = (name for name in named if cohort.table.inputs[name].kind == "number")
    return next((name for name in numbers if cohort.column(name).nunique() > 1), None)


def counts_of_patients(cohort: Cohort) -> str | None:
    """The column of a frequency table, which lists each mix of the other columns once."""
    for name in (n for n in cohort.table.inputs if _OF_COUNTS.fullmatch(words_of(n))):
        counts = cohort.column(name)
        others = cohort.table.frame.iloc[cohort.rows].drop(columns=name)
        are_counts = counts.dtype.kind == "f" and ((counts % 1 == 0) & (counts >= 0)).all()
        has_levels = are_counts and counts.nunique() > 1 and others.nunique().max() <= _MOST_LEVELS
        if has_levels and not others.duplicated().any():
            return name
    return None


def looks_sampled(cohort: Cohort) -> list[Notice]:
    """Finds the signs of a case-control study: its words, matched sets, or a whole number of controls a case.

    That number is often chance, unless the rows are in two blocks, or the halves are large.
    """
    question = cohort.question
    if cohort.groups is not None:
        cohort = cohort.take(~pd.Series(cohort.groups).duplicated().to_numpy())
    event = cohort.outcome.event
    cases = int(event.sum())
    controls, left = divmod(len(event) - cases, max(cases, 1))
    whole = cases >= _FEWEST_FOR_A_RATIO and not left and 0 < controls <= _MOST_CONTROLS_A_CASE
    is_plain = (
        _OF_CASES.fullmatch(words_of(question.outcome))
        or _speak_of_cases([*question.events, *cohort.censored_values])
        or any(_marks_the_cases(cohort.column(name), event) for name in cohort.table.inputs)
    )
    if not (is_plain or (whole and not question.time)):
        return []
    large_halves = controls == 1 and cases >= _SELDOM_BY_CHANCE
    is_plain = is_plain or large_halves or np.count_nonzero(np.diff(event)) == 1
    code = "looks_sampled" if is_plain else "may_be_sampled"
    return [Notice(code, question.outcome, values={"share": cases / len(event)})]


def _speak_of_cases(levels: Sequence[str]) -> bool:
    words = list(map(words_of, levels))
    has_both = any(map(_CASE.search, words)) and any(map(_CONTROL.search, words))
    return has_both or any(map(_CASE_OR_CONTROL.fullmatch, words))


def _marks_the_cases(column: pd.Series, event: Bools) -> bool:
    """Whether a column calls the patients with the event cases, or has one of them in each of its matched sets."""
    of_cases = column.array[event]
    if len(of_cases) < _FEWEST_FOR_A_RATIO:
        return False
    if _CASE.search(words_of(str(of_cases[0]))):
        return bool(((column == of_cases[0]).to_numpy() == event).mean() > 0.95)
    has_controls = 2 * len(of_cases) <= 1.1 * len(column)
    is_unique = has_controls and len(of_cases.unique()) == len(of_cases)
    return is_unique and bool(column.array.isin(of_cases[~pd.isna(of_cases)]).all())
