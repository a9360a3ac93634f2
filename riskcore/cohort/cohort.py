"""The patients that a question is asked of."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.cohort.excluded_columns import (
    IDENTIFIER,
    LEAK,
    PERSONAL,
    check_may_predict,
    check_not_marked,
    excluded,
    held_back,
)
from riskcore.cohort.flow import lost_class, prevalence_of_kept, rows_kept
from riskcore.cohort.question import (
    ROLES,
    Question,
    competing_levels,
    event_levels,
    is_event,
    other_levels,
)
from riskcore.errors import Flag, InputError
from riskcore.inputs.conditions import spelt_as_in
from riskcore.inputs.marks import Mark
from riskcore.inputs.table import Table, find_column
from riskcore.inputs.values import as_levels, as_numbers, is_among
from riskcore.notices import Notice
from riskcore.preparation.formula import as_name
from riskcore.preparation.recipe import Recipe
from riskcore.preparation.steps import Preparation, times_of
from riskcore.sources.normalisation import name_key
from riskcore.sources.units import in_unit
from riskcore.stats.outcome import Horizon, Outcome, outcome_of
from riskcore.stats.percentiles import FEWEST_PATIENTS, roundest
from riskcore.stats.sampling import Sampling
from riskcore.stats.splitting import group_codes
from riskcore.text import counted, number_text, quoted

_OF_THOUSANDS = ("ambiguous_number", "mark_read_both_ways")
_SPOILING_AN_OUTCOME = ("unknown_level", "code_or_label", "unreadable_date", "unknown_date")
_SPOILING_A_TIME = ("other_unit", "other_column_unit", "ambiguous_date", "other_date_order")
_LACKS = {
    "unknown_outcome": "an unknown outcome",
    "zero_weight": "a sampling weight of 0",
    "no_visit": "no visit by the landmark",
    "ended_early": "follow-up ends by the landmark",
}


@dataclass(frozen=True)
class Cohort:
    """The patients and predictors that a question selects from a table."""

    table: Table
    question: Question  # in the table's own spelling
    rows: Ints  # of the table
    outcome: Outcome
    flow: tuple[Notice, ...]  # from the rows read to those analysed
    predictors: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)  # the other columns, with a code for why
    losses: tuple[Notice, ...] = ()  # steps of the flow that remove most of one class
    kin: Ints | None = None  # which rows are one patient, where no patient column says it all

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Bools) -> "Cohort":
        """Keeps some of the patients."""
        kin = None if self.kin is None else pd.factorize(self.kin[rows])[0]
        return replace(self, rows=self.rows[rows], outcome=self.outcome.take(rows), kin=kin)

    def without(self, reasons: dict[str, str]) -> "Cohort":
        """Leaves predictors out, each with a code for why."""
        kept = tuple(name for name in self.predictors if name not in reasons)
        return replace(self, predictors=kept, left_out=self.left_out | reasons) if reasons else self

    @property
    def columns_used(self) -> list[str]:
        """The predictors, the columns with a role, and all that those are worked out from."""
        used = [*self.predictors, *self.question.roles]
        behind = (source for name in used for source in self.table.made_from.get(name, ()))
        return list(dict.fromkeys([*used, *behind]))

    def column(self, name: str) -> pd.Series:
        """Any column of the table, for these patients."""
        values = self.table.frame[name]
        own = values if len(values) == len(self) else values.iloc[self.rows]
        return own.reset_index(drop=True)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The patients' predictors."""
        frame = self.table.frame[list(self.predictors)]
        return frame if len(frame) == len(self) else frame.iloc[self.rows].reset_index(drop=True)

    @cached_property
    def groups(self) -> Ints | None:
        """Which rows are one patient. A row with no identifier is a patient of its own."""
        patient = self.question.patient
        if self.kin is not None or not patient:
            return self.kin
        return group_codes(self.column(patient), len(self))

    def rate(self, horizon: Horizon) -> float:
        """The population's event rate by the horizon."""
        return self.outcome.rate(horizon)

    @property
    def threshold(self) -> float:
        """The question's threshold, or else the default for the first horizon."""
        return self.question.threshold or default_threshold(self.rate(self.question.axis[0]))

    @property
    def censored_values(self) -> list[str]:
        """The outcome's values that mean neither the event nor a competing one."""
        return as_levels(self.column(self.question.outcome)[~self.outcome.ended])[1]


