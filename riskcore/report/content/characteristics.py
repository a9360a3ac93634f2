"""The patients' characteristics: by outcome, and one cohort beside another."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from riskcore.report.blocks import Listing, count_with_share
from riskcore.stats.rounding import Few, Rounding
from riskcore.study.evidence.description import Description
from riskcore.text import number_text
from riskcore.validation.characteristics import Characteristic, Quartiles

_EXACT = Rounding()


@dataclass(frozen=True)
class PatientGroup:
    """One column of a table: a cohort's patients without the event (0), with it (1), or both."""

    patients: int
    characteristics: Sequence[Characteristic]
    sides: tuple[int, ...] = (0, 1)


def _quartiles(quartiles: Quartiles | None, mean: float | None) -> str:
    """Keeps the decimals that give the distance between the quartiles three digits.

    >>> _quartiles((0.7999, 1.01, 1.4), 2.267), _quartiles((-6.1, 0.0, 6.3), 0.01558)
    ('1.01 (0.8 to 1.4); 2.267', '0 (-6.1 to 6.3); 0')
    """
    if quartiles is None:
        return "too few measured"
    spread = quartiles[2] - quartiles[0] or abs(mean or quartiles[1]) or 1
    decimals = max(2 - math.floor(math.log10(spread)), 0)
    low, median, high, average = (number_text(round(x, decimals)) for x in (*quartiles, mean or 0))
    return f"{median} ({low} to {high})" + ("" if mean is None else f"; {average}")


def _cells(each: Characteristic, group: PatientGroup, rounding: Rounding) -> dict[str | None, str]:
    """A cell for each level or for the quartiles, and under None for the missing values."""
    side, *more = group.sides
    cells = {
        level: count_with_share(each.total(level) if more else pair[side], group.patients)
        for level, pair in each.counts.items()
    }
    if each.is_measurement:
        figures = (each.overall, None) if more else (each.quartiles[side], each.means[side])
        heading = "median (quartiles)" if more or rounding else "median (quartiles); mean"
        cells[heading] = _quartiles(*figures)
    return cells


def has_gaps(each: Characteristic) -> bool:
    return bool(each.total(None)) and not isinstance(each.total(None), Few)


def rows_for(
    name: str, title: str, groups: Iterable[PatientGroup], rounding: Rounding
) -> list[list[str]]:
    """One predictor's lines. A level that a cohort does not list has a dash."""
    found = [
        (next((each for each in group.characteristics if each.column == name), None), group)
        for group in groups
    ]
    columns = [_cells(each, group, rounding) if each else {} for each, group in found]
    keys = list(dict.fromkeys(key for cells in columns for key in cells if key is not None))
    if all(key.isdecimal() for key in keys):
        keys.sort(key=int)
    gaps = [None] if any(each and has_gaps(each) for each, _ in found) else []
    return [
        ["" if index else title, key or "missing", *(cells.get(key, "–") for cells in columns)]
        for index, key in enumerate([*keys, *gaps])
    ]


def table_of(
    title: str,
    groups: Mapping[str, PatientGroup],
    rows: Sequence[Sequence[str]],
    note: str,
    rounding: Rounding,
) -> Listing:
    columns = [f"{name} ({group.patients:,})" for name, group in groups.items()]
    if any("–" in row[2:] for row in rows):
        note += " A dash: no patient, or so few that they are among all others."
    note += " Missing values have a line only where they are not hidden." if rounding else ""
    return Listing(title, ["Predictor", "Value", *columns], rows, note.strip())


def by_outcome(
    cohort: Description, label: Callable[[str], str], rounding: Rounding = _EXACT
) -> Listing:
    """Describes each predictor, among those with the event and those without."""
    described = cohort.characteristics
    groups = {
        "No event": PatientGroup(
            cohort.without_event or cohort.patients - cohort.events, described, (0,)
        ),
        "Event": PatientGroup(cohort.events, described, (1,)),
    }
    rows = []
    for each in described:
        rows += rows_for(each.column, label(each.column), groups.values(), rounding)
    note = "By whether the event happened at any time."
    if cohort.competition:
        note += " “No event” includes the competing event."
    note += " These are the sampled patients, with no weights." if cohort.unweighted else ""
    return table_of("Patient characteristics", groups, rows, note, rounding)
