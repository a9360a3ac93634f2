"""Doubts about the predictors: those that give the outcome away, by their values or by their gaps."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from riskcore.cohort.cohort import Cohort
from riskcore.cohort.excluded_columns import EARLIER_OUTCOME, LEAK, words_of
from riskcore.errors import InputError
from riskcore.inputs.table import find_column
from riskcore.inputs.values import as_levels, level_text, tally
from riskcore.models.published.kind import PUBLISHED
from riskcore.models.published.model import bound_to
from riskcore.notice_types import Type
from riskcore.notices import Notice
from riskcore.preparation.table_steps import Records
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.study.doubts.doubt import Answer, Change, Doubt, excluding, including, stated
from riskcore.study.external.local_values import check_beside_training
from riskcore.study.settings import Settings
from riskcore.validation.leaks import find_leaks, telling_gaps

_OF_MEASURING = re.compile(
    r"measur|test|miss|avail|perform|record|imput|order|observ|\b(done|taken|drawn|has|(is)?na|flag|ind)\b"
)
_SAMPLE = 20_000  # rows
_MEASURED_VALUES = 20  # different ones, above which a number is a measurement


def without_leaks(cohort: Cohort) -> tuple[Cohort, list[Doubt]]:
    """Leaves out each column that seems to be known only afterwards, unless the user has included it."""
    earlier = [name for name, why in cohort.left_out.items() if why == EARLIER_OUTCOME]
    doubts = [_held_back(Notice("earlier_outcome", name), cohort) for name in earlier]
    leaks = [
        Doubt(found) if found.type is Type.LIMIT else _held_back(found, cohort)
        for found in find_leaks(cohort)
    ]
    names = (str(each.found.column) for each in leaks if each.taken == "exclude")
    return cohort.without(dict.fromkeys(names, LEAK)), doubts + leaks


def _held_back(found: Notice, cohort: Cohort) -> Doubt:
    name = str(found.column)
    if name in cohort.question.include:
        return Doubt(found, (excluding(name), including(name)), "include")
    without = excluding(name) if found.type is Type.QUESTION else Answer("exclude")
    return Doubt(found, (without, including(name)))


def of_missingness(cohort: Cohort, settings: Settings, levels: list[Notice]) -> Doubt | None:
    """Whether the gaps alone predict the outcome. So many `levels`, such as "Not done", are gaps too."""
    if not settings.learn_missing or (found := telling_gaps(as_gaps(cohort, levels))) is None:
        return None

    def confirming(confirmed: bool) -> Change:
        return lambda old: replace(old, missingness_confirmed=confirmed)

    learn = Answer("learn", confirming(True), ("--learn-missingness",))
    if settings.missingness_confirmed:
        return Doubt(found, (Answer("ignore", confirming(False)), learn), "learn")
    return Doubt(found, (Answer("ignore"), learn))


def filled_values(cohort: Cohort, names: Collection[str]) -> list[Notice]:
    """Finds the columns whose gaps were filled before the upload: many patients have just the mean or the median."""
    found = []
    for name in names:
        column = cohort.table.sources.get(name)
        if column is None or column.computed or cohort.table.inputs[name].kind != "number":
            continue
        values = cohort.frame[name].to_numpy()[:_SAMPLE]
        distinct, counts = tally(values)
        if len(counts) <= _MEASURED_VALUES:
            continue
        pile = float(distinct[counts.argmax()])
        if counts.max() >= max(0.05 * counts.sum(), 5 * np.sort(counts)[-2], 20):
            rest = pd.Series(values[values != pile]).dropna()
            if min(abs(pile - rest.mean()), abs(pile - rest.median())) < 0.1 * rest.std():
                count = int((cohort.frame[name] == pile).sum())
                found.append(Notice("filled_value", name, count, {"code": level_text(pile)}))
    return found


def as_gaps(cohort: Cohort, levels: list[Notice]) -> Cohort:
    """Reads these levels or values as missing, in new files too."""
    table = cohort.table
    for each in levels:
        name, level = str(each.column), str(each.values["code"])
        input, values = table.inputs[name], table.frame[name]
        kept = tuple(other for other in input.levels if other != level)
        input = replace(input, missing=(*input.missing, level), levels=kept)
        if input.kind == "number":
            values = values.mask(values == float(level))
        else:
            values = pd.Series(values.cat.remove_categories([level]))
        table = table.with_values([(input, values, [])])
    return replace(cohort, table=table) if levels else cohort


def without_marks_of_gaps(cohort: Cohort) -> tuple[Cohort, list[Doubt]]:
    """Leaves out a yes/no column that only says whether another was measured."""
    frame = cohort.frame.iloc[:_SAMPLE]
    gaps = frame.isna().loc[:, lambda each: each.sum() >= FEWEST_PATIENTS]
    lacks, doubts = gaps.to_numpy(dtype=float), []
    # Multiplying by this gives a mean among the gaps, less that among the measured.
    contrast = lacks / lacks.sum(axis=0) - (1 - lacks) / (1 - lacks).sum(axis=0).clip(1)
    # Only the name tells it from a predictor such as smoking, without which there are no pack-years.
    named = (n for n in cohort.predictors if _OF_MEASURING.search(words_of(n)))
    for name in (n for n in named if n not in gaps and frame[n].nunique() == 2):
        if (abs((as_levels(frame[name])[0] == 0) @ contrast) >= 0.95).any():
            doubts.append(_held_back(Notice("marks_gaps", name), cohort))
    names = (str(each.found.column) for each in doubts if each.taken == "exclude")
    return cohort.without(dict.fromkeys(names, "counts_tell")), doubts


def without_counts(cohort: Cohort, settings: Settings, learns: bool) -> tuple[Cohort, list[Doubt]]:
    """Leaves out counts of results that are doubled, or that would tell the models of the gaps."""
    table = cohort.table
    doubled = {each.values["table"] for each in table.cells.notices if each.code == "records_twice"}
    names = {column.name: name for name, column in table.sources.items()}
    doubts = []
    for step, made in zip(settings.preparation.further, table.cells.joined, strict=True):
        if not isinstance(step, Records):
            continue
        own = [names[each] for each in made.headings if each.endswith("_count")]
        counts = [n for n in own if n in cohort.predictors and n not in cohort.question.include]
        code = "records_twice" if step.table in doubled else "counts_tell"
        if code == "counts_tell":
            if learns or len(step.summaries) <= 1:
                continue
            counts = [n for n in counts if (cohort.frame[n] == 0).sum() >= FEWEST_PATIENTS]
        if counts:
            found = Notice(code, values={"table": step.table})
            doubts.append(Doubt(found, (Answer("exclude"), including(*counts))))
            cohort = cohort.without(dict.fromkeys(counts, code))
    return cohort, doubts


def of_published(cohort: Cohort, settings: Settings) -> list[Doubt]:
    """Levels that the file may spell otherwise than a published equation does."""
    if PUBLISHED.key not in settings.kinds:
        return []
    with suppress(InputError):  # training refuses an equation that does not fit at all
        settings.check_model(PUBLISHED, cohort.predictors)
        spelt = settings.with_own_columns(partial(find_column, cohort.table)).of(PUBLISHED)
        assert spelt.definition is not None
        definition = spelt.definition.in_unit(cohort.question.time_unit)
        check_beside_training(definition, cohort)
        found = bound_to(definition, cohort.frame, cohort.question.axis).remarks(cohort.frame)
        return [stated(each, settings, about=str(each.values["levels"])) for each in found]
    return []
