"""Two tabs and a worker act on one project in a seeded order, beside a plain model of what should be."""

import copy
import random
from collections import Counter
from dataclasses import dataclass, replace

import pytest

from riskcore import InputError
from riskcore.cohort.examples import intensive_care
from riskcore.cohort.question import Question
from riskcore.editing import columns, forms, levels, preparation, question
from riskcore.editing.edit import of_settings
from riskcore.editing.file_replacement import carry_over
from riskcore.inputs.conditions import Condition
from riskcore.inputs.table import find_column
from riskcore.jobs import worker
from riskcore.monitoring.version_in_use import snapshot, version_in_use
from riskcore.report.content.version import warnings
from riskcore.services.train import next_settings
from riskcore.sources.options import ReadOptions
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from riskcore.workspace.editor import Conflict, Editor
from riskcore.workspace.runs import Runs
from tests.editing.opposites import State
from tests.simulate import as_csv

OUTCOMES = ("Died in hospital", "Ventilated")
MEASURED = ("Age", "Lactate", "Albumin")
FRAME = intensive_care(160)[[*MEASURED, "Sex", *OUTCOMES]]
FILES = {
    "whole": FRAME,
    "shorter": FRAME[:140],
    "capitals": FRAME[10:].rename(columns=str.upper),
    "no albumin": FRAME.drop(columns="Albumin"),
}
START = Settings(question=Question(OUTCOMES[0], ("Yes",)), folds=2, repeats=1)


def facts(info):
    """What the project holds, in terms that owe nothing to the code that edits it."""
    settings = info.settings
    asked = settings.question
    assert asked.events == ("Yes",) and (settings.folds, settings.repeats) == (2, 1)
    return {
        "file": info.file_name,
        "outcome": asked.outcome.lower(),
        "threshold": asked.threshold,
        "excluded": {name.lower() for name in asked.exclude},
        "included": {name.lower() for name in asked.include},
        "labels": {n.lower(): each.label for n, each in settings.reading.columns.items()},
        "keep": [each.value for each in settings.preparation.keep],
        "seed": settings.seed,
    }


def other_role(state, column, is_held):
    """Moves a column in or out. An earlier outcome is out unless it is included."""
    is_out = column in state["excluded"] or (is_held and column not in state["included"])
    if is_out:
        state["excluded"].discard(column)
        state["included"] |= {column} if is_held else set()
    elif is_held:
        state["included"].discard(column)
    else:
        state["excluded"].add(column)
    return "predictor" if is_out else "excluded"


@dataclass
class Tab:
    editor: Editor
    info: object
    state: dict  # the very object of the model's history that this tab saw
    snapshot: object


