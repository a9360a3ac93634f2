"""Leaving a question, and coming back to it.

What was said of an outcome or a time is set aside, and returns with it. What told of one stays held back.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from riskcore.cohort.question import MEANINGS, NO_OUTCOME, Question, SetAside
from riskcore.inputs.table import Table
from riskcore.preparation.non_predictors import parts_of
from riskcore.sources.normalisation import name_key
from riskcore.study.settings import Settings

_MOST_SET_ASIDE = 20
_PARTS = (*NO_OUTCOME, "time", "time_unit", "horizons")


def _identity(asked: Question | SetAside) -> object:
    return asked.outcome, asked.time, set(asked.events), set(asked.competing), asked.preventable


def _landmark(settings: Settings) -> float | None:
    visits = settings.preparation.visits
    return visits.landmark if visits else None


def latest(settings: Settings, **parts: object) -> SetAside | None:
    """Finds the latest question with these parts. Values may come in any order."""

    def same(one: object, other: object) -> bool:
        if isinstance(one, tuple) and isinstance(other, tuple):
            return set(one) == set(other)
        return one == other

    earlier = reversed(settings.set_aside)
    return next((e for e in earlier if all(same(getattr(e, k), v) for k, v in parts.items())), None)


def leaving(old: Settings, new: Settings) -> Settings:
    """Gives `new`, with the question of `old` set aside if that is another one."""
    if _identity(old.question) == _identity(new.question):
        return new
    parts = {part: getattr(old.question, part) for part in _PARTS}
    left = SetAside(**parts, landmark=_landmark(old), next_name=new.question.event_name)
    others = [each for each in new.set_aside if _identity(each) != _identity(left)]
    return holding_back(old, replace(new, set_aside=(*others, left)[-_MOST_SET_ASIDE:]))


def _asking(old: Settings, question: Question) -> Settings:
    return leaving(old, replace(old, question=question))


def _afterwards(question: Question) -> list[str]:
    return [name for name in (question.outcome, question.time) if name]


def _telling(settings: Settings) -> list[str]:
    question = settings.question
    earlier = (name for name in question.earlier_outcomes if name not in question.include)
    return parts_of(settings.preparation, [*_afterwards(question), *earlier])


def _is_read(settings: Settings, name: str) -> bool:
    preparation = settings.preparation
    needed = [each for step in preparation.makers() for each in step.needs]
    needed += [each for step in preparation.further for each in step.needs]
    return name_key(name) in map(name_key, needed)


def holding_back(old: Settings, new: Settings) -> Settings:
    """Gives `new`, in which no column is a predictor only because it has stopped being part of an outcome.

    One that has just become such a part is no longer included.
    """
    question = new.question
    then, now = _telling(old), _telling(new)
    was, still = (set(map(name_key, names)) for names in (then, now))
    made = {name_key(name) for step in old.preparation.makers() for name in step.makes}
    gone = made - {name_key(name) for step in new.preparation.makers() for name in step.makes}
    freed = [
        name
        for name in then
        if name_key(name) not in still | gone
        and name not in question.include
        and (name not in question.exclude or _is_read(new, name))
    ]
    earlier = (name for name in question.earlier_outcomes if name_key(name) not in gone)
    include = (name for name in question.include if name_key(name) not in still - was)
    question = replace(question, earlier_outcomes=(*earlier, *freed), include=tuple(include))
    return replace(new, question=question)


def without_idle_dates(table: Table, old: Settings, new: Settings) -> Settings:
    """Dates are never predictors, so one is held back only for the sake of what is worked out from it."""
    dates = {name for name, input in table.inputs.items() if input.kind == "date"}
    newly = dates.intersection(new.question.earlier_outcomes) - set(old.question.earlier_outcomes)
    idle = {name for name in newly if not _is_read(new, name)}
    earlier = tuple(name for name in new.question.earlier_outcomes if name not in idle)
    return replace(new, question=replace(new.question, earlier_outcomes=earlier))


def with_outcome(old: Settings, name: str, events: Sequence[str] = ()) -> Settings:
    """Changes the outcome. `events` are for one that is new."""
    if name == old.question.outcome:
        return old
    question = replace(old.question.with_outcome(name), events=tuple(events))
    if was := latest(old, outcome=name):
        said: dict[str, Any] = {part: getattr(was, part) for part in NO_OUTCOME}
        said |= {} if question.time else {"competing": (), "competing_name": ""}
        said |= {"prevalence": None} if question.weight else {}
        question = replace(question, **said)
    return _asking(old, question)


def with_time(old: Settings, name: str | None, unit: str = "") -> Settings:
    """Changes the follow-up time. `unit` is for one that is new. Horizons stay while their unit does."""
    asked = old.question
    if name == asked.time:
        return old
    question = replace(asked.with_time(name), time_unit=unit or asked.time_unit)
    # With no follow-up, the unit is only that of a landmark.
    was = latest(old, time=name) if name else latest(old, time=None, landmark=_landmark(old))
    if was:
        keeps = question.horizons and was.time_unit == asked.time_unit
        horizons = question.horizons if keeps else was.horizons
        question = replace(question, time_unit=was.time_unit, horizons=horizons)
    if name and not asked.time and question.preventable is not False:
        question = _with_competing(question, latest(old, outcome=asked.outcome, time=name))
    return _asking(old, question)


def with_meaning(old: Settings, part: str, values: Sequence[str]) -> Settings:
    """Sets the events or the competing ones. A value that this frees means what it did before."""
    asked = old.question
    question = asked.meaning(part, values)
    if part == "competing":
        question = replace(question, preventable=True)
    same = {"outcome": asked.outcome, "events": question.events, part: tuple(values)}
    if set(values) != set(getattr(asked, part)) and (was := latest(old, **same)):
        freed = set(getattr(asked, part)) - set(values)
        may_compete = question.time and question.preventable is not False
        for other in MEANINGS:
            back = tuple(value for value in getattr(was, other) if value in freed)
            if back and (other != "competing" or may_compete):
                question = question.meaning(other, getattr(question, other) + back)
        if part == "events":
            prevalence = None if question.weight else question.prevalence or was.prevalence
            name = question.event_name or was.event_name
            question = replace(question, event_name=name, prevalence=prevalence)
        if set(question.competing) == set(was.competing) and not question.competing_name:
            question = replace(question, competing_name=was.competing_name)
    return _asking(old, question)


def with_preventable(old: Settings, answer: bool | None) -> Settings:
    """Unless something can prevent the event, there is no competing one."""
    asked = old.question
    question = replace(asked, preventable=answer)
    if not answer:
        question = question.meaning("competing", ())
    elif not asked.preventable and not asked.competing:
        said_yes = tuple(each for each in old.set_aside if each.preventable or each.competing)
        was = latest(replace(old, set_aside=said_yes), outcome=asked.outcome, time=asked.time)
        question = _with_competing(question, was)
    return _asking(old, question)


def _with_competing(question: Question, was: SetAside | None) -> Question:
    """Takes back a competing event, unless one of its values has come to mean something else."""
    taken = {value for part in MEANINGS for value in getattr(question, part)}
    if was is None or not was.competing or taken.intersection(was.competing):
        return question
    return replace(question, competing=was.competing, competing_name=was.competing_name)


def gone_back(asked: Settings, fitted: Settings) -> Settings | None:
    """Where `fitted` has lost the outcome or the time of `asked`, takes the question from before those."""
    then, now = asked.question, fitted.question
    if len(_afterwards(now)) == len(_afterwards(then)):
        return None
    was = latest(fitted, outcome=now.outcome) if now.outcome else latest(fitted)
    if was is None:
        return None
    return with_outcome(with_time(asked, was.time), was.outcome)
