"""What a question leaves unsaid about its cohort: competing events, and how the patients were sampled."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from riskcore.cohort.question import Question
from riskcore.cohort.unusable import words_of
from riskcore.notices import Notice
from riskcore.stats.sampling import Sampling

# "unrecorded": something can prevent the event, but is censored.
Prevention = Literal["competing", "nothing", "unrecorded", "any_death", "unanswered"]

_DEATH = {"death", "deaths", "dead", "died", "deceased", "expired", "mortality"}
_NO_CAUSE = {"status", "event", "outcome", "vital", "flag", "patient", "overall", "os", "is", "of"}
_NO_CAUSE |= {"all", "any", "cause", "causes", "from", "yes", "y", "true"}
_MOST_CONTROLS_A_CASE = 5
_FEWEST_FOR_A_RATIO = 20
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
    return "any_death" if words and words <= _DEATH and len(other_values) < 2 else "unanswered"


def odd_weights(name: str | None, sampling: Sampling | None) -> list[Notice]:
    if not (name and sampling and np.ptp(weight := sampling.weight)):
        return []
    # Weights that add up to 1 are shares of the population, and no chances.
    found = [Notice("weights_below_one", name)] * bool(weight.max() <= 1 and weight.sum() > 1.5)
    share = float(weight.max() / weight.sum())
    heavy = share > max(_HEAVY_SHARE, _HEAVY_TIMES_THE_MEAN / len(weight))
    return found + [Notice("heavy_weight", name, values={"share": share})] * heavy


def looks_sampled(
    question: Question, patients: int, events: int, other_values: Sequence[str]
) -> list[Notice]:
    """Finds the signs of a case-control study: its words, or a whole number of controls a case."""
    if question.is_sampled or question.time:
        return []
    words = words_of(" ".join([question.outcome, *question.events, *other_values])).split()
    controls, left = divmod(patients - events, max(events, 1))
    matched = events >= _FEWEST_FOR_A_RATIO and not left and 0 < controls <= _MOST_CONTROLS_A_CASE
    named = {"case", "cases", "control", "controls"}.intersection(words)
    return [Notice("looks_sampled", values={"share": events / patients})] * bool(matched or named)
