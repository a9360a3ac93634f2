"""From the rows that were read to those that are kept."""

from dataclasses import replace
from typing import Any

import numpy as np

from riskcore.arrays import Bools
from riskcore.inputs.conditions import opposite
from riskcore.inputs.table import Table
from riskcore.notices import Notice, of_counts
from riskcore.stats.links import shifted
from riskcore.stats.percentiles import FEWEST_PATIENTS

_TELLING_LOG_ODDS = 0.1
_TELLING_ERRORS = 3.0
_EVERY_TIME = (
    " Every patient needs a follow-up time: to the event, or to the last contact. If those "
    "are two columns, join them with a formula: earliest(a, b)."
)


def rows_kept(
    table: Table, more: list[tuple[Notice, Bools]]
) -> tuple[Bools, list[Notice], list[tuple[Notice, Bools, Bools]]]:
    """Leaves out whom the preparation does, and then `more`.

    Gives the rows kept, the counts, and each step with the rows before it and those that it names.
    """
    reasons = [(Notice(code), rows) for code, rows in table.gone.items()]
    for each, rows in table.outside.items():
        notice = Notice("fails_condition", each.column, values={"condition": str(opposite(each))})
        reasons.append((notice, rows))
    keep = np.ones(len(table.frame), dtype=bool)
    read = table.rows_read or len(keep)
    flow = [Notice("rows_read", count=read), *of_counts({"further_visits": read - len(keep)})]
    steps = []
    for reason, rows in (*reasons, *more):
        if count := int((keep & rows).sum()):
            flow.append(replace(reason, count=count))
            steps.append((reason, keep, rows))
            keep = keep & ~rows
    return keep, flow, steps


def prevalence_of_kept(prevalence: float, event: Bools, kept: Bools) -> list[Notice]:
    """Warns if the rows that are kept hold another mix of cases and controls than the file."""
    if not (kept[event].any() and kept[~event].any()):
        return []
    moved = float(np.log(kept[event].mean() / kept[~event].mean()))
    values: dict[str, Any] = {
        "before": float(event.mean()),
        "after": float(event[kept].mean()),
        "prevalence": prevalence,
        "implied": 100 * float(shifted(np.array(prevalence), moved)),
    }
    return [Notice("prevalence_of_kept", values=values)] if abs(moved) > _TELLING_LOG_ODDS else []


def shifts_the_risk(event: Bools, lost: Bools) -> bool:
    """Whether the lost patients are so unlike the others in their outcome that the rest give another risk."""
    if lost.sum() < FEWEST_PATIENTS or event.all() or not event.any():
        return False
    of_events, of_others = lost[event].mean(), lost[~event].mean()
    by_chance = lost.std() * (1 / event.sum() + 1 / (~event).sum()) ** 0.5
    kept = sorted([1 - of_events, 1 - of_others])
    is_large = kept[0] < kept[1] * np.exp(-_TELLING_LOG_ODDS)
    return bool(is_large and abs(of_events - of_others) > _TELLING_ERRORS * by_chance)


def lost_class(step: Notice, time: str | None, event: Bools, lost: Bools) -> list[Notice]:
    """Warns if a step takes most of one class, and leaves the other at least twice as much."""
    is_expected = step.code in ("ended_early", "no_outcome", "unknown_outcome")
    if is_expected or min(event.sum(), (~event).sum()) < FEWEST_PATIENTS:
        return []
    other, share = sorted(shares := [float(lost[event].mean()), float(lost[~event].mean())])
    if share <= 0.5 or 1 - other < 2 * (1 - share) or other == 1:
        return []
    untimed = step.code == "no_time"
    of_events = share == shares[0]
    values: dict[str, Any] = {
        "why": f"no “{time}”" if untimed else step.values.get("condition", "no usable visit"),
        "share": share,
        "other": other,
        "side": "with" if of_events else "without",
        "way": "low" if of_events else "high",
        "remedy": _EVERY_TIME if untimed else "",
    }
    return [Notice("class_left_out", values=values)]
