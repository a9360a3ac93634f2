"""Doubts about the keep conditions: whom they make the models for, and any that a model file withheld."""

from collections.abc import Iterator
from dataclasses import replace

from riskcore.cohort.cohort import Cohort
from riskcore.inputs.table import find_column, has_column
from riskcore.notices import Notice
from riskcore.reading.words import name_key
from riskcore.study.doubts.doubt import Answer, Doubt, excluding, stated
from riskcore.study.population import limits_of, only_picked_rows
from riskcore.study.settings import Settings

WITHHELD = "condition_withheld"


def of_limits(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """No risk needs these columns, and only the user knows whether a new patient can have them."""
    table, preparation = cohort.table, settings.preparation
    kept_by = [find_column(table, each.column) for each in preparation.keep]
    constant = [n for n in kept_by if n in cohort.predictors and cohort.column(n).nunique() == 1]
    telling = (name for name in cohort.predictors if name not in constant)
    needed = set(map(name_key, preparation.sources(telling)))
    spare = [
        find_column(table, name)
        for name in preparation.sources(kept_by)
        if name_key(name) not in needed
    ]
    inputs = table.inputs | {name: table.inputs[name].settled(table.frame[name]) for name in spare}
    limits = limits_of(replace(settings, answers=()), cohort.left_out, inputs)
    for column in dict.fromkeys(each.column for each in limits):
        if not needed.issuperset(map(name_key, preparation.sources([column]))):
            said = " and ".join(str(each) for each in limits if each.column == column)
            picked = only_picked_rows(column)
            found = Notice(picked.doubt, column, values={"conditions": said})
            name = find_column(table, column)
            ways = [
                Answer("refer"),
                *[Answer(picked.answer, excluding(name).change)] * (name in constant),
            ]
            yield stated(found, settings, ways, [picked.answer])


def of_withheld(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """Settings from a model file lack its conditions on identifiers, so those patients would come back."""
    restored = {
        name_key(each.column) for each in settings.preparation.keep if each.value is not None
    }
    for name in dict.fromkeys(
        str(each.column) for each in settings.answers if each.doubt == WITHHELD
    ):
        if has_column(cohort.table, name) and name_key(name) not in restored:
            yield stated(Notice(WITHHELD, name), settings)
