"""Edits to the formulas, the visits and the steps that read further tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from riskcore.editing.earlier_questions import holding_back, leaving
from riskcore.editing.edit import Edit, with_preparation
from riskcore.editing.references import with_names
from riskcore.errors import InputError
from riskcore.preparation.steps import Derive
from riskcore.preparation.table_steps import Join
from riskcore.preparation.visits import Visits
from riskcore.sources.normalisation import name_key
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.text import quoted


def add_formulas(steps: Sequence[Derive], replaced: Sequence[str] = ()) -> Edit:
    """A column that is `replaced` is no predictor for as long as a new one that reads it stands."""

    def in_place(step: Derive) -> Derive:
        read = (name for name in replaced if _reads(step, name))
        return replace(step, replaces=next(read, step.replaces))

    def change(old: Settings) -> Settings:
        return with_preparation(old, derive=(*old.preparation.derive, *map(in_place, steps)))

    return Edit(f"Added {quoted(step.name for step in steps)}", change)


def _reads(step: Derive, name: str | None) -> bool:
    return name_key(name or "") in map(name_key, step.needs)


def add_outcome(steps: Sequence[Derive], unit: str) -> Edit:
    """Adds a composite outcome, and makes it the one to predict."""
    outcome, *time = steps

    def change(old: Settings) -> Settings:
        asked = old.question
        same_unit = not time or asked.time_unit in ("", time[0].unit or unit or asked.time_unit)
        question = replace(
            asked.with_outcome(outcome.name).with_time(time[0].name if time else None),
            events=("1",),
            time_unit=(time[0].unit or unit or asked.time_unit) if time else asked.time_unit,
            horizons=asked.horizons if time and same_unit else (),
        )
        return leaving(old, add_formulas(steps).change(replace(old, question=question)))

    return Edit(f"Made the composite outcome “{outcome.name}”", change, may_leave_no_cohort=True)


def change_formula(name: str, new: Derive) -> Edit:
    """Replaces a formula. All that names its column follows a new name."""

    def changed(step: Derive) -> Derive:
        if step.name != new.name:
            return step
        return replace(new, replaces=step.replaces if _reads(new, step.replaces) else None)

    def change(old: Settings) -> Settings:
        if name not in (step.name for step in old.preparation.derive):
            raise InputError(f"The formula for “{name}” was removed meanwhile.")
        renamed = with_names(old, lambda other: new.name if other == name else other)[0]
        steps = tuple(map(changed, renamed.preparation.derive))
        return holding_back(renamed, with_preparation(renamed, derive=steps))

    return Edit(f"Changed the formula for “{new.name}”", change)


def remove_formula(name: str) -> Edit:
    """Removes a formula."""

    def change(old: Settings) -> Settings:
        others = tuple(step for step in old.preparation.derive if step.name != name)
        return holding_back(old, with_preparation(old, derive=others))

    return Edit(f"Removed “{name}”", change)


def set_visits(visits: Visits | None, patient: str | None = None) -> Edit:
    """Sets how a patient's rows become one. None goes back to every row.

    The `patient` stays even then, or one patient's rows would be both learnt from and tested on.
    """

    def change(old: Settings) -> Settings:
        question = replace(old.question, patient=patient or old.question.patient)
        return with_preparation(replace(old, question=question), visits=visits)

    label = f"Took {visits.in_words('')}" if visits else "Went back to every row"
    return Edit(label, change, may_leave_no_cohort=visits is None)


def with_steps(old: Settings, steps: Sequence[Join]) -> Settings:
    """Replaces the settings' steps that read further tables."""
    return replace(old, preparation=old.preparation.with_further(steps))


def put_step(new: Join | None, was: Join | None = None) -> Edit:
    """Adds, changes or removes a step that reads a further table."""

    def change(old: Settings) -> Settings:
        steps = old.preparation.further
        if was and was not in steps:
            raise InputError("That use of the table was changed meanwhile. Look at it again.")
        if new in steps and new != was:
            raise InputError("The table is used in just that way already.")
        changed = [new if step == was else step for step in steps] if was else [*steps, new]
        return with_steps(old, [step for step in changed if step])

    table = (new or was or Join(table="", key="")).table
    done = "Stopped using" if new is None else "Changed the use of" if was else "Took columns from"
    return Edit(f"{done} the table “{table}”", change)


def without_table(old: Settings, name: str) -> Settings:
    """Removes every use of a further table, and how it is read."""
    steps = [step for step in old.preparation.further if name_key(step.table) != name_key(name)]
    tables = {key: each for key, each in old.preparation.tables.items() if key != name}
    return with_preparation(with_steps(old, steps), tables=tables)


def with_table_name(old: Settings, name: str, new: str) -> Settings:
    """Renames a further table."""
    steps = [replace(s, table=new) if s.table == name else s for s in old.preparation.further]
    tables = {new if key == name else key: each for key, each in old.preparation.tables.items()}
    return with_preparation(with_steps(old, steps), tables=tables)


def of_table(name: str, label: str, change: Callable[[ReadOptions], ReadOptions]) -> Edit:
    """Changes how one further table is read."""

    def changed(old: Settings) -> Settings:
        tables = old.preparation.tables
        tables = tables | {name: change(tables.get(name, ReadOptions()))}
        return with_preparation(old, tables={k: v for k, v in tables.items() if v != ReadOptions()})

    return Edit(f"{label} of the table “{name}”", changed)