def default_threshold(rate: float) -> float:
    """A round risk near the event rate."""
    slack = 0.15 * min(rate, 1 - rate)
    return roundest(rate - slack, rate + slack)


def recipe_for(asked: Question, preparation: Preparation) -> Recipe:
    """Binds the preparation to the question's columns."""
    recipe = Recipe(preparation, asked.patient, asked.outcome, asked.events)
    return replace(recipe, time=asked.time, time_unit=asked.time_unit, competing=asked.competing)


def build_cohort(table: Table, question: Question, preparation: Preparation) -> Cohort:
    """Prepares a table, and picks the patients and predictors. `check_trainable` says if they will do."""
    table = recipe_for(question, preparation).apply(table)
    for condition in preparation.keep:
        spelt_as_in(table.frame, replace(condition, column=find_column(table, condition.column)))
    if not question.outcome:
        raise InputError("Choose the column that holds the outcome.")
    question = _respelt(table, question)
    question.check()
    if question.date and table.frame[question.date].dtype.kind != "f":  # a year will do
        times_of(table, question.date)
    if question.score:
        as_numbers(table.frame[question.score])
    for name in set(question.include) - {*question.roles, *question.exclude}:
        check_may_predict(table, name)
    worked_out = (name for name in question.roles if name in table.made_from)
    for name in filter(None, (question.site, *question.subgroups, *worked_out)):
        if name != question.patient:
            check_not_marked(table, name)
    held = held_back(table, question, preparation)
    automatic = {name: why for name, why in held.items() if name not in question.include}
    left_out = automatic | dict.fromkeys(excluded(table, question, preparation), "excluded")
    # What settings quote of an identifier is never shared, so excluding it must not hide what it is.
    read = set(map(name_key, (*preparation.quoted, *table.identifiers)))
    private = {name: why for name, why in automatic.items() if why in (IDENTIFIER, PERSONAL)}
    left_out |= {name: why for name, why in private.items() if name_key(name) in read}
    left_out |= question.roles
    predictors = tuple(name for name in table.frame.columns if name not in left_out)
    return replace(select_patients(table, question), predictors=predictors, left_out=left_out)


def check_trainable(cohort: Cohort) -> Cohort:
    """Gives the cohort back, or refuses one with no predictor or too few of a class."""
    if not cohort.predictors:
        leaks = [name for name, why in cohort.left_out.items() if why == LEAK]
        if not leaks:
            raise InputError(
                "No predictor is left. Include at least one column besides the outcome."
            )
        raise InputError(
            f"No predictor is left, since {quoted(leaks[:8])} may give the outcome away. Include those "
            "that are known when the prediction is made",
            Flag("--include"),
            ".",
        )
    for horizon in cohort.question.axis:
        check_classes(cohort, horizon)
    return cohort


