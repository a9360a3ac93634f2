"""The patients that a question is asked of."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Ints
from riskcore.cohort.conditions import describe
from riskcore.cohort.cutpoints import FEWEST_PATIENTS, roundest
from riskcore.cohort.preparation import Preparation, dates_of, kept_by, with_follow_up
from riskcore.cohort.question import Question, check_events, find_column, is_event
from riskcore.cohort.unusable import unusable_columns
from riskcore.cohort.values import as_levels, as_numbers
from riskcore.errors import InputError
from riskcore.reading.table import Table, counted
from riskcore.stats.outcome import Horizon, Outcome
from riskcore.stats.splitting import group_codes


@dataclass(frozen=True)
class Step:
    """A step in the flow from rows read to patients analysed."""

    text: str
    rows: int


@dataclass(frozen=True)
class Cohort:
    table: Table
    question: Question  # in the table's own spelling
    rows: Ints  # of the table
    outcome: Outcome
    flow: tuple[Step, ...]
    predictors: tuple[str, ...]
    left_out: dict[str, str]  # each column that is no predictor, with the reason

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, name: str) -> pd.Series:
        return self.table.frame[name].iloc[self.rows].reset_index(drop=True)

    @cached_property
    def frame(self) -> pd.DataFrame:
        frame = self.table.frame[list(self.predictors)]
        return frame if len(frame) == len(self) else frame.iloc[self.rows].reset_index(drop=True)

    @cached_property
    def groups(self) -> Ints | None:
        """Which rows are one patient. A row with no identifier is a patient of its own."""
        patient = self.question.patient
        return group_codes(self.column(patient), len(self)) if patient else None

    def rate(self, horizon: Horizon) -> float:
        return float(np.mean(self.outcome.status(horizon) * self.outcome.weights(horizon)))

    @property
    def threshold(self) -> float:
        rate = self.rate(self.question.axis[0])
        slack = 0.15 * min(rate, 1 - rate)
        return self.question.threshold or roundest(rate - slack, rate + slack)

    def in_words(self) -> str:
        unit = "patients" if self.groups is None or self.groups.max() + 1 == len(self) else "rows"
        when = "" if self.outcome.time is None else " at some time"
        return f"{self.outcome.event.sum():,} of {len(self):,} {unit} had the event{when}"

    @property
    def censored_values(self) -> list[str]:
        """The outcome's values that do not mean the event."""
        return as_levels(self.column(self.question.outcome)[~self.outcome.event])[1]


def build_cohort(table: Table, question: Question, preparation: Preparation) -> Cohort:
    """A cohort to learn from."""
    table = with_follow_up(table, preparation)
    if not question.outcome:
        raise InputError("Choose the column that holds the outcome.")
    question = _respelt(table, question)
    check_events(table, question)
    if (question.time is None) != (not question.horizons):
        raise InputError("A follow-up time and a horizon go together. Give both, or neither.")
    if question.date and table.frame[question.date].dtype.kind != "f":  # a year will do
        dates_of(table, question.date)
    if question.score:
        as_numbers(table.frame[question.score])
    automatic = {n: why for n, why in unusable_columns(table).items() if n not in question.include}
    left_out = automatic | dict.fromkeys(question.exclude, "was excluded")
    left_out |= {name: f"is {role}" for name, role in question.roles.items()}
    predictors = tuple(name for name in table.frame.columns if name not in left_out)
    if not predictors:
        raise InputError("No predictor is left. Include at least one column besides the outcome.")
    cohort = replace(
        select_patients(table, question, preparation), predictors=predictors, left_out=left_out
    )
    for horizon in question.axis:
        _check_classes(cohort, horizon)
    return cohort


def select_patients(table: Table, question: Question, preparation: Preparation) -> Cohort:
    """The rows that can be scored against their outcome, with no predictors chosen yet."""
    keep = np.ones(len(table.frame), dtype=bool)
    flow = [Step("Rows read", len(table.frame))]

    def leave_out(reason: str, rows: Bools) -> None:
        if count := int((keep & rows).sum()):
            flow.append(Step(f"Left out: {reason}", count))
            keep[rows] = False

    for condition in preparation.keep:
        leave_out(describe(condition, met=False, or_missing=True), ~kept_by(table, condition))
    leave_out("no outcome", table.frame[question.outcome].isna().to_numpy())
    time = None
    if question.time:
        time = as_numbers(table.frame[question.time])
        leave_out("no follow-up time", np.isnan(time))
        if (negative := time[keep & (time < 0)]).size:
            raise InputError(
                f"The follow-up time “{question.time}” is negative in {counted(len(negative), 'row')}"
                f", such as {negative[0]:g}. Correct those rows, or leave them out."
            )
    if not keep.any():
        raise InputError(
            f"No patient is left ({flow[-1].text.lower()}). Check the file and the question."
        )
    event = is_event(table, question.outcome, question.events)
    flow.append(Step("Analysed", int(keep.sum())))
    return Cohort(
        table, question, np.flatnonzero(keep), Outcome(event, time).take(keep), tuple(flow), (), {}
    )


def _respelt(table: Table, question: Question) -> Question:
    def one(name: str | None) -> str | None:
        return find_column(table, name) if name else None

    def many(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(find_column(table, name) for name in names)

    respelt = replace(
        question,
        outcome=find_column(table, question.outcome),
        time=one(question.time),
        patient=one(question.patient),
        site=one(question.site),
        date=one(question.date),
        score=one(question.score),
        exclude=many(question.exclude),
        include=many(question.include),
        subgroups=many(question.subgroups),
    )
    roles = (
        respelt.outcome,
        respelt.time,
        respelt.patient,
        respelt.site,
        respelt.date,
        respelt.score,
    )
    named = [name for name in roles if name]
    if twice := [name for name in named if named.count(name) > 1]:
        raise InputError(f"The column “{twice[0]}” is chosen for two purposes. Keep one of them.")
    return respelt


def _check_classes(cohort: Cohort, horizon: Horizon) -> None:
    cohort.outcome.check_horizon(horizon)
    status = cohort.outcome.status(horizon)
    known = cohort.outcome.weights(horizon) > 0
    patient = np.arange(len(cohort)) if cohort.groups is None else cohort.groups
    by = "" if horizon is None else f" by the horizon {horizon:g}"
    for rows, what in ((status, "had the event"), (known & ~status, "remained free of the event")):
        count = len(np.unique(patient[rows]))
        if count < FEWEST_PATIENTS:
            who = (
                f"Only {counted(count, 'patient')}"
                if count
                else "The outcome has only one class: no patient"
            )
            raise InputError(
                f"{who} {what}{by}. A model needs at least {FEWEST_PATIENTS} with the event and "
                f"{FEWEST_PATIENTS} without. Check the event's value{' and the horizon' * bool(by)}, "
                "or use a larger cohort."
            )
