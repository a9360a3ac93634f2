"""Doubts about the numbers that formulas give."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from riskcore.arrays import Floats, Ints
from riskcore.cohort.flow import rows_kept
from riskcore.inputs.table import Table
from riskcore.inputs.typos import (
    implausible,
    in_two_units,
    remote_rows,
)
from riskcore.notices import Notice
from riskcore.preparation.steps import Derive
from riskcore.stats.percentiles import roundest
from riskcore.study.doubts.doubt import (
    Answer,
    Doubt,
    of_preparation,
    stated,
)
from riskcore.study.doubts.of_values import of_two_heaps, would_distort
from riskcore.study.settings import Settings
from riskcore.text import number_text


def of_results(
    table: Table, settings: Settings, names: Collection[str], predictors: Collection[str] = ()
) -> Iterator[Doubt]:
    """Checks the numbers that formulas give as a file's own are checked, in the rows that are kept."""
    kept = rows_kept(table, [])[0]
    for step in settings.preparation.derive:
        if step.name not in names or table.inputs[step.name].kind != "number":
            continue
        values = np.where(kept, table.frame[step.name], np.nan)
        far = implausible(values)
        sources = (table.frame[name] for name in table.made_from[step.name])
        numbers = [each.to_numpy() for each in sources if each.dtype.kind == "f"]
        for each in numbers:  # what is wrong with a source is raised there
            far &= ~implausible(each)
        if far.any():
            yield _far_results(table, settings, step, values, np.flatnonzero(far))
        elif not any(map(in_two_units, numbers)):
            yield from of_two_heaps(table, step.name, settings, predictors)


def _far_results(
    table: Table, settings: Settings, step: Derive, values: Floats, far: Ints
) -> Doubt:
    usual = values[~implausible(values)]
    low, high = np.nanmin(usual), np.nanmax(usual)
    tests = []
    for sign, end, beyond in (("<", low, values[values < low]), (">", high, values[values > high])):
        if len(beyond):
            nearest = beyond[np.abs(beyond - end).argmin()]
            cut = roundest(*sorted([0.75 * end + 0.25 * nearest, 0.5 * end + 0.5 * nearest]))
            tests.append(f"({step.formula}) {sign} {number_text(cut)}")
    limited = replace(step, formula=f"if({' or '.join(tests)}, '', {step.formula})")
    derive = tuple(limited if each == step else each for each in settings.preparation.derive)
    remote = int(remote_rows(values, far).sum())
    code = (
        "many_implausible" if would_distort(remote, table, step.name, settings) else "implausible"
    )
    examples = tuple(dict.fromkeys(number_text(value, 3) for value in values[far][:20]))
    found = Notice(code, step.name, len(far), examples=examples[:3])
    clip = [Answer("clip")] if code == "implausible" else []
    ways = [*clip, Answer("all_missing", of_preparation(derive=derive))]
    return stated(found, settings, ways, ["all_real"])
