"""Every place where settings name a column, so that all follow when a column is renamed or gone."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from riskcore.cohort.question import NO_OUTCOME, NO_TIME, ROLES
from riskcore.editing.earlier_questions import holding_back
from riskcore.inputs.conditions import Condition
from riskcore.inputs.table import Table
from riskcore.models.modular.kind import MODULAR
from riskcore.models.modular.modules import Module
from riskcore.models.protocol import NamesColumns
from riskcore.preparation.steps import FollowUp
from riskcore.sources.normalisation import name_key
from riskcore.study.settings import Settings

ROLE_NAMES = {
    "outcome": "outcome",
    "time": "follow-up time",
    "patient": "patient identifier",
    "site": "site",
    "date": "date",
    "score": "existing score",
    "weight": "sampling weight",
}
_LISTS = {"exclude": "the exclusion of", "include": "the inclusion of", "subgroups": "the subgroup"}


def fitted_to(table: Table, settings: Settings) -> tuple[Settings, list[str]]:
    """Spells the settings' columns as the table does, and drops and lists those that it lacks."""
    names = list(table.inputs)
    for step in settings.preparation.makers():
        if set(map(name_key, step.needs)) <= set(map(name_key, names)):
            names += step.makes
    spellings = {name_key(name): name for name in names} | {name: name for name in names}

    def spelt(name: str) -> str | None:
        return spellings.get(name) or spellings.get(name_key(name))

    fitted, lost = with_names(settings, spelt)
    written = {name_key(column.name) for column in table.cells.columns}
    rename = {old: new for old, new in settings.reading.rename.items() if name_key(old) in written}
    lost += [
        f"the name “{new}” for “{old}”"
        for old, new in settings.reading.rename.items()
        if old not in rename and name_key(new) not in written
    ]
    fitted = replace(fitted, reading=replace(fitted.reading, rename=rename))
    if lost:  # a formula may have gone, whose parts must not become predictors by that
        fitted = with_names(holding_back(settings, fitted), spelt)[0]
    return fitted, lost


def with_names(
    settings: Settings, new_name: Callable[[str], str | None]
) -> tuple[Settings, list[str]]:
    """Renames every column. What names one that has no new name is dropped, and listed."""
    lost: list[str] = []

    def find(name: str, what: str) -> str | None:
        if (found := new_name(name)) is None:
            lost.append(what)
        return found

    def follow(condition: Condition, words: str) -> Condition | None:
        name = find(condition.column, words)
        return replace(condition, column=name) if name else None

    question = settings.question
    asked: dict[str, Any] = {
        role: find(name, f"the {ROLE_NAMES[role]} “{name}”")
        for role in ROLES
        if (name := getattr(question, role))
    }
    asked |= {} if asked.get("outcome", True) else NO_OUTCOME
    asked |= {} if asked.get("time", True) else NO_TIME
    for part, what in _LISTS.items():
        names = (find(name, f"{what} “{name}”") for name in getattr(question, part))
        asked[part] = tuple(filter(None, names))
    # These three go with their column unasked, since they say nothing once it is gone.
    asked["earlier_outcomes"] = tuple(filter(None, map(new_name, question.earlier_outcomes)))
    answers = tuple(
        replace(each, column=each.column and new_name(each.column))
        for each in settings.answers
        if each.column is None or new_name(each.column)
    )
    set_aside = tuple(
        replace(e, outcome=new_name(e.outcome) or "", time=e.time and new_name(e.time))
        for e in settings.set_aside
        if all(map(new_name, filter(None, (e.outcome, e.time))))
    )
    if step := settings.preparation.follow_up:
        dates = list(filter(None, (find(n, f"the follow-up from “{n}”") for n in step.needs)))
        step = FollowUp(*dates) if len(dates) == len(step.needs) else None
    settings = with_conditions(settings, follow)
    preparation = settings.preparation
    derive = tuple(s for s in preparation.derive if find(s.name, f"the formula for “{s.name}”"))
    visits = preparation.visits
    placing = (*visits.needs, *filter(None, [question.patient])) if visits else ()
    if not all(find(name, "taking one row a patient") for name in placing):
        visits = None
    preparation = replace(preparation, derive=derive, visits=visits, follow_up=None)
    preparation = preparation.with_names(lambda name: new_name(name) or name)
    columns = {
        found: options
        for name, options in settings.reading.columns.items()
        if (found := find(name, f"the label, kind or corrections of “{name}”"))
    }
    renamed = replace(
        settings,
        reading=replace(settings.reading, columns=columns),
        preparation=replace(preparation, follow_up=step),
        question=replace(question, **asked),
        answers=answers,
        set_aside=set_aside,
    )
    return _with_own_columns(renamed, find), lost


def _with_own_columns(settings: Settings, find: Callable[[str, str], str | None]) -> Settings:
    """A model that names its columns is dropped whole with any of them."""
    names = {name: find(name, f"forcing “{name}” in") for name in settings.forced}
    settings = replace(settings, forced=tuple(name for name in settings.forced if names[name]))
    for kind in settings.kinds.values():
        if isinstance(options := settings.of(kind), NamesColumns):
            for name in options.columns:
                names[name] = find(name, f"{kind.in_a_sentence}, which needs “{name}”")
                if not names[name]:
                    settings = settings.without(kind)
                    break
    return settings.with_own_columns(lambda name: names.get(name) or name)


def with_conditions(
    settings: Settings, change: Callable[[Condition, str], Condition | None]
) -> Settings:
    """Changes or drops each condition on rows or in a module. `change` also gets it in words."""

    def changed(given: Iterable[Condition], where: str) -> tuple[Condition, ...]:
        return tuple(new for each in given if (new := change(each, f"{each} {where}")))

    keep = changed(settings.preparation.keep, "as a condition on rows")
    modular = settings.of(MODULAR)
    modules = tuple(
        Module(module.name, kept)
        for module in modular.modules
        if (kept := changed(module.conditions, f"in the module “{module.name}”"))
    )
    modular = replace(modular, modules=modules, discover=modular.discover or not modules)
    preparation = replace(settings.preparation, keep=keep)
    return replace(settings.with_options(MODULAR, modular), preparation=preparation)
