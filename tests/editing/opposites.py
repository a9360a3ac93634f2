"""The edits that have an opposite, as a page would offer them for a small cohort."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from riskcore.cohort.question import Question
from riskcore.editing import columns, competing, forms, levels, preparation, question, terms
from riskcore.editing.edit import checked, of_question
from riskcore.formats.settings import settings_from_json, settings_to_json
from riskcore.inputs.conditions import Condition
from riskcore.inputs.values import as_levels
from riskcore.models.modular.kind import MODULAR
from riskcore.models.specified.kind import SPECIFIED
from riskcore.preparation.formula import as_name
from riskcore.preparation.steps import Derive, FollowUp
from riskcore.preparation.table_steps import Join
from riskcore.preparation.visits import Visits
from riskcore.study.settings import Settings
from riskcore.workspace.cache import StoredFile
from tests.editing.desk import blank_editor

YES_NO = Question("status", ("relapse",), "a relapse", prevalence=0.1, unknown=("lost",))
TIMED = replace(YES_NO, prevalence=None, time="days", time_unit="days", horizons=(200, 100))
TIMED = replace(TIMED, preventable=True, competing=("moved",), competing_name="moving away")
HOMES = pd.DataFrame({"MRN": np.arange(160) * 37 + 5000, "miles": np.arange(160) % 31})


def clinic():
    random = np.random.default_rng(0)
    rows = len(HOMES)
    days = random.integers(10, 400, rows)
    status = random.choice(["well", "relapse", "moved", "lost"], rows, p=[0.4, 0.4, 0.1, 0.1])
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 300, rows), "D")
    end = pd.Series(start + pd.to_timedelta(days, "D"))
    return pd.DataFrame(
        {
            "MRN": HOMES["MRN"],
            "age": random.integers(40, 90, rows),
            "grade": random.integers(1, 4, rows),
            "bp": [f"{high}/80" for high in random.integers(11, 15, rows) * 10],
            "ward": random.choice(["A", "B", "C"], rows),
            "share": random.integers(1, 9, rows),
            "status": status,
            "days": days,
            "stay (months)": (days / 30).round(1),
            "second": random.integers(0, 2, rows),
            "second_at": random.integers(5, 400, rows),
            "start": start,
            "end": end,
            "relapsed": end.where(status == "relapse"),
        }
    )


@dataclass(frozen=True)
class State:
    """A project's file under some settings."""

    file: StoredFile
    settings: Settings

    def after(self, edit):
        """Goes by way of the stored form, as closing and opening the project does."""
        settings = checked(edit, self.settings, self.file, confirmed=True)
        return State(self.file, settings_from_json(settings_to_json(settings)))

    @cached_property
    def table(self):
        return self.file.prepared(self.settings)

    @property
    def asked(self):
        return self.settings.question

    @cached_property
    def roles(self):
        return question.roles_in(self.table, self.settings)

    @property
    def predictors(self):
        """By their headings in the file."""
        headings = {new: old for old, new in self.settings.reading.rename.items()}
        return {headings.get(n, n) for n, role in self.roles.items() if role == "predictor"}

    def name(self, heading):
        return self.settings.reading.rename.get(heading, heading)

    def options(self, heading):
        return self.settings.reading.column(self.name(heading))

    def heading(self, name):
        return next((old for old, new in self.settings.reading.rename.items() if new == name), name)

    def role(self, heading, role):
        if not heading:
            return question.no_column_as(role)
        return question.set_role(self.table, self.name(heading), role)

    def has(self, formula):
        return formula in self.table.inputs


# Each takes a state and a way to pick, and gives an edit and its opposite, or nothing if it is not on offer.
# Both edits are functions of the state that they are made in, since columns may have been renamed by then.


def _field(make, old, new):
    return (lambda now: make(now, new), lambda now: make(now, old)) if new != old else None


def name(state, pick):
    heading, new = pick(
        [("MRN", "Code"), ("ward", "name"), ("age", "Years old"), ("status", "End state"),
         ("days", "followed"), ("second", "other"), ("grade", "Stage")]
    )  # fmt: skip

    def make(now, to):
        return columns.rename(now.table, now.name(heading), to)

    return _field(make, state.name(heading), new)


