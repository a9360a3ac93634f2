"""Doubts about the dates that the settings work with: their zones, their plausibility and their precision."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from riskcore.cohort.cohort import Cohort
from riskcore.inputs.corrections import MISSING
from riskcore.inputs.table import Table
from riskcore.inputs.typos import Typo, far_by_column, far_notice, find_typos
from riskcore.notices import Notice
from riskcore.sources.normalisation import name_key
from riskcore.sources.time_zones import SAME_CLOCK
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.study.doubts.doubt import Answer, Change, Doubt, of_column, stated
from riskcore.study.doubts.of_values import of_far_cells
from riskcore.study.settings import Settings


def of_zones(table: Table, settings: Settings) -> Iterator[Doubt]:
    """Times with a zone that meet times without one, in a step or in a further table's window."""
    found = [each for each in table.cells.notices if each.code == "mixed_zones"]
    if mixed := settings.recipe.mixed_zones(table, settings.preparation.makers()):
        zoned, unzoned = map(tuple, mixed)
        found.append(Notice("mixed_zones", values={"zoned": zoned, "unzoned": unzoned}))
    if found:
        place = Answer("zone", options=("--time-zone", "PLACE"))
        same, utc = Answer("same_clock", _in_zone(SAME_CLOCK)), Answer("utc", _in_zone("UTC"))
        yield Doubt(found[0], (place, utc, same))


def _in_zone(zone: str) -> Change:
    return lambda old: replace(old, reading=replace(old.reading, time_zone=zone))


def of_far_dates(table: Table, settings: Settings) -> Iterator[Doubt]:
    """Dates that lie years from all others, in a column that is used. Unlike a number, none can be clipped."""
    used = set(map(name_key, settings.columns_read))
    names = [name for name in table.times if name_key(name) in used]
    for typos in far_by_column(find_typos(table, settings.reading, names)).values():
        answers = Answer("all_missing", _as_missing(typos)), of_far_cells(typos)[1]
        yield Doubt(far_notice(typos, "far_dates"), answers)


def _as_missing(typos: list[Typo]) -> Change:
    """A date that many have is a placeholder, which later files will have too. Any other is one patient's."""
    name = typos[0].column
    common = [typo.text for typo in typos if typo.count >= FEWEST_PATIENTS]
    rare = {typo.text: MISSING for typo in typos if typo.text not in common}

    def change(old: Settings) -> Settings:
        options = old.reading.column(name)
        corrections = options.corrections | rare
        return of_column(name, missing=(*options.missing, *common), corrections=corrections)(old)

    return change


def of_partial_ends(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """Events that are dated to a month or a year, within which a horizon or the landmark falls."""
    name = cohort.question.time
    if name not in cohort.table.ranges:
        return
    span = cohort.table.ranges[str(name)].take(cohort.rows)
    visits = settings.preparation.visits
    cuts = np.array([*cohort.question.horizons, *([0] if visits and visits.landmark else [])])
    inside = ((span.low[:, None] <= cuts) & (cuts < span.high[:, None])).any(axis=1)
    if count := int((inside & np.isfinite(span.high) & cohort.outcome.ended).sum()):
        yield stated(Notice("partial_ends", name, count), settings)
