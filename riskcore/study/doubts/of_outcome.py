"""Doubts about the outcome: what its values mean, who lacks one, and how the patients were sampled."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.design import (
    looks_sampled,
    odd_weights,
    open_values,
    says_no_event,
    unused_weights,
)
from riskcore.cohort.flow import rows_kept, shifts_the_risk
from riskcore.cohort.question import Question, is_event, is_unknown, no_event_for
from riskcore.cohort.unusable import is_time_name
from riskcore.inputs.conditions import opposite
from riskcore.inputs.values import as_levels, as_numbers
from riskcore.notices import Notice
from riskcore.preparation.formula import as_name, as_text
from riskcore.preparation.steps import Derive
from riskcore.reading.words import is_missing
from riskcore.stats.outcome import TimeToEvent
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.study.doubts.doubt import (
    AS_IT_IS,
    Answer,
    Change,
    Doubt,
    of_column,
    of_preparation,
    of_question,
    stated,
)
from riskcore.study.settings import Settings
from riskcore.text import number_text
from riskcore.validation.leaks import only_with_the_event

_MANY_BLANKS = 0.1  # of the rows
_NEARLY_ALL = 0.9
_TELLING_EVENTS = 20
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
    meant = settings.reading.column(question.outcome).blank_as
    if meant is not None and question.outcome in table.sources:
        yield from _of_filled_blanks(cohort, settings, kept, meant)
    yield from of_blanks(cohort, settings, blank, kept)
    if question.time:
        yield from of_times(cohort, settings)
    for loss in cohort.losses:
        if not loss.values.get("remedy"):  # one that has a remedy is of follow-up times
            yield _of_loss(loss, settings)
    yield from _of_sampling(cohort, settings)


def _of_values(cohort: Cohort, kept: Bools) -> Iterator[Doubt]:
    """Each value must be the event, a competing event, no event or unknown."""
    question = cohort.question
    codes, levels = as_levels(cohort.table.frame[question.outcome][kept])
    counts = dict(
        zip(levels, np.bincount(codes + 1, minlength=len(levels) + 1)[1:].tolist(), strict=True)
    )
    present = [level for level in levels if counts[level]]
    given = {
        v: part for part in ("competing", "no_events", "unknown") for v in getattr(question, part)
    }
    others = [
        v for v in present if v not in (*question.events, *question.competing, *question.unknown)
    ]
    asked = open_values(question, others)
    for value in present:
        if value in asked or value in given:
            parts = [part for part in _OPTIONS if question.time or part != "competing"]
            yield Doubt(
                Notice("outcome_value", question.outcome, counts[value], {"code": value}),
                tuple(_meaning(question, part, value) for part in parts),
                given.get(value, ""),
            )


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
    ways = []
    if name in table.sources:
        written = table.sources[name].take(np.flatnonzero(blank)).distinct()[0]
        markers = [text for text in written if text and is_missing(text)]
        plain = (v for v in cohort.censored_values if says_no_event(v) or v in question.no_events)
        is_coded = table.inputs[name].kind == "number"
        made_up = no_event_for(question.events)
        if is_coded:
            made_up = next(
                code for code in "0123456789" if code not in as_levels(table.frame[name])[1]
            )
        no_event = next(plain, made_up)
        ways = [
            Answer(kind, _reading_blanks(name, markers, value))
            for kind, value in (("no_events", no_event), ("events", question.events[0]))
        ]
    count = int(blank.sum())
    if sign := _sign_of_the_event(cohort, blank):
        found = Notice("blank_events", name, count, {"sign": sign})
        yield stated(found, settings, ways[::-1], ["unknown"], sign)
    elif (share := count / kept.sum()) > _MANY_BLANKS:
        found = Notice("blank_outcomes", name, count)
        yield stated(found, settings, ways, ["unknown"], _about_share(found, settings, share))
    else:
        yield Doubt(Notice("few_blank_outcomes", name, count), (Answer("unknown"), *ways))


def _sign_of_the_event(cohort: Cohort, blank: Bools) -> str | None:
    """A column that only patients with the event have, such as its date, if many of these rows have it too."""
    recorded = cohort.table.frame.notna().to_numpy()
    event = cohort.outcome.event
    for name, rows in zip(cohort.table.frame.columns, recorded.T, strict=True):
        enough = max(FEWEST_PATIENTS, 0.1 * event.sum(), 0.5 * blank.sum())
        if rows[blank].sum() >= enough and only_with_the_event(rows[cohort.rows], event):
            return str(name)
    return None


def _about_share(found: Notice, settings: Settings, share: float) -> str:
    """An answer about a share of the rows holds in a later file, unless the share has grown by half."""
    given = (each.about for each in settings.answers if each.doubt == found.code)
    return next((text for text in given if f"{share / 1.5:.3f}" <= text), f"{share:.3f}")


def _of_filled_blanks(
    cohort: Cohort, settings: Settings, kept: Bools, meant: str
) -> Iterator[Doubt]:
    """The user has said what a blank outcome means. Every risk rests on that, so it stays in view."""
    name = cohort.question.outcome
    merge = settings.reading.column(name).merge
    unmerged = {text: value for text, value in merge.items() if not is_missing(text)}
    written = cohort.table.sources[name].take(np.flatnonzero(kept)).texts.to_pylist()
    cells = Counter(text or "" for text in written)
    if count := sum(cells[text] for text in {"", *merge} - set(unmerged)):
        again = Answer("ask_again", of_column(name, blank_as=None, merge=unmerged))
        yield Doubt(Notice("filled_outcomes", name, count, {"code": meant}), (again,), "read_as")


def _reading_blanks(name: str, markers: list[str], value: str) -> Change:
    def change(old: Settings) -> Settings:
        merge = old.reading.column(name).merge | dict.fromkeys(markers, value)
        return of_column(name, blank_as=value, merge=merge)(old)

    return change


def of_times(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """Patients with no follow-up time, or censored at 0, count for nothing. Often they are the survivors."""
    question, table = cohort.question, cohort.table
    name = str(question.time)
    # Before a landmark, those at 0 would pass for patients who had left.
    known = rows_kept(replace(table, gone={}), [])[0] & ~is_unknown(table, question)
    known &= table.frame[question.outcome].notna().to_numpy()
    time = as_numbers(table.frame[name]) + (0 if table.start is None else table.start)
    event = is_event(table, question)
    lacks = known & (np.isnan(time) | ((time == 0) & ~event))
    if not shifts_the_risk(event[known], lacks[known]):
        yield from _of_early_ends(cohort, settings)
        return
    shares = {
        "share": float(lacks[known & ~event].mean()),
        "other": float(lacks[known & event].mean()),
    }
    absent = f"missing({as_name(name)}) or {as_name(name)} = 0"
    ways = [
        Answer("time_from", _with_time(question, f"{absent}, {as_name(other)}"), value=other)
        for other in _other_times(cohort, lacks)
    ]
    if shares["share"] > shares["other"]:
        ways.append(_followed(question, f"({absent})"))
    else:
        untimed = Answer(
            "yes_or_no", lambda old: replace(old, question=old.question.with_time(None))
        )
        ways.append(untimed)
    found = Notice("lacks_time", name, int(lacks.sum()), {**shares})
    worst = max(shares.values())
    kinds = ["leave_out"] * (worst < _NEARLY_ALL)
    yield stated(found, settings, ways, kinds, _about_share(found, settings, worst))


def _of_early_ends(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """If events go on after the last patient without one has left, those patients' times are not their follow-up."""
    outcome, question = cohort.outcome, cohort.question
    assert isinstance(outcome, TimeToEvent)
    if (free := outcome.time[~outcome.ended]).size < len(cohort) / 4:
        return
    end = float(free.max())
    later = int(((outcome.time > end) & (outcome.time <= max(question.horizons))).sum())
    if later >= _TELLING_EVENTS:
        name = str(question.time)
        found = Notice("survivors_end_early", name, later, {"end": number_text(end)})
        at_the_end = f"{as_name(name)} >= {number_text(end)}" * bool((free == end).mean() > 0.5)
        ways = [_followed(question, at_the_end)] * (cohort.table.start is None)
        yield stated(found, settings, ways, about=str(max(question.horizons)))


