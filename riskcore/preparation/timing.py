"""When each visit was, and the follow-up from the one that a prediction is made at."""

from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.errors import InputError
from riskcore.inputs.table import Table
from riskcore.inputs.times import days_between
from riskcore.inputs.values import as_numbers
from riskcore.notices import Notice
from riskcore.preparation.steps import times_of
from riskcore.preparation.visits import COUNTED_FROM, VisitRows, Visits
from riskcore.sources.units import DAYS_IN, in_unit
from riskcore.text import number_text, span_text

_MOST_AFTER_THE_END = 0.5  # of the censored patients' visits after the start
_FAR_PAST = 4  # times the latest visit; the nearest two units, weeks and months, differ by more


def visit_times(table: Table, name: str, origin: str | None, patients: Ints, unit: str) -> Floats:
    """Gives the times in the follow-up's `unit`. A column called "day" is in days."""
    input = table.inputs[name]
    if input.kind == "number":
        factor = in_unit(1, input.unit or (name if len(name) > 2 else ""), unit) if unit else None
        return np.round(table.frame[name].to_numpy(float) * (factor or 1), 8)
    times = times_of(table, name)
    starts = times_of(table, origin) if origin else times
    order = np.lexsort((starts.instant, patients))
    first = order[np.searchsorted(patients[order], patients)]
    # A visit with only a month is as late as that allows, so that no later one counts.
    days = days_between(starts.take(first), times).high
    if not origin:
        days = np.where(times.instant == starts.instant[first], 0, days)
    return np.round(days / DAYS_IN.get(unit, 1.0), 8)


def check_times(visits: Visits, rows: VisitRows, follow_up: str | None) -> list[Notice]:
    """Refuses visits that come after their follow-up has ended, as they do in a smaller unit."""
    if rows.time is None or visits.at == "first" or not (later := rows.time > 0).any():
        return []
    latest = float(rows.time[later].max())
    if rows.follow_up is not None:
        ends = rows.longest
        # Visits may well go on after an event that is not death.
        is_censored = np.bincount(rows.patient, rows.ended) == 0
        later &= rows.known & (ends > 0) & is_censored[rows.patient]
        after = int((rows.time[later] > ends[later]).sum())
        if after > max(_MOST_AFTER_THE_END * later.sum(), 4):
            raise InputError(
                f"{after:,} visits come after the end of their follow-up: “{visits.time}” runs to "
                f"{number_text(latest, 4)}, and “{follow_up}” to {number_text(np.nanmax(ends), 4)}. "
                "Give both in one unit, and from the same start."
            )
    far = (visits.landmark or 0) > _FAR_PAST * latest
    return [Notice("landmark_past_visits", values={"name": str(visits.time)})] if far else []


def check_prepared_for(table: Table, visits: Visits, unit: str) -> None:
    """Refuses a prepared file whose values are those of another moment."""
    moments = table.sources[COUNTED_FROM].plain
    others = moments[np.abs(moments - (visits.landmark or 0)) > 1e-6]
    if visits.at != "last" and len(others):
        raise InputError(
            f"This file was prepared at {span_text(others[0], unit)} (“{COUNTED_FROM}”), but the study "
            f"takes {visits.in_words(unit)}. Use the file that has all the visits."
        )


def check_outcomes_agree(visits: Visits, rows: VisitRows) -> None:
    """Asks whose outcome is meant, unless the follow-up shows that the rows are parts of one history."""
    if visits.landmark is not None or visits.outcome:
        return
    unclear = rows.changing
    if rows.follow_up is not None:
        same = np.diff(rows.patient[rows.order]) == 0
        unclear = same & (np.diff(rows.follow_up[rows.order]) < 0)
    if unclear.any():
        raise InputError(
            "A patient's rows differ in their outcome or follow-up. Say which is meant: the patient's "
            "first event in any row, or the chosen row's own. In a settings file, that is “outcome”: "
            "“patient” or “row”, under “visits”."
        )


def restarted(table: Table, time: str, visits: Visits, timed: bool) -> Table:
    """Counts the follow-up from the moment of prediction. A prepared file says where it starts."""
    assert table.start is not None
    counted_from = np.zeros(len(table.frame))
    if COUNTED_FROM in table.sources and time in table.sources:
        counted_from = np.nan_to_num(table.sources[COUNTED_FROM].plain)
    elif visits.at == "last" and visits.time and not timed and table.frame[time].notna().any():
        raise InputError(
            f"Follow-up is counted from each patient's last visit, so the file needs “{visits.time}”."
        )
    start = table.start if timed or visits.landmark is not None else counted_from
    left = np.round(as_numbers(table.frame[time]) - (start - counted_from), 7)
    ended = left < 0 if visits.landmark is None else left <= 0
    table = replace(table, frame=table.frame.assign(**{time: left}), start=start)
    if time in table.ranges:
        shifted = table.ranges[time].each(lambda ends: ends - (start - counted_from))
        table = replace(table, ranges=table.ranges | {time: shifted})
    return replace(table, gone=table.gone | {"ended_early": ended})
