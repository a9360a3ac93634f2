"""What a long ledger costs: each job's time with 100,000 patients, against its time with 1,000."""

from contextlib import ExitStack
from itertools import count
from statistics import median

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.speed.bench import Row, riskcore, seconds
from benchmarks.speed.redraws import clicking
from riskcore.cohort.examples import EXAMPLES, heart_failure
from riskcore.formats.modelfile import study_to_bytes
from riskcore.services.record_by_form import record_one_outcome, record_one_patient
from riskcore.study.settings import Settings
from riskcore.workspace.workspace import Workspace
from tests.browser.driver import Server, Tab, launch
from tests.monitoring.clinic import Clinic, named
from tests.simulate import as_csv, trained

SIZES = (100_000, 1000)
AWAITED = 30  # patients who have no outcome yet, from all parts of the ledger
QUESTION = EXAMPLES["heart_failure"].question


def seen_over_five_years(size):
    days = pd.to_timedelta(np.arange(size) * 5 * 365 // size, "D")
    patients = named(heart_failure(size, seed=1), "p")
    return patients.assign(Seen=(pd.Timestamp("2012-01-01") + days).strftime("%Y-%m-%d"))


class Desk:
    """A ledger, and the ways to work on it. Each job gives its seconds."""

    def __init__(self, heart, size, folder):
        folder.mkdir()
        self.folder, self.study, self.numbers = folder, heart.study, count()
        self.clinic = Clinic(heart, Workspace(folder / "workspace"))
        patients = seen_over_five_years(size)
        awaited = patients.sample(AWAITED, random_state=0)
        self.clinic.patients(patients, date="Seen")
        self.clinic.outcomes(patients.drop(awaited.index))
        self.awaited = iter(awaited["Patient ID"])
        self.newcomer = patients.dropna()[:1]
        (folder / "m.riskcore").write_bytes(study_to_bytes(heart.study))

    def command(self, *arguments):
        return riskcore(*arguments, "--workspace", self.folder / "workspace").seconds

    def file(self, frame):
        (path := self.folder / "one.csv").write_bytes(as_csv(frame))
        return path

    def outcome_in_the_app(self):
        self.tab.type("Patient identifier", next(self.awaited))
        self.tab.choose(QUESTION.outcome, "Alive")
        self.tab.type(QUESTION.time, 400)
        taken = clicking(self.tab, self.tab.button("Add the outcome"))
        self.tab.sees("Recorded the outcome")
        return taken / 1000

    def outcome_by_command(self):
        row = {"Patient ID": next(self.awaited), QUESTION.outcome: "Alive", QUESTION.time: 400}
        return self.command("monitor", "study", "--outcomes", self.file(pd.DataFrame([row])))

    def outcome_alone(self):
        entry = (next(self.awaited), "Alive", 400, False)
        return seconds(record_one_outcome, self.clinic.project, self.study, *entry)

    def patient_alone(self):
        values = self.newcomer[self.study.scorer.predictors].iloc[0].to_dict()
        entry = (f"new-{next(self.numbers)}", values, False)
        return seconds(record_one_patient, self.clinic.project, self.study, *entry)

    def predict(self):
        files = (self.folder / "m.riskcore", self.file(self.newcomer))
        return self.command("predict", *files, "--out", self.folder / "r.csv", "--project", "study")


def compared(what, desks, job, repeats, aim=1.5):
    times = [[job(desk) for desk in desks] for _ in range(repeats)]
    long, short = map(median, zip(*times, strict=True))
    return Row(f"{what}, at {SIZES[0]:,} patients", long, f"at {SIZES[1]:,}", short, aim)


def rows(bench):
    heart = trained(heart_failure(3000), Settings(question=QUESTION, folds=2, repeats=1))
    desks = [Desk(heart, size, bench.scratch / f"ledger of {size}") for size in SIZES]
    with sync_playwright() as playwright, ExitStack() as servers:
        browser = launch(playwright)
        for desk in desks:
            desk.tab = Tab(browser, servers.enter_context(Server(desk.folder)).url)
            desk.tab.open(f"monitor?project={desk.clinic.project.id}")
            desk.tab.unfold("Add one outcome by form")
        yield compared("One outcome in the app", desks, Desk.outcome_in_the_app, 5)
    yield compared("One outcome by command", desks, Desk.outcome_by_command, 3)
    yield compared("One outcome, without start-up or drawing", desks, Desk.outcome_alone, 15)
    yield compared("One patient, likewise", desks, Desk.patient_alone, 15)
    yield compared("predict --project", desks, Desk.predict, 3)
