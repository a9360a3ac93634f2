"""Signs that a column gives the outcome away."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.excluded_columns import (
    IDENTIFIER,
    PERSONAL,
    is_time_name,
    unusable_columns,
    words_of,
)
from riskcore.inputs.values import as_levels, as_numbers, count_distinct, tally, without_gaps
from riskcore.notices import Notice
from riskcore.sources.units import in_unit
from riskcore.stats.design import Design
from riskcore.stats.likelihoods import Logistic
from riskcore.stats.outcome import Outcome, TimeToEvent, YesNo
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.stats.ranking import auc
from riskcore.stats.solver import fit_ridge
from riskcore.stats.splitting import assign_folds

_MOST_ROWS = 20_000
_NEARLY_DECIDES = 0.95  # AUC of one column alone
_MISSINGNESS_DECIDES = 0.85  # AUC of whether one column is missing
_MISSINGNESS_PREDICTS = 0.65  # cross-validated AUC of which values are missing
_FEWEST_TO_TELL = 20
_DEATH = re.compile(r"\b(death|dead|died|deceased|mortality)\b")
_OF_OTHERS = re.compile(
    r"famil|father|mother|parent|sibling|spouse|partner|child|donor|histor|prior|prev|risk|predict|\bf?hx?\b"
)
_OF_THE_PAST = re.compile(r"since|prior|prev|before|\b(ago|pre)\b")
_ON_A_CLOCK = re.compile(r"\b(age|alter|(year|yr|month|week|day)s?|date|time)\b")
_MOST_CLOCKS = 12  # columns, whose differences are tried as the follow-up
_DAY_NUMBERS = (3_000, 60_000)  # from 1968 in SAS to 2064 in Excel
_WIDEST_ERA = 2.5  # the latest day over the earliest; a measurement varies more
_STUDY_END = 2.3  # times the median follow-up; with steady recruitment it is 2


@dataclass(frozen=True)
class _Against:
    """An outcome that many columns are tried against."""

    outcome: Outcome

    @cached_property
    def half(self) -> Bools:
        """A random half of the patients with the event, and of those without."""
        event = self.outcome.event
        return assign_folds(event.astype(float), np.ones(len(event)), None, 2, 0) == 0


def _part(cohort: Cohort) -> tuple[pd.DataFrame, Outcome]:
    rows = np.sort(np.random.default_rng(0).permutation(len(cohort))[:_MOST_ROWS])
    return cohort.frame.iloc[rows], cohort.outcome.take(rows)


def find_leaks(cohort: Cohort) -> list[Notice]:
    """Gives a notice for each predictor that seems to give the outcome away."""
    frame, outcome = _part(cohort)
    findings: list[Notice] = []
    horizon = cohort.question.axis[0]
    if horizon and isinstance(outcome, TimeToEvent) and (~outcome.event).sum() < _FEWEST_TO_TELL:
        outcome = outcome.until(horizon)  # in the end, nearly everybody had the event
    if min(outcome.event.sum(), (~outcome.event).sum()) < FEWEST_PATIENTS:
        return findings
    doubtful = unusable_columns(cohort.table) if cohort.question.include else {}
    own = _Against(outcome)
    rest = ~outcome.event
    competing = _Against(YesNo(outcome.prevented[rest]))
    for name in cohort.predictors:
        column = frame[name]
        if doubtful.get(name) in (IDENTIFIER, PERSONAL):
            findings.append(Notice("included_identifier", name, values={"reason": doubtful[name]}))
        elif _says_who_died(name) and count_distinct(column, 2) <= 2:
            findings.append(Notice("leak_death", name))
        elif leak := _leak(column, own, cohort.table.inputs[name].unit):
            findings.append(leak)
        elif _tells_the_competing_event(column, rest, competing):
            findings.append(Notice("leak_competing", name))
    times = [str(each.column) for each in findings if each.code == "leak_follow_up"]
    left = frame.drop(columns=[each.column for each in findings if each.code != "may_settle"])
    in_pairs = (*_ends_of_follow_up(left, outcome), *_events_of(frame[times], left, outcome))
    found = (*_day_numbers(frame), *findings, *in_pairs)
    return list({each.column: each for each in found}.values())


def _day_numbers(frame: pd.DataFrame) -> Iterator[Notice]:
    """Dates that SAS, Stata, R or Excel saved as counts of days, whatever they are called.

    They come in sets, such as admission and discharge: each moves with another, and keeps to one side of it.
    """

    def could_be(values: Floats) -> bool:
        least, most = _DAY_NUMBERS
        days = without_gaps(values)
        return bool(
            len(days)
            and least < days.min()
            and days.max() < min(most, _WIDEST_ERA * days.min())
            and not (days % 1).any()
            and (days % 5 > 0).mean() > 0.5
            and len(np.unique(days)) > 30
        )

    numbers = frame.select_dtypes("float")
    names = [str(name) for name, values in numbers.items() if could_be(values.to_numpy())]
    for start, end in permutations(names[:_MOST_CLOCKS], 2):
        both = frame[[start, end]].dropna()
        if len(both) < _FEWEST_TO_TELL or both.nunique().min() < 2:
            continue
        if (both[end] >= both[start]).mean() >= 0.99 and both[end].corr(both[start]) > 0.5:
            yield Notice("leak_dates", start, values={"other": end})
            yield Notice("leak_dates", end, values={"other": start})


def _ends_of_follow_up(frame: pd.DataFrame, outcome: Outcome) -> Iterator[Notice]:
    """Such as the age at the last contact: less another column, it is the follow-up."""
    numbers = (str(name) for name in frame.select_dtypes("float"))
    clocks = [name for name in numbers if _ON_A_CLOCK.search(words_of(name))][:_MOST_CLOCKS]
    for start, end in permutations(clocks, 2):
        span = (frame[end] - frame[start]).round(6).rename(end)
        known = (span >= 0).to_numpy()
        if known.sum() < max(_FEWEST_TO_TELL, 0.9 * span.count()):
            continue
        follows = _follows_the_time(span.to_numpy()[known], outcome, known)
        if follows or _like_a_time(span.where(known), outcome, "") == "leak_follow_up":
            yield Notice("leak_with_start", end, values={"other": start})


def _events_of(times: pd.DataFrame, frame: pd.DataFrame, outcome: Outcome) -> Iterator[Notice]:
    """Such as a relapse: a yes/no column that says whose time in another column ended early."""
    if times.empty:
        return
    longest = outcome.time if isinstance(outcome, TimeToEvent) else times.max(axis=1).to_numpy()
    flags = [str(name) for name, values in frame.items() if values.nunique() == 2]
    for other, time in times.items():
        share = (time / longest).to_numpy()
        for name in flags:
            known = np.isfinite(share) & frame[name].notna().to_numpy()
            first = as_levels(frame[name])[0][known] == 0
            is_common = min(first.sum(), (~first).sum()) >= _FEWEST_TO_TELL
            if is_common and abs(_auc(first, share[known]) - 0.5) >= 0.4:
                yield Notice("leak_with_time", name, values={"other": str(other)})


def telling_gaps(cohort: Cohort) -> Notice | None:
    """Finds whether the pattern of missing values predicts the outcome by itself."""
    frame, outcome = _part(cohort)
    strength = _missingness_auc(frame, outcome.status(cohort.question.axis[0]))
    if strength < _MISSINGNESS_PREDICTS:
        return None
    return Notice("informative_missingness", values={"auc": strength})


def _leak(column: pd.Series, against: _Against, unit: str) -> Notice | None:
    name = str(column.name)
    outcome = against.outcome
    event = outcome.event
    known = ~pd.isna(column.array)
    alone = 0.5 if known.all() else _auc(event, known.astype(float))
    decides = abs(alone - 0.5) >= _MISSINGNESS_DECIDES - 0.5
    if decides or only_with_the_event(known, event):
        return Notice("leak_by_missing", name)
    is_number = column.dtype.kind == "f"
    if is_number and (code := _like_a_time(column, outcome, unit)):
        return Notice(code, name)
    if is_number and count_distinct(column, 20) > 20:
        values = as_numbers(column)
        filled = values if known.all() else np.where(known, values, np.nanmedian(values))
        strength = 0.5 + abs(_auc(event, filled) - 0.5)
    else:
        codes = as_levels(column)[0] + 1
        strength = _level_auc(codes, event, against.half)
        if strength < _NEARLY_DECIDES and (code := _settles_many(codes, event)):
            return Notice(code, name)
    if strength >= _NEARLY_DECIDES:
        return Notice("leak_decides", name, values={"auc": strength})
    return None


def only_with_the_event(rows: Bools, event: Bools) -> bool:
    """Whether these rows hold a tenth of the events or more, and hardly any patient without one."""
    enough = rows.sum() >= max(_FEWEST_TO_TELL, 0.1 * event.sum())
    return bool(enough and event.mean() <= 0.6 and event[rows].mean() >= 0.99)


def _says_who_died(name: str) -> bool:
    words = words_of(name)
    return bool(_DEATH.search(words)) and not _OF_OTHERS.search(words)


def _tells_the_competing_event(column: pd.Series, rest: Bools, competing: _Against) -> bool:
    """Who had a competing event cannot have the event, so knowing that is a leak as well."""
    if competing.outcome.event.sum() < _FEWEST_TO_TELL:
        return False
    leak = _leak(column[rest], competing, "")
    return leak is not None and leak.code in ("leak_by_missing", "leak_decides")


def _settles_many(codes: Ints, event: Bools) -> str:
    """Finds a level that only events have, or that holds a quarter of the patients and hardly any of one class.

    If it has a few of that class, it may as well be a good test that rules the event out.
    """
    patients, events = np.bincount(codes), np.bincount(codes, event)
    commonest = np.argmax(events * (events >= 0.99 * patients))
    if commonest and only_with_the_event(codes == commonest, event):
        return "leak_settles"
    # The lowest of several grades, such as stage I, may well have a tenth of the average risk.
    hardly = 1 / 10 if np.count_nonzero(patients[1:]) <= 2 else 1 / 25
    least = 1.0  # of a large level's patients in one class, as a share of those expected
    for side in (event, ~event):
        expected = patients * side.mean()
        is_large = (patients >= len(event) / 4) & (expected >= 50)
        least = (np.bincount(codes, side)[is_large] / expected[is_large]).min(initial=least)
    return "leak_settles" if least < 1 / 100 else ("may_settle" if least < hardly else "")


def _auc(event: Bools, score: Floats) -> float:
    return auc(event, score, np.ones(len(event))) if 0 < event.sum() < len(event) else 0.5


def _level_auc(codes: Ints, event: Bools, half: Bools) -> float:
    """The AUC of a column's levels, with each half of the rows scored by the other's rates."""
    own, other = 2 * codes + half, 2 * codes + ~half
    size = 2 * codes.max() + 2
    rates = (np.bincount(own, event, size) + event.mean()) / (np.bincount(own, None, size) + 1)
    return _auc(event, rates[other])


def is_follow_up(column: pd.Series, outcome: Outcome) -> bool:
    """Whether a column of numbers looks like the follow-up, or like a time that only the events have."""
    if only_with_the_event(column.notna().to_numpy(), outcome.event):
        return True
    return _like_a_time(column, outcome, "") == "leak_follow_up"


def _follows_the_time(values: Floats, outcome: Outcome, rows: Bools) -> bool:
    """Whether the values that these rows have rise with the follow-up."""
    if not isinstance(outcome, TimeToEvent):
        return False
    if not np.ptp(time := outcome.time[rows]) or len(tally(values)[0]) <= 2:
        return False
    return bool(np.corrcoef(pd.Series(values).rank(), pd.Series(time).rank())[0, 1] > 0.8)


def _like_a_time(column: pd.Series, outcome: Outcome, unit: str) -> str:
    """Gives the code of a finding, if the column seems to be the follow-up time or could be."""
    values = as_numbers(column)
    known = ~np.isnan(values)
    values, event = values[known], outcome.event[known]
    unit = unit or ("%" if "%" in str(column.name) else "")
    distinct = len(tally(values)[0])
    has_other_unit = unit and in_unit(1, unit, "days") is None
    if distinct <= 10 or values.min() < 0 or values.max() <= 1 or has_other_unit:
        return ""
    if _follows_the_time(values, outcome, known):
        return "leak_follow_up"
    shorter = 1 - _auc(event, values)
    if is_time_name(name := str(column.name)) and not _OF_THE_PAST.search(words_of(name)):
        return "leak_follow_up" if shorter >= 0.68 and values.min() < 0.3 * values.max() else ""
    # Whatever it is called, follow-up starts near zero, and nearly all who leave first have the event.
    first = values <= np.quantile(values, 0.1)
    starts_at_zero = values.min() < 0.03 * values.max() and distinct > 30
    if not (starts_at_zero and shorter >= 0.8 and event[first].mean() >= 0.8 > 1.5 * event.mean()):
        return ""
    # So it is with many a blood count. Those have a long upper tail, where a study has an end.
    middle, top = np.quantile(values[~event], [0.5, 0.99])
    return "leak_follow_up" if top < _STUDY_END * middle else "low_with_the_event"


def _missingness_auc(frame: pd.DataFrame, event: Bools) -> float:
    missing = frame.isna().to_numpy()
    counts = missing.sum(axis=0)
    most_missing = np.argsort(-counts, kind="stable")[:200]
    used = [index for index in most_missing if 5 <= counts[index] < len(frame)]
    if not used or min(event.sum(), (~event).sum()) < 10:
        return 0.5
    design = Design.of(np.c_[missing[:, used], np.ones(len(frame))])
    y = event.astype(float)
    fold = assign_folds(y, np.ones(len(y)), None, 3, 0)
    score = np.zeros(len(y))
    for index in range(3):
        train = fold != index
        likelihood = Logistic(y[train], np.ones(train.sum()))
        fit = fit_ridge(design.take(train), likelihood, np.ones(design.width), tolerance=0.1)
        score[~train] = design.take(~train).times(fit.coefficients)
    return _auc(event, score)
