"""A seeded walk through a model's life, which holds it to two rules at every step.

A pause ends only on better outcomes, new risks or an override; and what is stored equals a full replay.
"""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, replace

import numpy as np
import pytest

from riskcore import InputError
from riskcore.cohort.examples import heart_failure, intensive_care
from riskcore.formats.modelfile import study_from_bytes, study_to_bytes
from riskcore.inputs.schema import SAME_UNIT, FileMapping
from riskcore.monitoring import ledger as ledger_module
from riskcore.monitoring import replay
from riskcore.monitoring.imports import Unrecorded
from riskcore.monitoring.ledger import BRIEF, latest_entries, open_ledger
from riskcore.monitoring.pauses import override
from riskcore.monitoring.replay import replay_ledger
from riskcore.monitoring.scope import Scope
from riskcore.monitoring.summary import monitor
from riskcore.report.content import monitoring as sections
from riskcore.services.backups import restore
from riskcore.services.transfer import open_model, with_present_pause
from riskcore.sources.files import cells_of
from riskcore.workspace import cache
from riskcore.workspace.ledger_copies import COPY, LedgerLost
from riskcore.workspace.workspace import Workspace
from tests.monitoring.clinic import Clinic, named
from tests.monitoring.recording import record_withdrawal
from tests.simulate import as_loaded
from tests.workspace.damage import DAMAGE

AS_IT_IS = ["past-today=as-it-is", "seen-later=as-it-is"]
WEIGHTS = {
    "record": 3,
    "bad_outcomes": 4,
    "good_outcomes": 2,
    "correct_outcomes": 1,
    "correct_dates": 2,
    "correct_inputs": 1,
    "spoil_inputs": 1,
    "record_again": 1,
    "follow_longer": 1,
    "retarget": 3,
    "choose": 2,
    "recalibrate": 1,
    "use": 2,
    "restart": 1,
    "damage": 2,
    "wait": 2,
    "override": 1,
    "record_training": 2,
    "use_older": 2,
    "predict_alone": 2,
    "travel": 2,
    "withdraw": 1,
    "record_between": 1,
}