def select_patients(table: Table, question: Question) -> Cohort:
    """Finds the rows of a prepared table that can be scored against their outcome."""
    check_outcomes(table, question)
    time = as_numbers(table.frame[question.time]) if question.time else None
    event = is_event(table, question)
    values = table.frame[question.outcome]
    known = values.notna().to_numpy()
    unknown = is_among(values, question.unknown)
    reasons = [(Notice("no_outcome"), ~known), (Notice("unknown_outcome"), unknown)]
    known = known & ~unknown
    competing = is_among(values, question.competing)
    weight = _weights(table, question.weight) if question.weight else None
    reasons += [] if weight is None else [(Notice("zero_weight"), weight == 0)]
    if time is not None:
        # Leaving out the competing events that have no time would overstate every risk.
        if untimed := int((rows_kept(table, reasons)[0] & competing & np.isnan(time)).sum()):
            raise InputError(
                f"The competing event has no follow-up time in {counted(untimed, 'row')}: “{question.time}” "
                "is empty there. Fill in when it happened. To leave those patients out all the same, "
                "keep only the rows in which it is recorded."
            )
        reasons.append((Notice("no_time"), np.isnan(time)))
    keep, flow, steps = rows_kept(table, reasons)
    losses = []
    for step, before, lost in steps:
        losses += lost_class(step, question.time, event[before & known], lost[before & known])
    if question.prevalence:  # it overrules the mix of the classes, whichever way that was moved
        losses = prevalence_of_kept(question.prevalence, event[known], keep[known])
    if time is not None and (negative := time[keep & (time < 0)]).size:
        raise _negative(table, question, negative)
    if not keep.any():
        lacks = _LACKS.get(flow[-1].code, "no outcome, or no follow-up time")
        lack = flow[-1].values.get("condition", lacks)
        raise InputError(f"No patient is left (left out: {lack}). Check the file and the question.")
    flow.append(Notice("analysed", count=int(keep.sum())))
    sampling = None
    if weight is not None:
        sampling = _sampling(weight[keep], str(question.weight))
    elif question.prevalence:
        sampling = Sampling.to_prevalence(event[keep], question.prevalence)
    follow_up = None if time is None else time[keep]
    outcome = outcome_of(event[keep], follow_up, competing[keep], sampling)
    return Cohort(table, question, np.flatnonzero(keep), outcome, tuple(flow), losses=tuple(losses))


def _negative(table: Table, question: Question, times: Floats) -> InputError:
    """Those who end within a day of their start are the earliest events, and must not be left out."""
    remedy = "Correct those rows, or leave them out."
    days = times.min() * (in_unit(1, question.time_unit, "days") or 1)
    problem = f"The follow-up time “{question.time}” is negative in {counted(len(times), 'row')}"
    problem += f", such as {times[0]:.3g}."
    zoned = [n for n, each in table.times.items() if each.zoned.any() and not table.inputs[n].zone]
    if days >= -1 and zoned:
        return InputError(
            f"{problem} “{zoned[0]}” has a time zone, which may not be that of the dates with no time of "
            "day. Give theirs",
            Flag("--time-zone"),
            ". In the app, that is under “How the file was read”.",
        )
    if days > -1:
        remedy = (
            "If a time of day was taken from a date that has none, those patients ended on the same "
            f"day. Keep them, with the formula max({as_name(str(question.time))}, 0)."
        )
    return InputError(f"{problem} {remedy}")


def _weights(table: Table, name: str) -> Floats:
    if table.frame[name].dtype.kind != "f":
        raise InputError(f"“{name}” does not hold numbers, so it cannot be the sampling weight.")
    return as_numbers(table.frame[name])


def _sampling(weight: Floats, name: str) -> Sampling:
    for fault, rows in (("missing", ~np.isfinite(weight)), ("negative", weight < 0)):
        if rows.any():
            raise InputError(
                f"The sampling weight “{name}” is {fault} in {counted(rows.sum(), 'row')}. A weight says "
                "how many of the population a patient stands for. Correct those rows, or leave them out."
            )
    return Sampling(weight)


def check_outcomes(table: Table, question: Question) -> None:
    """Refuses outcomes that would be miscounted. A footer is no patient's outcome."""
    outcomes = (question.outcome, *table.made_from.get(question.outcome, ()))
    times = (question.time, *table.made_from.get(question.time or "", ()))
    for mark in table.marks:
        # To a formula, a cell that cannot be read is blank, and so no competing event.
        hides = question.competing and mark.code == "unreadable"
        of_outcome = mark.input.name in outcomes and (hides or mark.code in _SPOILING_AN_OUTCOME)
        of_time = mark.input.name in times and mark.code in _SPOILING_A_TIME + _OF_THOUSANDS
        if (of_outcome or of_time) and not table.cells.in_footer[mark.rows].all():
            raise _miscounted(mark)