def _followed(question: Question, whom: str) -> Answer:
    """Takes the patients who had no event, and meet any condition `whom`, as followed to the last horizon."""
    ends = (*question.events, *question.competing)
    free = (f"{as_name(question.outcome)} != {as_text(value)}" for value in ends)
    test = " and ".join(filter(None, [whom, *free]))
    return Answer(
        "followed", _with_time(question, f"{test}, {number_text(max(question.horizons))}")
    )


def _other_times(cohort: Cohort, lacks: Bools) -> list[str]:
    """Columns such as the days to the last contact, which most of these patients have."""

    def may_be_one(name: str, values: pd.Series) -> bool:
        if values.dtype.kind != "f" or name in cohort.question.roles or (values < 0).any():
            return False
        fills_the_gaps = values[lacks].notna().mean() > 0.8
        return bool(fills_the_gaps and (is_time_name(name) or values[~lacks].isna().mean() > 0.3))

    return [str(n) for n, values in cohort.table.frame.items() if may_be_one(str(n), values)][:3]


def _with_time(asked: Question, branch: str) -> Change:
    """Makes the follow-up a formula, which takes `branch` first."""
    step = Derive(f"{asked.time}, completed", f"if({branch}, {as_name(str(asked.time))})")
    return _with_formula(step, time=step.name)


