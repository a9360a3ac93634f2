"""Doubts about the keep conditions: whom they make the models for, and any that a model file withheld."""

from collections.abc import Iterator
from dataclasses import replace

from riskcore.cohort.cohort import Cohort
from riskcore.inputs.table import find_column, has_column
from riskcore.notices import Notice
from riskcore.sources.normalisation import name_key
from riskcore.study.doubts.doubt import Answer, Doubt, excluding, stated
from riskcore.study.population import limits_of, only_picked_rows
from riskcore.study.settings import Settings, Statement

WITHHELD = "condition_withheld"


def of_limits(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """No risk needs these columns, and only the user knows whether a new patient can have them."""
    table, preparation = cohort.table, settings.preparation
    kept_by = [find_column(table, each.column) for each in preparation.keep]
    constant = [n for n in kept_by if n in cohort.predictors and cohort.column(n).nunique() == 1]
    telling = (name for name in cohort.predictors if name not in constant)
    needed = set(map(name_key, preparation.sources(telling)))
    sources = preparation.sources(kept_by)
    spare = [find_column(table, name) for name in sources if name_key(name) not in needed]
    inputs = table.inputs | {name: table.inputs[name].settled(table.frame[name]) for name in spare}
    limits = limits_of(replace(settings, answers=()), cohort.left_out, inputs)
    for column in dict.fromkeys(each.column for each in limits):
        if needed.isdisjoint(map(name_key, preparation.sources([column]))):
            said = " and ".join(str(each) for each in limits if each.column == column)
            picked = only_picked_rows(column)
            found = Notice(picked.doubt, column, values={"conditions": said})
            name = find_column(table, column)
            ways = [Answer("refer")]
            if name in constant:
                ways.append(Answer(picked.answer, excluding(name).change))
            yield stated(found, settings, ways, [picked.answer])


def of_withheld(cohort: Cohort, settings: Settings) -> Iterator[Doubt]:
    """Settings from a model file name no patient, so those whom training singled out would be like the rest."""
    preparation = settings.preparation
    restored = {name_key(each.column) for each in preparation.keep if each.value is not None}
    formulas = {each.formula for each in preparation.derive}

    def still_lacks(said: Statement) -> bool:
        return said.about in formulas if said.about else name_key(str(said.column)) not in restored

    withheld = (each for each in settings.answers if (each.doubt, each.answer) == (WITHHELD, ""))
    for name in dict.fromkeys(str(each.column) for each in filter(still_lacks, withheld)):
        if has_column(cohort.table, name):
            yield stated(Notice(WITHHELD, name), settings)