def either_way(mark: Mark) -> InputError:
    """The refusal of cells that could be codes or labels."""
    held = quoted(text[:40] for text in mark.summary().examples)
    said = f"“{mark.input.name}” holds {held}, which could be codes or labels. Map each value"
    return InputError(said, Flag("--map-level"), f" to one of {quoted(mark.input.levels)}.")


def _miscounted(mark: Mark) -> InputError:
    name = mark.input.name
    held = quoted(text[:40] for text in mark.summary().examples)
    if mark.code == "unreadable":
        return InputError(
            f"“{name}” holds {held}, which cannot be read as a number. Correct or map those values",
            Flag("--map-level"),
            ", so that no competing event is missed.",
        )
    if mark.code == "unknown_date":
        return InputError(
            f"A date behind “{name}” is {held}, which does not say whether the event happened. If it "
            "means that there was none, list it as a missing value",
            Flag("--missing"),
            ". Otherwise fill in the date, even as a month or a year, or leave those rows out of the file.",
        )
    if mark.code == "code_or_label":
        return either_way(mark)
    if mark.code == "unknown_level":
        known = quoted(mark.input.levels or map(number_text, mark.input.grades))
        said = f"“{name}” holds {held}, but in training it held {known}. Map its values"
        return InputError(said, Flag("--map-level"), ", so that no event is miscounted.")
    if mark.code == "other_column_unit":
        return InputError(
            f"The file gives “{name}” in “{mark.column_unit}”, which cannot be converted "
            f"to {mark.input.unit}. Say which unit the file's follow-up has",
            Flag("--time-unit"),
            ", or correct the file.",
        )
    if mark.code in _OF_THOUSANDS:
        return InputError(
            f"In “{name}”, {held} could have a decimal mark or a thousands separator. "
            "Give the file's decimal mark",
            Flag("--decimal"),
            ". In the app, that is under “How the file was read”.",
        )
    return InputError(
        f"“{name}” cannot be told for certain from {held}. Correct those dates or times."
    )


def _respelt(table: Table, question: Question) -> Question:
    """Spells the question's columns and events as the table does."""
    roles = {role: find_column(table, name) for role in ROLES if (name := getattr(question, role))}
    named = list(roles.values())
    if twice := [name for name in named if named.count(name) > 1]:
        raise InputError(f"The column “{twice[0]}” is chosen for two purposes. Keep one of them.")
    changes: dict[str, Any] = dict(roles)
    changes["events"] = event_levels(table, roles["outcome"], question.events)
    for part in ("exclude", "include", "subgroups"):
        changes[part] = tuple(find_column(table, name) for name in getattr(question, part))
    respelt = replace(question, **changes)
    respelt = replace(respelt, competing=competing_levels(table, respelt))
    no_events = other_levels(table, respelt, question.no_events)
    unknown = other_levels(table, respelt, question.unknown)
    return replace(respelt, no_events=no_events, unknown=unknown)


def check_classes(cohort: Cohort, horizon: Horizon) -> None:
    """Refuses a horizon by which too few patients have the event, or too few are free of it."""
    cohort.outcome.check_horizon(horizon)
    status = cohort.outcome.status(horizon)
    known = cohort.outcome.weights(horizon) > 0
    patient = np.arange(len(cohort)) if cohort.groups is None else cohort.groups
    by = f" by the horizon {horizon:g}" if horizon else ""
    for rows, what in ((status, "had the event"), (known & ~status, "remained free of the event")):
        count = int(np.count_nonzero(np.bincount(patient[rows])))
        if count < FEWEST_PATIENTS:
            nobody = "The outcome has only one class: no patient"
            who = f"Only {counted(count, 'patient')}" if count else nobody
            reasons = [loss.values["why"] for loss in cohort.losses if "why" in loss.values]
            lost = "".join(f" Most of them were left out, for {why}." for why in reasons)
            raise InputError(
                f"{who} {what}{by}. A model needs at least {FEWEST_PATIENTS} with the event and "
                f"{FEWEST_PATIENTS} without. Check the event's value{' and the horizon' if by else ''}, "
                f"or use a larger cohort.{lost}"
            )