def _with_formula(step: Derive, **parts: object) -> Change:
    def change(old: Settings) -> Settings:
        derive = (*(each for each in old.preparation.derive if each != step), step)
        return of_question(**parts)(of_preparation(derive=derive)(old))

    return change


def _of_loss(found: Notice, settings: Settings) -> Doubt:
    """A condition on rows, or a lack of visits, changes the mix of the classes."""
    if found.code == "prevalence_of_kept":
        implied = float(f"{float(found.values['implied']) / 100:.3g}")  # type: ignore[arg-type]
        whole = Answer("of_whole_file", of_question(prevalence=implied))
        about = str([*map(str, settings.preparation.keep)])
        return stated(found, settings, [whole], ["of_whole_file", AS_IT_IS], about)
    why = str(found.values["why"])
    keep = tuple(each for each in settings.preparation.keep if str(opposite(each)) != why)
    ways = [Answer("keep_them", of_preparation(keep=keep))] * (keep != settings.preparation.keep)
    return stated(
        replace(found, values=found.values | {"condition": why}), settings, ways, about=why
    )


def _of_sampling(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    question = cohort.question
    for found in odd_weights(question.weight, cohort.outcome.sampling):
        weight = str(question.weight)
        step = Derive(f"1 ÷ {weight}", f"1 / {as_name(weight)}")
        exclude = (*question.exclude, weight)
        invert = Answer("invert", _with_formula(step, weight=step.name, exclude=exclude))
        yield stated(found, settings, [invert] * (found.code == "weights_below_one"))
    if question.is_sampled:
        return
    if name := unused_weights(cohort):
        use = Answer("these_weights", of_question(weight=name), ("--weight", name))
        yield stated(Notice("weights_unused", name), settings, [use], ["not_sampled"])
        return
    for found in looks_sampled(cohort):
        ways = [Answer("prevalence", options=("--prevalence", "P"))] * (not question.time)
        ways += [Answer("weight", options=("--weight", "COLUMN"))]
        yield stated(found, settings, ways, ["not_sampled"])