class Walk:
    """Each step says whether it may end a pause, from what it did and not from what riskcore says."""

    def __init__(self, trained, workspace, clock, seed):
        self.clinic = Clinic(trained, workspace)
        self.clock = clock
        self.random = random.Random(seed)
        self.question = trained.study.question
        self.simulate = heart_failure if self.question.time else intensive_care
        self.batches = []
        self.ended = {}  # for each batch that has outcomes, whether they were bad
        self.fitted = {1: 0}  # which fitted models each version has

    @property
    def models(self):
        return self.fitted[self.clinic.project.info().current]

    def some(self):
        number = self.random.choice(sorted(self.ended))
        return number, self.batches[number]

    def record(self):
        number = len(self.batches)
        frame = named(self.simulate(150, self.random.randrange(1000)), f"b{number}")
        self.batches.append(frame.assign(Seen=self.clock.day(-self.random.choice([0, 300, 500]))))
        self.clinic.patients(self.batches[-1], date="Seen", answers=AS_IT_IS)

    def with_outcomes(self, frame, bad):
        """Every decision is wrong, or every one right."""
        study = self.clinic.study
        risk = study.scorer.score(cells_of(frame)).risks[study.chosen][:, 0]
        event = (risk >= study.gate.plan.threshold) != bad
        outcomes = {self.question.outcome: np.where(event, self.question.events[0], study.no_event)}
        if self.question.time:
            lost = np.arange(len(frame)) % 7 == 0
            outcomes[self.question.time] = np.where(event, 200, np.where(lost, 100, 360))
        return frame.assign(**outcomes)

    def outcomes(self, bad):
        self.record()
        self.batches[-1] = self.with_outcomes(self.batches[-1], bad)
        self.ended[len(self.batches) - 1] = bad
        self.enter(self.batches[-1])
        return not bad

    def enter(self, frame, **options):
        same = FileMapping(time_unit=SAME_UNIT)
        self.clinic.outcomes(frame, mapping=same, answers=AS_IT_IS, **options)

    def bad_outcomes(self):
        return self.outcomes(bad=True)

    def good_outcomes(self):
        return self.outcomes(bad=False)

    def correct_outcomes(self):
        number, frame = self.some()
        self.batches[number] = self.with_outcomes(frame, bad=False)
        self.ended[number] = False
        self.enter(self.batches[number], correct=True)
        return True

    def correct(self, number, **changes):
        self.batches[number] = self.batches[number].assign(**changes)
        self.clinic.patients(self.batches[number], date="Seen", correct=True, answers=AS_IT_IS)

    def correct_dates(self):
        self.correct(self.some()[0], Seen=self.clock.day(self.random.choice([0, -2000])))

    def correct_inputs(self):
        self.correct(self.some()[0], Age=self.random.randrange(40, 90))
        return True

    def spoil_inputs(self):
        self.correct(self.some()[0], Age=7000)

    def record_again(self):
        self.correct(self.some()[0])

    def follow_longer(self):
        """Settles patients who were censored, which is an outcome like any other."""
        number, frame = self.some()
        if time := self.question.time:
            alive = frame[self.question.outcome] != self.question.events[0]
            self.batches[number] = frame.assign(**{time: frame[time] + 300 * alive})
            self.enter(self.batches[number])
            return bool((frame[time][alive] < 365).any())
        return False

    def derive(self, make, new_risks=False):
        models = self.models
        make()
        self.fitted[self.clinic.project.info().current] = len(self.fitted) if new_risks else models

    def retarget(self):
        self.derive(lambda: self.clinic.retarget(self.random.choice([None, 0.01, 0.08, 0.5, 0.95])))

    def choose(self):
        self.derive(lambda: self.clinic.choose(self.random.choice(list(self.clinic.study.models))))

    def recalibrate(self):
        with suppress(InputError):  # too few outcomes count
            self.derive(self.clinic.recalibrate, new_risks=True)

    def use(self):
        self.clinic.project.use(self.random.choice(self.clinic.project.versions()))

    def record_training(self):
        frame = named(self.clinic.trained.frame[:400], f"t{self.random.random()}")
        self.clinic.patients(frame)
        self.enter(self.with_outcomes(frame, bad=False))

    def use_older(self):
        """It has been judged on whoever the version in use was, or was itself updated on later patients."""
        counted = self.clinic.status.counted
        self.clinic.project.use(self.clinic.project.versions()[0])
        assert self.clinic.status.counted >= counted

    def decides(self, study, workspace):
        found = as_loaded(study).predict(self.clinic.trained.frame[:50], workspace=workspace)
        return bool((found["decision"] != "refer").any())

    def predict_alone(self):
        answers = self.clinic.status.state in ("answering", "watch")
        assert self.decides(self.clinic.study, self.clinic.project.catalogue.folder) == answers

    def travel(self):
        project, state = self.clinic.project, self.clinic.status.state
        study = study_from_bytes(study_to_bytes(with_present_pause(self.clinic.study, project)))
        elsewhere = Workspace(project.catalogue.folder.with_name(str(self.random.random())))
        assert self.decides(study, elsewhere.catalogue.folder) == (state in ("answering", "watch"))
        there = monitor(open_model(elsewhere, "copy", study), study)
        assert there.status.paused == (state == "paused")
        check_its_words(there)

    def withdraw(self):
        if len(self.ended) > 1:
            number, frame = self.some()
            record_withdrawal(self.clinic.project, self.clinic.study, frame["Patient ID"])
            del self.ended[number]

    def anyone(self):
        return self.random.choice(self.batches).sample(1, random_state=self.random.randrange(1000))

    def one_outcome(self):
        """It may be late, a correction, or that of a patient whose outcome was withdrawn."""
        self.enter(self.with_outcomes(self.anyone(), self.random.random() < 0.5), correct=True)

    def withdraw_one(self):
        frame, outcome_only = self.anyone(), self.random.random() < 0.5
        project, study = self.clinic.project, self.clinic.study
        with suppress(Unrecorded):
            record_withdrawal(project, study, frame["Patient ID"], outcome_only)
        self.clinic.patients(frame, date="Seen", correct=True, answers=AS_IT_IS)

    def record_between(self):
        """Patients who never get an outcome, on the very days of those who have one."""
        _, frame = self.some()
        others = named(self.simulate(600, 5), f"n{self.random.random()}").assign(
            Seen=frame["Seen"][0]
        )
        self.clinic.patients(others, date="Seen", answers=AS_IT_IS)

    def restart(self):
        cache.forget()
        self.clinic.project = Workspace(self.clinic.project.catalogue.folder).named("study")

    def damage(self):
        project = self.clinic.project
        path = project.path("ledger.sqlite")
        DAMAGE[self.random.choice(list(DAMAGE))](path)
        with pytest.raises(LedgerLost):
            self.clinic.patients(self.batches[0])
        restore(project)
        if self.random.random() < 0.3:
            project.path(COPY).unlink()
            self.record()

    def wait(self):
        self.clock.wait(days := self.random.choice([-40, 1, 70, 400]))
        return days > 0 and bool(self.question.time) and not all(self.ended.values())

    def override(self):
        if self.clinic.status.paused:
            override(self.clinic.project, self.clinic.study, "Agreed by the ward")
        return True


