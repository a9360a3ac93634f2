"""Doubts about a column's values: codes, blanks, dates, units and typing errors."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from riskcore.cohort.cohort import Cohort
from riskcore.cohort.flow import shifts_the_risk
from riskcore.inputs.conditions import settled
from riskcore.inputs.corrections import MISSING
from riskcore.inputs.idle_settings import parts_of
from riskcore.inputs.marks import Mark, units_in
from riskcore.inputs.reading_doubts import zero_stands_apart
from riskcore.inputs.table import Table
from riskcore.inputs.typos import (
    Typo,
    far_by_column,
    far_notice,
    find_typos,
    in_two_units,
)
from riskcore.models.modular.kind import MODULAR
from riskcore.models.specified.kind import SPECIFIED
from riskcore.notice_types import Type
from riskcore.notices import Notice
from riskcore.sources.normalisation import name_key
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.study.doubts.doubt import (
    Answer,
    Change,
    Doubt,
    excluding,
    of_column,
    stated,
)
from riskcore.study.settings import Settings
from riskcore.text import number_text

_CLIPPED = 0.01  # of a column's values at each end, which the models take as the nearest other
_TELLING_ZEROS = 0.2  # the share of one class that has a 0, less that of the other


def of_reading(table: Table, settings: Settings, names: Collection[str]) -> list[Doubt]:
    """What guessing left in doubt about these columns, and the codes that were said to be real."""
    outcome = name_key(settings.question.outcome)  # its values have questions of their own
    doubts = [
        _with_answers(each, settings)
        for each in table.suggestions
        if each.column in names
        and (each.code, name_key(str(each.column))) != ("no_value_level", outcome)
    ]
    for name, options in settings.reading.columns.items():
        for code in filter(None, options.real_codes if name in names else ()):
            kind = "far_code" if table.inputs[name].kind == "number" else "no_value_level"
            found = Notice(kind, name, 0, {"code": code})
            doubts.append(Doubt(found, _of_code(name, code), "real"))
    return doubts


def of_markers(table: Table, settings: Settings) -> Iterator[Doubt]:
    """Markers of a missing value that match no cell as they stand, though their parts would."""

    def splitting(name: str | None, marker: str) -> Change:
        def change(old: Settings) -> Settings:
            before = (old.reading.column(name) if name else old.reading).missing
            parts = (parts_of(each) if each == marker else (each,) for each in before)
            missing = tuple(dict.fromkeys(part for each in parts for part in each))
            if name:
                return of_column(name, missing=missing)(old)
            return replace(old, reading=replace(old.reading, missing=missing))

        return change

    for found in table.cells.notices:
        if found.code == "marker_list":
            marker = str(found.values["text"])
            split = Answer("split", splitting(found.column, marker))
            yield stated(
                replace(found, values={"text": marker, "code": marker}),
                settings,
                [split],
                about=marker,
            )


def _with_answers(found: Notice, settings: Settings) -> Doubt:
    name = str(found.column)
    match found.code:
        case "far_code" | "labelled_code":
            return Doubt(found, _of_code(name, str(found.values["code"])))
        case "no_value_level":
            return Doubt(found, (Answer("level"), *_of_code(name, str(found.values["code"]))))
        case "blank_or_no":
            is_missing = Answer("blank_is_missing", _confirming(name, ""))
            return Doubt(found, (Answer("blank_is_no"), is_missing))
        case "date_order":
            day_first = Answer("day_first", of_column(name, day_first=True))
            month_first = Answer("month_first", of_column(name, day_first=False))
            return Doubt(found, (day_first, month_first))
        case "numbers_or_dates":
            kinds = (Answer(f"{kind}s", of_column(name, kind=kind)) for kind in ("number", "date"))
            return Doubt(found, (Answer("hold_back"), *kinds))
    unlabel = Answer("unlabel", of_column(name, merge={}))
    return stated(found, settings, [unlabel], about=str(found.values["bare"]))


def _of_code(name: str, code: str) -> tuple[Answer, Answer]:
    def missing(old: Settings) -> Settings:
        options = old.reading.column(name)
        confirmed = tuple(cell for cell in options.confirmed if cell != code)
        return of_column(name, missing=(*options.missing, code), confirmed=confirmed)(old)

    return Answer("missing", missing), Answer("real", _confirming(name, code))


def of_zeros(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """A pile of zeros that goes with the outcome may be no urine, or a skipped test. Neither reading is safe."""
    table = cohort.table
    event = cohort.outcome.status(cohort.question.axis[0])
    for name in cohort.predictors:
        input = table.inputs[name]
        if input.kind != "number" or name not in table.sources or table.sources[name].computed:
            continue
        values = cohort.frame[name].to_numpy()
        zero = values == 0
        if "0" in input.presumed:
            zero = table.texts(name).str.fullmatch(r"0+([.,]0*)?", na=False).to_numpy()[cohort.rows]
        if (
            zero.any()
            and abs(zero[event].mean() - zero[~event].mean()) >= _TELLING_ZEROS
            and "0" not in settings.reading.confirmed_in(name)
            and shifts_the_risk(event, zero)
            and zero_stands_apart(input, values[~np.isnan(values)])
        ):
            shares = {"share": float(event[zero].mean()), "other": float(event[~zero].mean())}
            found = Notice("telling_zero", name, int(zero.sum()), {**shares})
            yield Doubt(found, _of_code(name, "0"))


def of_modules(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """The user's own cut-points that a result such as <10 could lie on either side of."""
    spelt = {name_key(name): name for name in cohort.predictors}
    for each in (c for module in settings.of(MODULAR).modules for c in module.conditions):
        if isinstance(each.value, float) and (name := spelt.get(name_key(each.column))):
            values = cohort.table.bounded(name).take(cohort.rows)
            if count := int((np.isnan(settled(each, values)) & ~values.missing).sum()):
                found = Notice("module_unsettled", name, count, {"condition": str(each)})
                yield stated(found, settings, about=str(each))