class Session:
    def __init__(self, workspace, seed):
        self.random = random.Random(seed)
        with workspace.creating("ward") as self.project:
            self.project.set_data(Upload("whole", as_csv(FRAME)), START)
        self.done = [facts(self.project.info())]
        self.undone = []
        self.trained_on = {}  # each version's state
        self.current = None
        self.run = None
        self.happened = Counter()
        self.tabs = [self.look(), self.look()]

    def look(self):
        info = self.project.info()
        return Tab(
            Editor(self.project, info.revision), info, self.done[-1], snapshot(self.project, info)
        )

    def attempt(self, tab, act, expected):
        """`expected` is the state that the act asks for, or None if it must be refused."""
        stale = tab.state is not self.done[-1]
        try:
            act()
        except Conflict:
            assert stale
            self.happened["conflict"] += 1
        except InputError:
            assert expected is None
            self.happened["refusal"] += 1
        else:
            assert not stale and expected is not None
            return True
        return False

    def push(self, state):
        self.done.append(state)
        self.undone = []
        files = list(dict.fromkeys(each["file"] for each in reversed(self.done)))
        while len(files) > 2 and any(each["file"] == files[2] for each in self.done):
            del self.done[0]

    def edit(self, tab):
        pick = self.random.choice
        state = copy.deepcopy(tab.state)
        table = tab.info.settings.table(as_csv(FILES[state["file"]]))
        names = {name.lower(): name for name in table.inputs}
        column = pick([name.lower() for name in MEASURED if name.lower() in names])
        kind = pick(["outcome", "threshold", "role", "role", "label", "keep", "seed", "bad"])
        if kind == "outcome":
            state["outcome"] = pick(OUTCOMES).lower()
            state["included"].discard(state["outcome"])
            edit = question.set_role(table, names[state["outcome"]], "outcome")
        elif kind == "threshold":
            state["threshold"] = pick([0.11, 0.23, None])
            edit = question.set_threshold({0.11: "11", 0.23: "23%", None: ""}[state["threshold"]])
        elif kind == "role":
            column = pick([column, *{name.lower() for name in OUTCOMES} - {state["outcome"]}])
            is_held = names[column] in tab.info.settings.question.earlier_outcomes
            edit = question.set_role(table, names[column], other_role(state, column, is_held))
        elif kind == "label":
            state["labels"][column] = pick(["One", "Two"])
            edit = columns.of_column("", names[column], label=state["labels"][column])
        elif kind == "keep":
            age = pick([25.0, 30.0])
            edit = question.keep_only(Condition(names["age"], ">=", age))
            state = None if age in state["keep"] else state | {"keep": [*state["keep"], age]}
        elif kind == "seed":
            state["seed"] = pick(range(3))
            edit = of_settings("", seed=state["seed"])
        else:
            state = None
            edit = pick(
                [
                    columns.set_kind(names["sex"], "number"),
                    question.keep_only(Condition(names["age"], ">=", 500)),
                    columns.of_reading("", header_row=4),
                ]
            )
        if self.attempt(tab, lambda: tab.editor.apply(edit), state) and state != tab.state:
            self.push(state)
            self.happened["edit"] += 1

    def there_and_back(self, turn):
        """From wherever the project stands, an edit and its opposite give the settings back."""
        info = self.project.info()
        start = State(self.project.file(info.data), info.settings)
        age, sex = (find_column(start.table, name) for name in ("Age", "Sex"))
        young = Condition(age, "<", 90)
        groups = preparation.add_formulas([forms.groups("Band", age, [65])], [age])
        label = levels.label_value(start.table, sex, "Male", "Man")
        pairs = [
            (groups, lambda _: preparation.remove_formula("Band")),
            (label, lambda now: levels.unlabel_values(now.table, sex)),
            (question.keep_only(young), lambda _: question.stop_keeping(young)),
            (start.role(sex, "excluded"), lambda now: now.role(sex, "predictor")),
        ]
        edit, opposite = pairs[turn % len(pairs) if start.predictors != {sex} else 0]
        edited = start.after(edit)
        assert edited.settings != start.settings == edited.after(opposite(edited)).settings

    def replace_file(self, tab):
        name = self.random.choice(list(FILES))
        state = copy.deepcopy(tab.state) | {"file": name}
        old = as_csv(FILES[tab.state["file"]])
        found = carry_over(tab.info.settings, old, as_csv(FILES[name]), ReadOptions())
        losses = 0
        if name == "no albumin" != tab.state["file"]:
            losses = 1 + bool(state["labels"].pop("albumin", ""))  # its role, and any label
            state["excluded"].discard("albumin")
        assert len(found.lost) == losses
        upload = Upload(name, as_csv(FILES[name]))
        if self.attempt(tab, lambda: tab.editor.replace_file(upload, found.settings), state):
            self.push(state)
            self.happened["replacement"] += 1

    def undo(self, tab):
        if self.attempt(tab, tab.editor.undo, self.done[-2] if self.done[1:] else None):
            self.undone.append(self.done.pop())
            self.happened["undo"] += 1

    def redo(self, tab):
        if self.attempt(tab, tab.editor.redo, self.undone[-1] if self.undone else None):
            self.done.append(self.undone.pop())

    def start(self, tab):
        if self.run is None:
            settings = next_settings(self.project, self.project.info())
            number = Runs(self.project).enqueue(self.project.info().data, settings, "trained")
            self.run = (number, self.done[-1])

    def finish(self, tab):
        if self.run:
            worker.work(Runs(self.project), self.run[0])
            self.current = len(self.trained_on) + 1
            self.trained_on[self.current] = self.run[1]
            self.run = None
            self.happened["run"] += 1

    def cancel(self, tab):
        if self.run:
            Runs(self.project).cancel()
            with pytest.raises(SystemExit):
                worker.work(Runs(self.project), self.run[0])
            self.run = None
            self.happened["cancel"] += 1

    def use(self, tab):
        if self.trained_on:
            version = self.random.choice(self.project.versions())
            self.project.use(version)
            self.current = version.number

    def go_back(self, tab):
        if self.current:
            state = dict(self.trained_on[self.current])
            if self.attempt(tab, lambda: tab.editor.return_to(self.project.current()), state):
                self.push(state)

    def check(self):
        info = self.project.info()
        assert facts(info) == self.done[-1]
        assert info.current == self.current
        assert self.project.upload(info.data).data == as_csv(FILES[info.file_name])
        for tab in self.tabs:
            if tab.state is not self.done[-1] or tab.info.current != self.current:
                assert snapshot(self.project, info) != tab.snapshot
        if now := version_in_use(self.project, info):
            stale = self.trained_on[self.current] != self.done[-1]
            assert ("out of date" in [each.state for each in warnings(now)]) == stale
            assert now.study.question.outcome.lower() == self.trained_on[self.current]["outcome"]
            self.happened["stale" if stale else "fresh"] += 1


ACTS = {
    Session.edit: 10,
    Session.replace_file: 2,
    Session.undo: 4,
    Session.redo: 2,
    Session.start: 2,
    Session.finish: 1,
    Session.cancel: 1,
    Session.use: 1,
    Session.go_back: 1,
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_setting_changes_unasked_and_no_stale_result_is_unmarked(workspace, seed):
    session = Session(workspace, seed)
    for turn in range(200):
        if turn % 10 == 0:
            session.there_and_back(turn // 10)
        which = int(session.random.random() < 0.25)
        (act,) = session.random.choices(list(ACTS), list(ACTS.values()))
        act(session, session.tabs[which])
        session.tabs[which] = session.look()
        session.check()
    kinds = {
        "edit",
        "refusal",
        "conflict",
        "undo",
        "replacement",
        "run",
        "cancel",
        "stale",
        "fresh",
    }
    assert set(session.happened) == kinds


def test_a_chosen_target_is_kept_only_for_the_same_question(icu, workspace):
    project = icu.project(workspace)
    targeted = replace(icu.study, settings=replace(icu.study.settings, gate_target=0.07))
    project.add_version(targeted, "changed the gate's target", icu.held_out)
    editor = Editor(project, project.info().revision)
    editor.apply(of_settings("", seed=3))
    assert next_settings(project, project.info()).gate_target == 0.07
    editor.apply(question.set_threshold("30"))
    assert next_settings(project, project.info()).gate_target is None