def check_its_words(monitoring):
    """Monitor has words for every change that a step can make."""
    said = str([*sections.summary(monitoring), *sections.pause_history(monitoring)])
    assert "It paused on" in said or not monitoring.status.paused
    assert said.count("Paused, because") == [c.kind for c in monitoring.changes].count("paused")


def check_against_a_replay(clinic):
    check_its_words(stored := clinic.monitoring)
    scope = Scope.of(clinic.project, clinic.study)
    with open_ledger(clinic.project) as ledger:
        replayed = replay_ledger(replace(ledger, untouched=False), scope)  # so nothing kept is used
        records = latest_entries(ledger.entries("records", BRIEF, model=scope.family_keys))
    assert +Counter(stored.decisions) == Counter(records["decision"])
    found, expected = asdict(stored.status), asdict(replayed)
    if replayed.state == "not_approved":  # it shows the leading version's answer probability
        del found["answer_probability"], expected["answer_probability"]
    np.testing.assert_equal(found, expected)
    return stored


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 7])
def test_a_pause_ends_only_for_a_cause_and_the_stored_state_is_a_replay(
    either, workspace, clock, seed
):
    walk = Walk(either, workspace, clock, seed)
    walk.bad_outcomes()
    paused = {}  # for each set of fitted models, unless a step has since given it cause to resume
    seen = Counter()
    steps = 2 * list(Counter(WEIGHTS).elements())
    for step in walk.random.sample(steps, len(steps)):
        if getattr(walk, step)():
            paused = {}
        state = check_against_a_replay(walk.clinic).status.state
        if paused.get(walk.models):
            assert state in ("paused", "not_approved"), step
            seen["held"] += 1
        elif state == "paused":
            paused[walk.models] = True
        seen[state] += 1
    assert seen["held"] >= 5 and seen["answering"] + seen["watch"] >= 3, seen


ONE_BY_ONE = (
    *(4 * ["one_outcome"]),
    *(2 * ["withdraw_one"]),
    *("record", "good_outcomes", "correct_dates", "wait", "override", "choose", "recalibrate"),
)


@pytest.mark.parametrize("seed", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_what_is_kept_between_entries_changes_no_status(heart, workspace, clock, monkeypatch, seed):
    monkeypatch.setattr(ledger_module, "_PAGE", 50)
    walk = Walk(heart, workspace, clock, seed)
    walk.bad_outcomes()
    for step in walk.random.sample(ONE_BY_ONE, len(ONE_BY_ONE)):
        getattr(walk, step)()
        check_against_a_replay(walk.clinic)


def test_one_outcome_reads_and_scores_no_other_patient(icu, workspace, clock, monkeypatch):
    walk = Walk(icu, workspace, clock, 0)
    walk.good_outcomes()
    walk.clinic.choose(next(key for key in icu.study.models if key != icu.study.chosen))
    assert walk.clinic.status.counted == 150
    read, entries = [], ledger_module.Ledger.entries

    def counting(*arguments, **options):
        read.append(len(found := entries(*arguments, **options)))
        return found

    monkeypatch.setattr(ledger_module.Ledger, "entries", counting)
    monkeypatch.setattr(replay, "_drift", lambda *_: None)
    walk.enter(walk.with_outcomes(walk.batches[0][:1], bad=True), correct=True)
    assert max(read) == 1
