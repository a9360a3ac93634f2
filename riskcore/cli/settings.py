"""The settings that a command is given, in a file and as options."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from riskcore.cli.options import ColumnsDescribed, CompetingOptions, QuestionOptions
from riskcore.cli.terminal import remark
from riskcore.editing import competing, edit
from riskcore.editing.dictionary import Import, imported
from riskcore.editing.small_codes import as_categories, small_codes
from riskcore.errors import InputError
from riskcore.formats.settings import settings_from_json
from riskcore.inputs.table import Table, find_column
from riskcore.models.tops.kind import ACCURACY_FIRST, TOPS
from riskcore.preparation.formula import named
from riskcore.preparation.non_predictors import without_replacing
from riskcore.preparation.steps import Derive, Preparation
from riskcore.preparation.visits import Visits
from riskcore.sources.dictionary import read_dictionary
from riskcore.sources.files import load
from riskcore.sources.normalisation import name_key
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload


def settings_of(path: Path | None, reading: ReadOptions) -> Settings:
    """Reads saved settings, if any, and puts the typed reading options over theirs."""
    chosen = settings_from_json(load(path)) if path else Settings()
    steps = chosen.preparation.derive
    derive = (Derive(*named(s.formula, s.name), s.unit, s.replaces) for s in steps)
    preparation = replace(chosen.preparation, derive=tuple(derive))
    return replace(chosen, reading=chosen.reading.overridden_by(reading), preparation=preparation)


def with_described(
    settings: Settings,
    given: ColumnsDescribed,
    upload: Upload,
    asked: QuestionOptions | None = None,
) -> Settings:
    """Takes in a dictionary and small codes, and says what that did. What was `asked` comes first."""

    def told(found: Import) -> Settings:
        for line in (*(f"Warning: {each}" for each in found.warnings), " ".join(found.done)):
            remark(line)
        return found.settings

    asked = asked or QuestionOptions()
    entries = read_dictionary(load(given.dictionary)) if given.dictionary else []
    if given.dictionary:
        typed = set(map(name_key, asked.categorical or ()))
        entries = [replace(e, kind="category") if name_key(e.name) in typed else e for e in entries]
        # A typed label is the dictionary's, and must not follow its patients from a saved label.
        is_typed = asked.event and any(each.labelled for each in settings.reading.columns.values())
        events = settings.question.events
        settings = edit.with_question(settings, events=()) if is_typed else settings
        settings = told(imported(settings.table(upload.data, upload.tables), settings, entries))
        settings = edit.with_question(settings, events=events) if is_typed else settings
    if given.codes_as_categories:
        numbers = {name_key(entry.name) for entry in entries if entry.kind == "number"}
        table = settings.table(upload.data, upload.tables)
        names = [name for name in small_codes(table, settings) if name_key(name) not in numbers]
        settings = told(as_categories(table, settings, names))
    return settings


def _listed(typed: list[str] | None) -> tuple[str, ...]:
    """An option may list several of the outcome's codes. A value with words in it stays whole."""
    is_codes = re.compile(r"-?\d+([,; ]+-?[1-9]\d*|[,; ]+0)+").fullmatch
    found = (re.split("[,; ]+", each) if is_codes(each) else [each] for each in typed or ())
    return tuple(dict.fromkeys(value for each in found for value in each))


def with_question(
    settings: Settings, given: QuestionOptions, upload: Upload, **sampling: float | str | None
) -> Settings:
    """Puts the options that were typed over the saved ones."""
    asked = settings.question.with_outcome(given.outcome) if given.outcome else settings.question
    asked = asked.with_time(given.time) if given.time else asked
    asked = asked.meaning("events", _listed(given.event)) if given.event else asked
    asked = asked if given.threshold is None else asked.choosing(given.threshold)
    same_name = ("time_unit", "patient", "site", "date", "score")
    typed: dict[str, Any] = {name: getattr(given, name) for name in same_name} | {
        "horizons": given.horizon and sum(given.horizon, ()),
        "subgroups": given.subgroup and tuple(given.subgroup),
        "exclude": (*asked.exclude, *(given.exclude or ())),
        "include": (*asked.include, *(given.include or ())),
    }
    changes: dict[str, Any] = {name: x for name, x in (typed | sampling).items() if x is not None}
    learns = given.learn_missingness
    preparation = without_replacing(settings.preparation, given.include or ())
    return replace(
        settings.with_options(TOPS, ACCURACY_FIRST) if given.accuracy_first else settings,
        reading=_with_categories(settings, given, upload),
        preparation=_with_landmark(preparation, given.landmark, given.visit_time),
        question=replace(asked, **changes),
        learn_missing=learns or (settings.learn_missing and not given.ignore_missingness),
        missingness_confirmed=learns or settings.missingness_confirmed,
    )


def _with_categories(settings: Settings, given: QuestionOptions, upload: Upload) -> ReadOptions:
    reading = settings.reading
    if given.categorical:
        question = replace(settings.question, patient=given.patient)
        cells = replace(settings, question=question).cells(upload.data, upload.tables)
        table = Table.of(cells, reading.rename, reading.columns)
        for name in given.categorical:
            reading = reading.with_column(find_column(table, name), kind="category")
    return reading


def _with_landmark(old: Preparation, landmark: float | None, time: str | None) -> Preparation:
    if landmark is None:
        if time:
            raise InputError("--visit-time needs --landmark.")
        return old
    visits = replace(old.visits, at=landmark) if old.visits else Visits(at=landmark)
    return replace(old, visits=replace(visits, time=time or visits.time))


def with_competing(settings: Settings, given: CompetingOptions, upload: Upload) -> Settings:
    """Says what the outcome's other values mean, and what can prevent the event."""
    values = _listed(given.competing)
    no_events, unknown = _listed(given.no_event), _listed(given.unknown)
    own = (*settings.question.events, *([] if given.competing_column else values))
    said = [*own, *no_events, *unknown]
    for part, typed in (("no_events", no_events), ("unknown", unknown)):
        if twice := [value for value in typed if said.count(value) > 1]:
            raise InputError(f"The value “{twice[0]}” is given two meanings. Keep one of them.")
        if typed:
            settings = replace(settings, question=settings.question.meaning(part, typed))
    column = given.competing_column
    if given.no_competing and (values or column):
        raise InputError("Give a competing event, or --no-competing, but not both.")
    if (given.competing_time or given.competing_origin) and not column:
        raise InputError("--competing-time and --competing-origin need --competing-column.")
    if given.no_competing:
        return competing.set_preventable(False).change(settings)
    if not column:
        return competing.set_competing(values).change(settings) if values else settings
    settings = competing.without_second_column(settings)
    # One row a patient is taken afterwards, from the first event in each row.
    recipe = replace(settings.recipe, preparation=replace(settings.preparation, visits=None))
    table = recipe.apply(settings.table(upload.data, upload.tables))
    second = competing.SecondColumn(column, values, given.competing_time, given.competing_origin)
    return competing.from_second_column(table, settings, second).change(settings)