def kind(state, pick):
    new = pick(["category", "number", None])
    if state.options("grade").labelled and state.options("grade").kind == "number":
        return None
    return _field(
        lambda now, to: columns.set_kind(now.name("grade"), to), state.options("grade").kind, new
    )


def label(state, pick):
    heading, code, word = pick(
        [("grade", "1", "Low"), ("grade", "2", "Mid"), ("grade", "3", "Mid")]
    )

    def make(now, to):
        return levels.label_value(now.table, now.name(heading), code, to)

    return _field(make, state.options(heading).merge.get(code, ""), word)


def all_labels(state, pick):
    heading, code = pick(
        [("grade", "1"), ("second", "1"), ("status", "relapse"), ("status", "lost")]
    )
    if state.options(heading).merge or state.settings.preparation.derive:
        return None
    return (
        lambda now: levels.label_value(now.table, now.name(heading), code, "Word"),
        lambda now: levels.unlabel_values(now.table, now.name(heading)),
    )


def marker(state, pick):
    def make(now, to):
        return columns.set_missing(now.table, now.name("grade"), to)

    return _field(make, "; ".join(state.options("grade").missing), pick(["2", "3", ""]))


def blank(state, pick):
    def make(now, to):
        return columns.set_blank(now.table, now.name("ward"), to)

    return _field(make, state.options("ward").blank_as or "", pick(["A", ""]))


def cell(state, pick):
    if state.options("age").corrections or state.options("age").confirmed:
        return None
    edit = pick(
        [
            lambda now: columns.correct(now.table, now.name("age"), ["50"], "51"),
            lambda now: columns.confirm(now.name("age"), "50"),
        ]
    )
    return edit, lambda now: columns.take_back(now.name("age"), "50")


def role(state, pick):
    heading = pick(["MRN", "age", "grade", "ward", "share", "second"])
    old, new = state.roles[state.name(heading)], pick(["predictor", "excluded"])
    if old not in ("predictor", "excluded") or state.settings.preparation.derive:
        return None
    # Excluding by hand what starts out excluded is the same, once the column has been a predictor.
    if heading in ("MRN", "second") and state.name(heading) in state.asked.exclude:
        return None
    return _field(lambda now, to: now.role(heading, to), old, new)


def purpose(state, pick):
    role, heading = pick(
        [("patient", "MRN"), ("site", "ward"), ("weight", "share"), ("date", "start")]
    )
    old = state.heading(getattr(state.asked, role))
    if role == "patient" and state.settings.preparation.visits:
        return None
    return _field(lambda now, to: now.role(to, role), old, pick([heading, None]))


def _column_as(role, state, new):
    if competing.has_second_column(state.settings) or state.name(new) in state.asked.include:
        return None
    old = state.heading(getattr(state.asked, role)) or None
    return _field(lambda now, to: now.role(to, role), old, new)


def outcome(state, pick):
    return _column_as("outcome", state, pick(["status", "second", None]))


def time(state, pick):
    return _column_as("time", state, pick(["days", "stay (months)", None]))


def _values(state, pick, make, old):
    if not state.asked.outcome or state.options("status").merge:
        return None
    value = pick(as_levels(state.table.frame[state.asked.outcome])[1])
    new = tuple(each for each in old if each != value) if value in old else (*old, value)
    return _field(lambda _, to: make(to), old, new)


def events(state, pick):
    return _values(state, pick, question.set_events, state.asked.events)


def competing_values(state, pick):
    if not (state.asked.time and state.asked.preventable):
        return None
    return _values(state, pick, competing.set_competing, state.asked.competing)


def preventable(state, pick):
    if not state.asked.time or competing.has_second_column(state.settings):
        return None
    old = state.asked.preventable
    return _field(lambda _, to: competing.set_preventable(to), old, not old)


def _second_is_free(state):
    """A column that becomes part of the outcome is no longer included, and stays so."""
    included = state.name("second") in state.asked.include
    return not (included or competing.has_second_column(state.settings))


def second_column(state, pick):
    if not (state.asked.preventable and _second_is_free(state)):
        return None
    timing = pick(["second_at", None])

    def take(now):
        second = competing.SecondColumn(now.name("second"), ("1",), timing)
        return competing.from_second_column(now.table, now.settings, second)

    return take, lambda _: competing.NO_SECOND_COLUMN