def of_filled_value(found: Notice) -> Doubt:
    real = Answer("real", _confirming(str(found.column), str(found.values["code"])))
    return Doubt(found, (Answer("gap"), real))


def _confirming(name: str, *cells: str) -> Change:
    return lambda old: replace(old, reading=old.reading.confirming(name, *cells))


def of_cells(
    read: Table,
    table: Table,
    settings: Settings,
    names: Collection[str],
    predictors: Collection[str],
) -> Iterator[Doubt]:
    """Doubts about some cells of these columns, in the table as it was `read` and as it was prepared."""
    for found in table.notices:
        is_own = found.column in names and "table" not in found.values
        is_asked = found in table.suggestions or found.code == "marker_list"
        if is_own and found.type is Type.QUESTION and not is_asked:
            ways = [excluding(str(found.column))] if found.column in predictors else []
            yield stated(found, settings, ways, about=str(found.values.get("text", "")))
    measured = [n for n in names if n not in settings.question.roles and n not in read.times]
    marked = {mark.input.name: mark for mark in read.marks if mark.code == "unstated_unit"}
    for name in (n for n in measured if n in read.sources and read.inputs[n].kind == "number"):
        if name in marked:
            yield from _other_unit(read, marked[name], settings, predictors)
        else:
            yield from of_two_heaps(read, name, settings, predictors)
    for name, typos in far_by_column(find_typos(read, settings.reading, measured)).items():
        remote = sum(typo.count for typo in typos if typo.is_remote)
        if would_distort(remote, read, name, settings):
            yield Doubt(far_notice(typos, "many_implausible"), of_far_cells(typos))
        else:
            yield Doubt(far_notice(typos), (Answer("clip"), *of_far_cells(typos)))


def of_two_heaps(
    table: Table, name: str, settings: Settings, predictors: Collection[str]
) -> Iterator[Doubt]:
    if medians := in_two_units(table.frame[name].to_numpy()):
        low, high = (number_text(each, 2) for each in medians)
        found = Notice("two_heaps", name, values={"low": low, "high": high})
        yield stated(found, settings, [excluding(name)] if name in predictors else [])


def _other_unit(
    table: Table, mark: Mark, settings: Settings, predictors: Collection[str]
) -> Iterator[Doubt]:
    """A unit beside a few cells matters if they are unlike the cells that have none."""
    name = mark.input.name
    values = table.frame[name].to_numpy()
    bare = np.delete(values, mark.rows)
    if len(mark.rows) < FEWEST_PATIENTS or np.isnan(bare).all():
        return
    low, high = np.nanquantile(bare, [0.05, 0.95])
    if not low <= np.nanmedian(values[mark.rows]) <= high:
        unit = str(units_in(mark, len(values))[mark.rows[0]])
        found = Notice("mixed_units", name, len(mark.rows), {"unit": unit})
        yield stated(found, settings, [excluding(name)] if name in predictors else [], about=unit)


def would_distort(remote: int, table: Table, name: str, settings: Settings) -> bool:
    """Clipping makes a few far values harmless. It cannot mend many, or the user's own regression."""
    terms = settings.of(SPECIFIED).columns
    unclipped = map(name_key, (*terms, *settings.preparation.sources(terms)))
    enough = max(_CLIPPED * table.frame[name].count(), FEWEST_PATIENTS)
    return remote >= (1 if name_key(name) in unclipped else enough)


def of_far_cells(typos: list[Typo]) -> tuple[Answer, Answer]:
    """The answers about a column's implausible cells."""
    name = typos[0].column
    cells = [typo.text for typo in typos]

    def make_missing(old: Settings) -> Settings:
        corrections = old.reading.column(name).corrections | dict.fromkeys(cells, MISSING)
        return of_column(name, corrections=corrections)(old)

    return Answer("all_missing", make_missing), Answer("all_real", _confirming(name, *cells))
