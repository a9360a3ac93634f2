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


def rows_kept(
    table: Table, more: list[tuple[Notice, Bools]]
) -> tuple[Bools, list[Notice], list[tuple[Notice, Bools, Bools]]]:
    """Leaves out whom the preparation does, and then `more`.

    Gives the rows kept, the counts, and each step with the rows before it and those that it names.
    """
    reasons = [(Notice(code), rows) for code, rows in table.gone.items()]
    reasons += [
        (Notice("fails_condition", each.column, values={"condition": str(opposite(each))}), rows)
        for each, rows in table.outside.items()
    ]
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
    return [Notice("prevalence_of_kept", values=values)] * (abs(moved) > _TELLING_LOG_ODDS)


def lost_class(step: Notice, time: str | None, event: Bools, lost: Bools) -> list[Notice]:
    """Warns if a step takes most of one class, and leaves the other at least twice as much."""
    if step.code == "ended_early" or min(event.sum(), (~event).sum()) < FEWEST_PATIENTS:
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
        "remedy": " Every patient needs a follow-up time: to the event, or to the last contact. If those "
        "are two columns, join them with a formula: earliest(a, b)." * untimed,
    }
    return [Notice("class_left_out", values=values)]