def composite(state, pick):
    if state.has("Either") or not _second_is_free(state):
        return None
    timed = pick([True, False])

    def add(now):
        days = now.name("days") if timed else None
        parts = [
            forms.Event(now.name("status"), "relapse", days),
            forms.Event(now.name("second"), "1", "second_at" if timed else None),
        ]
        return preparation.add_outcome(forms.composite("Either", parts, days, None), "")

    return add, lambda _: preparation.remove_formula("Either")


def follow_up(state, pick):
    if state.settings.preparation.follow_up or competing.has_second_column(state.settings):
        return None
    step = pick([FollowUp("start", "end"), FollowUp("start", "relapsed", "end")])
    return lambda now: question.follow_up_from(now.table, step), lambda _: question.no_follow_up()


def formula(state, pick):
    heading, make = pick(
        [
            ("age", lambda column: forms.groups("New", column, [65])),
            ("ward", lambda column: forms.recoded("New", column, {"A": "B"}, "", False)),
            ("bp", lambda column: forms.split(["New"], column, "/")[0]),
            ("days", lambda column: Derive("New", f"{as_name(column)} * 2")),
        ]
    )
    instead = pick([True, False])

    def add(now):
        column = now.name(heading)
        return preparation.add_formulas([make(column)], [column] if instead else [])

    return None if state.has("New") else (add, lambda _: preparation.remove_formula("New"))


def keep(state, pick):
    heading, operator, value = pick([("age", ">", 42.0), ("grade", "!=", 1.0)])

    def condition(now):
        return Condition(now.name(heading), operator, value)

    if heading == "grade" and state.table.inputs[state.name("grade")].kind != "number":
        return None
    return (
        lambda now: question.keep_only(condition(now)),
        lambda now: question.stop_keeping(condition(now)),
    )


def visits(state, pick):
    if state.settings.preparation.visits or not state.asked.patient:
        return None
    taken = Visits(at=pick(["first", "last"]))
    return _field(lambda _, to: preparation.set_visits(to), None, taken)


def further_table(state, pick):
    if state.settings.preparation.joins:
        return None

    def add(now):
        key = now.name("MRN")
        return preparation.put_step(
            Join(table="Homes", key="MRN", main_key=None if key == "MRN" else key)
        )

    return add, lambda now: preparation.put_step(None, now.settings.preparation.joins[0])


def threshold(state, pick):
    old = f"{100 * state.asked.threshold:g}" if state.asked.threshold else ""
    return _field(lambda _, to: question.set_threshold(to), old, pick(["20", "30", ""]))


def prevalence(state, pick):
    old = f"{100 * state.asked.prevalence:g}" if state.asked.prevalence else ""
    return _field(lambda _, to: question.set_prevalence(to), old, pick(["5", ""]))


def event_name(state, pick):
    new = pick(["the event", ""])
    return _field(lambda _, to: of_question("", event_name=to), state.asked.event_name, new)


def regression(state, pick):
    def make(now, to):
        return terms.with_terms(to and as_name(now.name("age")), now.file.cohort(now.settings))

    if SPECIFIED.key in state.settings.kinds or "age" not in state.predictors:
        return None
    return _field(make, "", "age")


def module(state, pick):
    def fever(now):
        return Condition(now.name("age"), ">=", 70.0)

    if state.settings.of(MODULAR).modules or state.settings.edited_after_results:
        return None
    return (
        lambda now: blank_editor([now.name("age")]).add("Old", fever(now)),
        lambda now: blank_editor([now.name("age")]).drop(fever(now)),
    )


_OF_THE_QUESTION = [outcome, time, events, competing_values, preventable, second_column, composite]
_OF_THE_QUESTION += [follow_up, prevalence, event_name]
# Edits of one group change the same setting, so neither comes in between the other and its opposite.
GROUPS = [
    _OF_THE_QUESTION,
    [all_labels, events, competing_values, second_column, composite, label, kind, keep],
    [role, purpose, formula],
    [role, outcome, second_column, composite],
    [purpose, visits, prevalence],
    [purpose, outcome, events, composite, follow_up],
    [keep, label, kind],
    [regression, *_OF_THE_QUESTION],
    [marker], [name], [blank], [cell], [further_table], [threshold], [module],
]  # fmt: skip
PAIRS = list(dict.fromkeys(pair for group in GROUPS for pair in group))
