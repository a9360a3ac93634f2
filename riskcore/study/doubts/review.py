"""The one way from a table to a cohort that may be trained on. Pages, commands and retraining all take it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from riskcore.cohort.cohort import Cohort, build_cohort, check_classes, check_trainable
from riskcore.errors import InputError
from riskcore.inputs.table import Table
from riskcore.notice_types import TYPES
from riskcore.sources.normalisation import match_names
from riskcore.study.doubts import (
    of_conditions,
    of_dates,
    of_follow_up,
    of_formulas,
    of_outcome,
    of_predictors,
    of_rows,
    of_sampling,
    of_tables,
    of_values,
)
from riskcore.study.doubts.doubt import Answer, Doubt, Unanswered
from riskcore.study.settings import Settings
from riskcore.text import quoted

# The questions about how a file is read, which hold for any use of it.
_OF_READING = (
    "date_order",
    "other_codes",
    "marker_list",
    "results_mixed_units",
    "mixed_zones",
    "far_dates",
    "records_far_dates",
)


@dataclass(frozen=True)
class Review:
    doubts: tuple[Doubt, ...]
    draft: Cohort | None = None  # as far as the doubts are settled
    problem: InputError | None = None  # why there is none
    learns_missing: bool = True

    @cached_property
    def questions(self) -> list[Doubt]:
        return [each for each in self.doubts if each.is_open]

    def cohort(self) -> Cohort:
        """The cohort to train on. There is none while a question is open."""
        if self.questions:
            raise Unanswered(self.questions)
        return self.drafted()

    def drafted(self) -> Cohort:
        """The cohort as it would be now, even with open questions. Refuses if there is none."""
        if self.draft is None:
            raise InputError(str(self.problem))
        return self.draft

    def raise_if_unread(self) -> None:
        """Refuses while a question about how to read the file is open."""
        if questions := [each for each in self.questions if each.found.code in _OF_READING]:
            raise Unanswered(questions)


def review_reading(table: Table, settings: Settings) -> Review:
    """Reviews what needs no outcome: the further tables, and the columns that the settings work with."""
    needed = settings.columns_read
    spelt = zip(table.inputs, match_names(list(table.inputs), needed), strict=True)
    names = {own for own, asked in spelt if asked in needed}
    found = of_values.of_reading(table, settings, table.inputs)
    # Dates that stay text are no predictor, so their order matters only where they are needed.
    doubts = [e for e in found if e.found.column in names or e.found.code != "date_order"]
    doubts += [*of_dates.of_zones(table, settings), *of_dates.of_far_dates(table, settings)]
    doubts += of_values.of_markers(table, settings)
    return Review((*doubts, *of_tables.of_tables(table, settings)))


def review(table: Table, settings: Settings) -> Review:
    """Finds every doubt. Those with a cautious reading get it, and the others are questions."""
    reading = review_reading(table, settings)
    try:
        cohort = build_cohort(table, settings.question, settings.preparation)
    except InputError as error:
        blocking = (each for each in reading.questions if each.found.code in _OF_READING)
        return Review(tuple(blocking), problem=error)
    doubts: list[Doubt] = []
    learns = settings.learn_missing
    has_classes = False
    with suppress(InputError):  # an answer about the outcome may yet mend that
        check_classes(cohort, cohort.question.axis[0])
        has_classes = True
    if has_classes:
        cohort, doubts = of_rows.with_patients(cohort, settings)
        doubts += [*of_rows.of_visits(cohort, settings), *of_tables.of_windows(cohort, settings)]
        doubts += of_predictors.of_published(cohort, settings)
        doubts += of_values.of_modules(cohort, settings)
    first = [*of_outcome.of_outcome(cohort, settings), *of_follow_up.of_times(cohort, settings)]
    first += of_sampling.of_sampling(cohort, settings)
    first += of_dates.of_partial_ends(cohort, settings)
    doubts = [*first, *of_conditions.of_withheld(cohort, settings), *doubts]
    used = cohort.columns_used
    far = [each for each in reading.doubts if each.found.code == "far_dates"]
    as_read = [e for e in reading.doubts if e.found.column in (None, *used) and e not in far]
    doubts += far
    dates = (str(each.found.column) for each in as_read if each.taken == "hold_back")
    cohort = cohort.without({name: "may_be_dates" for name in dates if name in cohort.predictors})
    if has_classes:
        cohort, leaks = of_predictors.without_leaks(cohort)
        zeros = list(of_values.of_zeros(cohort, settings))
        asked = {(each.found.column, "0") for each in zeros}
        as_read = [e for e in as_read if (e.found.column, e.found.values.get("code")) not in asked]
        cohort, as_read, learns, gaps = _with_gaps_settled(cohort, settings, as_read)
        cohort, counts = of_predictors.without_counts(cohort, settings, learns)
        doubts += [*leaks, *zeros, *gaps, *counts, *of_conditions.of_limits(cohort, settings)]
    used = cohort.columns_used
    doubts += [e for e in as_read if e.found.column in (None, *used) or e.taken == "hold_back"]
    raised = [each.found for each in doubts]
    of_cells = of_values.of_cells(table, cohort.table, settings, used, cohort.predictors)
    doubts += [each for each in of_cells if each.found not in raised]
    measured = set(used) - set(cohort.question.roles)
    doubts += of_formulas.of_results(cohort.table, settings, measured, cohort.predictors)
    try:
        return Review(tuple(doubts), check_trainable(cohort), None, learns)
    except InputError as error:
        return Review(tuple(doubts), None, error, learns)


def _with_gaps_settled(
    cohort: Cohort, settings: Settings, as_read: list[Doubt]
) -> tuple[Cohort, list[Doubt], bool, list[Doubt]]:
    """Decides whether the models learn from gaps. If not, a level such as "Not done" becomes one."""
    in_formulas = {name for names in cohort.table.made_from.values() for name in names}
    kept_by = {condition.column for condition in settings.preparation.keep}
    plain = set(cohort.predictors) - in_formulas - kept_by - settings.named_by_models
    levels = [e.found for e in as_read if e.taken == "level" and e.found.column in plain]
    filled = of_predictors.filled_values(cohort, [n for n in cohort.predictors if n in plain])
    confirmed_in = settings.reading.confirmed_in
    filled = [each for each in filled if each.values["code"] not in confirmed_in(str(each.column))]
    doubt = of_predictors.of_missingness(cohort, settings, [*levels, *filled])
    doubts = [doubt] if doubt else []
    learns = settings.learn_missing and (doubt is None or doubt.taken == "learn")
    if not learns:
        cohort = of_predictors.as_gaps(cohort, [*levels, *filled])
        cohort, marks = of_predictors.without_marks_of_gaps(cohort)
        doubts += [*map(of_values.of_filled_value, filled), *marks]
        as_read = [
            replace(e, answers=(Answer("gap"), e.answers[-1])) if e.found in levels else e
            for e in as_read
        ]
    return cohort, as_read, learns, doubts


def answered(
    settings: Settings, typed: Sequence[str], look: Callable[[Settings], Review]
) -> tuple[Settings, list[str]]:
    """Applies answers as they are typed after `--answer`. It also lists those that no doubt needed."""
    waiting = list(dict.fromkeys(typed))
    for text in waiting:
        if "=" not in text or text.split("=")[0].split(":")[0].replace("-", "_") not in TYPES:
            raise InputError(f"“{text}” answers no question. Copy an answer as riskcore lists it.")
    while waiting:  # one answer can raise the next doubt
        doubts = look(settings).doubts
        changes = {d.typed(a): a.change for d in doubts for a in d.answers if a.change}
        if not (ready := [text for text in waiting if text in changes]):
            for doubt in doubts:
                _check_answers(doubt, waiting)
            break
        for doubt in doubts:
            if len(both := [a.key for a in doubt.answers if doubt.typed(a) in ready]) > 1:
                raise InputError(f"“{doubt.name}” is given two answers: {quoted(both)}. Keep one.")
        settings = changes[ready[0]](settings)
        waiting.remove(ready[0])
    return settings, waiting


def _check_answers(doubt: Doubt, typed: Sequence[str]) -> None:
    known = [doubt.typed(each) for each in doubt.answers]
    if wrong := [text for text in typed if text.startswith(f"{doubt.name}=") and text not in known]:
        keys = quoted(each.key for each in doubt.choices if each.change)
        raise InputError(f"“{wrong[0]}” is no answer to that question. Choose among {keys}.")
