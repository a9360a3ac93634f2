"""Doubts about the outcome: what its values mean, and who lacks one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.design import open_values, says_no_event
from riskcore.cohort.flow import rows_kept
from riskcore.cohort.question import Question, no_event_for
from riskcore.inputs.values import as_levels
from riskcore.notices import Notice
from riskcore.sources.normalisation import is_missing
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.study.doubts.doubt import (
    AS_IT_IS,
    Answer,
    Change,
    Doubt,
    about_share,
    also_stating,
    of_column,
    stated,
)
from riskcore.study.settings import Settings, Statement
from riskcore.validation.leaks import only_with_the_event

_MANY_BLANKS = 0.1  # of the rows
_OPTIONS = {
    "events": "--event",
    "competing": "--competing",
    "no_events": "--no-event",
    "unknown": "--unknown",
}


def of_outcome(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    table, question = cohort.table, cohort.question
    kept = rows_kept(table, [])[0]
    blank = kept & table.frame[question.outcome].isna().to_numpy()
    yield from _of_values(cohort, kept)
    yield from of_filled_blanks(cohort, settings, kept)
    yield from of_blanks(cohort, settings, blank, kept)


def _of_values(cohort: Cohort, kept: Bools) -> Iterator[Doubt]:
    """Each value must be the event, a competing event, no event or unknown."""
    question = cohort.question
    codes, levels = as_levels(cohort.table.frame[question.outcome][kept])
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:].tolist()
    present = {level: count for level, count in zip(levels, counts, strict=True) if count}
    given = {
        v: part for part in ("competing", "no_events", "unknown") for v in getattr(question, part)
    }
    said = (*question.events, *question.competing, *question.unknown)
    asked = open_values(question, [value for value in present if value not in said])
    parts = [part for part in _OPTIONS if question.time or part != "competing"]
    for value, count in present.items():
        if value in asked or value in given:
            found = Notice("outcome_value", question.outcome, count, {"code": value})
            answers = tuple(_meaning(question, part, value) for part in parts)
            yield Doubt(found, answers, given.get(value, ""))


def _meaning(asked: Question, part: str, value: str) -> Answer:
    def change(old: Settings) -> Settings:
        question = old.question.meaning(part, (*getattr(old.question, part), value))
        preventable = True if part == "competing" else question.preventable
        return replace(old, question=replace(question, preventable=preventable))

    # These options replace what settings say, so each repeats the values that it must keep.
    values = (*getattr(asked, part), value)
    return Answer(part, change, tuple(each for v in values for each in (_OPTIONS[part], v)))


def of_blanks(cohort: Cohort, settings: Settings, blank: Bools, kept: Bools) -> Iterator[Doubt]:
    """Leaving them out is right only if they are like the others, and a few cannot move the risk far."""
    if not blank.any():
        return
    question, table = cohort.question, cohort.table
    name = question.outcome
    count, sign = int(blank.sum()), _sign_of_the_event(cohort, blank)
    ways = []
    if name in table.sources:
        written = table.sources[name].take(np.flatnonzero(blank)).distinct()[0]
        markers = [text for text in written if text and is_missing(text)]
        plain = (v for v in cohort.censored_values if says_no_event(v) or v in question.no_events)
        made_up = no_event_for(question.events)
        if table.inputs[name].kind == "number":
            levels = as_levels(table.frame[name])[1]
            made_up = next(code for code in "0123456789" if code not in levels)
        as_no_event = _reading_blanks(name, markers, next(plain, made_up))
        if sign:
            in_spite = Statement("filled_events", AS_IT_IS, name, sign)
            as_no_event = also_stating(in_spite, as_no_event)
        as_event = _reading_blanks(name, markers, question.events[0])
        ways = [Answer("no_events", as_no_event), Answer("events", as_event)]
    if sign:
        found = Notice("blank_events", name, count, {"sign": sign})
        yield stated(found, settings, ways[::-1], ["unknown"], sign)
    elif (share := count / kept.sum()) > _MANY_BLANKS:
        found = Notice("blank_outcomes", name, count)
        yield stated(found, settings, ways, ["unknown"], about_share(found, settings, share))
    else:
        yield Doubt(Notice("few_blank_outcomes", name, count), (Answer("unknown"), *ways))


def _sign_of_the_event(cohort: Cohort, blank: Bools) -> str | None:
    """A column in which many of these rows have what otherwise only events do, such as a date of death."""
    others = ~blank[cohort.rows]
    rows, event = cohort.rows[others], cohort.outcome.event[others]
    enough = max(FEWEST_PATIENTS, 0.1 * event.sum(), 0.5 * blank.sum())
    for name, values in cohort.table.frame.drop(columns=cohort.question.outcome).items():
        recorded = values.notna().to_numpy()
        if recorded[blank].sum() < enough:
            continue
        for sign in (recorded, (values == values[blank].mode().iloc[0]).to_numpy()):
            if sign[blank].sum() >= enough and only_with_the_event(sign[rows], event):
                return str(name)
    return None


def of_filled_blanks(cohort: Cohort, settings: Settings, kept: Bools) -> Iterator[Doubt]:
    """The user has said what a blank outcome means. That stays in view, and holds unless the file belies it."""
    name, events = cohort.question.outcome, cohort.question.events
    options = settings.reading.column(name)
    if (meant := options.blank_as) is None or name not in cohort.table.sources:
        return
    markers = list(filter(is_missing, options.merge))
    written = pd.Series(cohort.table.sources[name].texts.to_pylist()).fillna("")
    if not (filled := kept & written.isin(["", *markers]).to_numpy()).any():
        return
    unmerged = {text: value for text, value in options.merge.items() if text not in markers}
    again = Answer("ask_again", of_column(name, blank_as=None, merge=unmerged))
    count = int(filled.sum())
    if meant not in events and (sign := _sign_of_the_event(cohort, filled)):
        found = Notice("filled_events", name, count, {"sign": sign, "meant": meant})
        ways = [Answer("events", _reading_blanks(name, markers, events[0])), again]
        yield stated(found, settings, ways, about=sign)
    else:
        yield Doubt(Notice("filled_outcomes", name, count, {"code": meant}), (again,), "read_as")


def _reading_blanks(name: str, markers: list[str], value: str) -> Change:
    def change(old: Settings) -> Settings:
        merge = old.reading.column(name).merge | dict.fromkeys(markers, value)
        return of_column(name, blank_as=value, merge=merge)(old)

    return change
