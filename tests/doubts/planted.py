"""Cohorts with a known true risk, and the faults that can be planted in them, each in several spellings."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from riskcore.cohort.question import Question
from riskcore.preparation.steps import Preparation
from riskcore.preparation.table_steps import Codes, Records
from riskcore.preparation.visits import Visits
from riskcore.sources.bundles import TableFile
from riskcore.study.doubts.review import review
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload
from tests.simulate import as_csv

HORIZON = 365.0
PATIENTS = 1500
PREDICTORS = ["age", "creatinine", "lactate", "sex"]


def patients(count, random, timed=False):
    """Gives the table, and each patient's true risk: of the event or, if `timed`, of it within a year."""
    z = random.normal(size=(count, 3))
    male = random.random(count) < 0.5
    risk = expit(-1.75 + z @ [0.55, 0.55, 0.5] + 0.3 * male)
    frame = pd.DataFrame(
        {
            "age": (64 + 11 * z[:, 0]).round(),
            "creatinine": np.exp(0.35 * z[:, 1]).round(2),
            "lactate": np.exp(0.5 + 0.45 * z[:, 2]).round(1),
            "sex": np.where(male, "Male", "Female"),
        }
    )
    event = random.random(count) < risk
    if timed:
        at = np.ceil(random.exponential(-HORIZON / np.log1p(-risk)))
        left = np.ceil(random.uniform(400, 1200, count))
        event = at <= left
        frame["days"] = np.minimum(at, left)
    return frame.assign(status=np.where(event, "Died", "Alive")), risk


@dataclass
class Case:
    """A file on its way to being trained on. `truth` answers each question that it may raise."""

    random: np.random.Generator
    frame: pd.DataFrame
    settings: Settings
    tables: dict = field(default_factory=dict)
    truth: dict = field(default_factory=dict)  # a doubt's code or name, and the right answer
    causes: list = field(default_factory=list)  # what the questions must name
    leaks: list = field(default_factory=list)  # columns that no model may see

    @classmethod
    def clean(cls, seed, timed, count=PATIENTS):
        random = np.random.default_rng(seed)
        question = Question("status", ("Died",))
        if timed:
            question = replace(question, time="days", time_unit="days", horizons=(HORIZON,))
        settings = Settings(question=question, folds=3, repeats=1)
        return cls(random, patients(count, random, timed)[0], settings)

    @property
    def died(self):
        return self.frame["status"].isin(["Died", "Dead", "Deceased"]).to_numpy()

    @property
    def upload(self):
        tables = {n: TableFile(f"{n}.csv", as_csv(each)) for n, each in self.tables.items()}
        return Upload("cohort.csv", as_csv(self.frame), tables=tables)

    def some(self, share):
        return self.random.random(len(self.frame)) < share

    def pick(self, *spellings):
        return spellings[self.random.integers(len(spellings))]

    def ask(self, **parts):
        self.settings = replace(self.settings, question=replace(self.settings.question, **parts))

    def review(self):
        upload = self.upload
        return review(self.settings.table(upload.data, upload.tables), self.settings)

    def answer_truly(self):
        """Answers every question, and gives those that were asked with the review that follows."""
        asked = []
        while questions := (found := self.review()).questions:
            assert len(asked) < 10
            asked.append(doubt := questions[0])
            right = self.truth.get(doubt.name) or self.truth[doubt.found.code]
            change = (
                right
                if callable(right)
                else next(a.change for a in doubt.answers if a.key == right)
            )
            self.settings = change(self.settings)
        return asked, found


# Faults in the predictors.


def leak(case):
    died, count = case.died, len(case.frame)
    name, values = case.pick(
        ("severity", np.where(died, case.random.integers(1, 5, count), 0)),
        ("discharged_to", np.where(died, "Morgue", case.random.choice(["Home", "Ward"], count))),
        ("cause", np.where(died, case.random.choice(["Heart", "Sepsis"], count), None)),
        ("last_gcs", (np.where(died, 4, 13) + case.random.normal(size=count)).round(1)),
    )
    case.frame[name] = values
    case.leaks.append(name)


def missing_code(case):
    name, code = case.pick(
        ("age", 999), ("age", -9), ("creatinine", 99), ("lactate", -1), ("age", 0)
    )
    case.frame.loc[case.some(0.15), name] = code


def telling_gaps(case):
    gaps = case.some(np.where(case.died, 0.55, 0.04))
    columns = ["creatinine", "lactate"]
    case.frame[columns] = case.frame[columns].astype(object)
    case.frame.loc[gaps, columns] = case.pick(None, "NA", "Not done")


# Faults in the outcome.


def synonyms(case):
    words = case.pick(["Died", "Dead"], ["Died", "Dead", "Deceased"])
    died = case.died
    case.frame.loc[died, "status"] = case.random.choice(words, died.sum())
    case.truth |= {f"outcome-value:status:{word}": "events" for word in words}
    case.causes.append("Dead")


def unknown_outcomes(case):
    word = case.pick("Unknown", "Not recorded", "Lost", "9")
    case.frame.loc[case.some(0.4), "status"] = word
    case.truth[f"outcome-value:status:{word}"] = "unknown"
    case.causes.append(word)


def blank_survivors(case):
    alive = (case.frame["status"] == "Alive") & case.some(case.pick(0.5, 0.85, 1))
    case.frame.loc[alive, "status"] = case.pick(None, "NA")
    case.truth["blank_outcomes"] = "no-events"
    case.causes.append("“status” is blank")


def untimed_survivors(case):
    lacking = (case.frame["status"] == "Alive") & case.some(case.pick(0.45, 0.9, 1))
    case.truth |= {"lacks_time": "followed", "lacks-time:days, completed": "leave-out"}
    if case.pick(True, False):
        case.frame["last_contact"] = case.frame["days"].where(lacking)
        case.truth["lacks_time"] = "last_contact"
        case.leaks.append("last_contact")
    case.frame.loc[lacking, "days"] = case.pick(np.nan, 0, -1)
    case.causes.append("“days” gives no time")


def case_control(case):
    """Keeps every case, and a part of the others."""
    died = case.died
    prevalence = died.mean()
    words = case.pick(("case", "control"), ("Cases", "Controls"), ("Sepsis", "Healthy control"))
    case.frame = case.frame.assign(status=np.where(died, *words))[died | case.some(0.3)]
    case.ask(events=words[:1])
    case.truth["looks_sampled"] = lambda old: replace(
        old, question=replace(old.question, prevalence=prevalence)
    )
    case.causes.append("case-control")


# Faults in the rows. These come last, since they repeat all that is in a row.


def _identified(case):
    name = case.pick("patient_id", "PatientID", "MRN", "subject", "Pat no", "Kennung")
    numbers = case.random.permutation(len(case.frame)) + 1
    case.frame[name] = case.pick(numbers, 7 * numbers + 1000, [f"P{each:05}" for each in numbers])
    return name


def copies(case):
    if case.pick(True, True, False):
        _identified(case)
    case.frame = pd.concat([case.frame] * case.pick(2, 4), ignore_index=True)
    case.frame = case.frame.iloc[case.random.permutation(len(case.frame))]


def oversampled(case):
    case.frame = pd.concat([case.frame, *[case.frame[case.died]] * 2], ignore_index=True)
    case.truth["uneven_copies"] = "once"
    case.causes.append("repeat the patient")


def visits(case):
    """Survivors come back more often, and each visit measures the creatinine anew."""
    name = _identified(case)
    if case.pick(True, False):
        case.ask(patient=name)
    rows = 1 + case.random.poisson(np.where(case.died, 0.7, 4))
    frame = case.frame.loc[case.frame.index.repeat(rows)].reset_index(drop=True)
    turn = frame.groupby(name).cumcount()
    drift = np.where(turn, case.random.normal(0, 0.05, len(frame)), 0).round(2)
    measured = pd.to_numeric(frame["creatinine"], errors="coerce").between(0.2, 9)
    frame.loc[measured, "creatinine"] = frame["creatinine"][measured] + drift[measured]
    case.frame = frame.assign(**{case.pick("visit", "visit_day"): turn})
    case.truth["repeated_visits"] = "first-row"
    case.causes.append(name)


def endpoints(case):
    """A second row has each patient's relapse, which is commoner and earlier."""
    name = _identified(case)
    column, first, second = case.pick(("etype", "2", "1"), ("PARAMCD", "OS", "PFS"))
    relapse = case.frame.copy()
    relapsed = case.some(0.4)
    relapse.loc[relapsed, "status"] = "Died"
    if "days" in relapse:
        relapse.loc[relapsed, "days"] = np.ceil(relapse["days"][relapsed] * 0.3)
    parts = [case.frame.assign(**{column: first}), relapse.assign(**{column: second})]
    case.frame = pd.concat(parts, ignore_index=True)
    case.truth["repeated_endpoints"] = f"{column}={first}"
    case.causes.append(name)


# Faults in time. What comes after the moment of prediction gives the outcome away.


def _late_results(case, days):
    keys = np.arange(len(case.frame)) + 1
    case.frame["stay"] = keys
    parts = [
        pd.DataFrame({"stay": keys, "day": day, "test": "crp"}).assign(
            value=(50 + case.random.normal(0, 8, len(keys)) + 14 * case.died * (day > 30)).round()
        )
        for day in days
    ]
    return pd.concat(parts)


def late_window(case):
    case.tables["labs"] = _late_results(case, [0, 20, 60])
    until, unit = case.pick((90, ""), (90, "days"), (2160, "hours"))
    if unit == "hours":
        case.tables["labs"]["day"] *= 24
        case.tables["labs"] = case.tables["labs"].rename(columns={"day": "at"})
    step = Records(
        table="labs",
        key="stay",
        time="at" if unit == "hours" else "day",
        until=until,
        time_unit=unit,
        name="test",
        value="value",
        summaries=("last",),
    )
    landmark = case.pick(None, Visits(at=30.0))
    case.settings = replace(
        case.settings, preparation=Preparation(records=(step,), visits=landmark)
    )

    def from_the_start(old):
        cut = replace(step, until=0)
        return replace(old, preparation=replace(old.preparation, records=(cut,)))

    case.truth |= {"window_past_landmark": "cut", "ends_in_window": from_the_start}
    case.causes.append("labs")


def untimed_codes(case):
    keys = np.arange(len(case.frame)) + 1
    case.frame["stay"] = keys
    coded = case.some(np.where(case.died, 0.6, 0.1))
    case.tables["dx"] = pd.DataFrame({"stay": keys, "icd": np.where(coded, "R57.2", "I10")})
    groups = case.pick({}, {"Shock": ("R57*",)})
    step = Codes(table="dx", key="stay", code="icd", groups=groups)
    case.settings = replace(case.settings, preparation=Preparation(codes=(step,)))
    case.truth["no_window"] = "drop-table"
    case.causes.append("dx")


def undated_start(case):
    """Follow-up starts at entry, but the first visit of most who die comes long after that."""
    name = _identified(case)
    entry = pd.Timestamp("2020-01-13") + pd.to_timedelta(
        case.random.integers(0, 300, len(case.frame)), "D"
    )
    frame = case.frame.assign(entered=entry)
    later = frame.assign(seen=entry + pd.Timedelta(days=20))
    case.frame = pd.concat([frame.assign(seen=entry), later], ignore_index=True)
    case.ask(patient=name)
    case.settings = replace(
        case.settings, preparation=Preparation(visits=Visits(time="seen", at=10.0))
    )
    case.truth["from_first_visit"] = "entered"
    case.causes.append("first one")


OF_PREDICTORS = [leak, missing_code, telling_gaps]
OF_THE_OUTCOME = [synonyms, unknown_outcomes, blank_survivors, untimed_survivors, case_control]
OF_ROWS = [copies, oversampled, visits, endpoints]
OF_TIME = [late_window, untimed_codes, undated_start]
FAULTS = [*OF_PREDICTORS, *OF_THE_OUTCOME, *OF_TIME, *OF_ROWS]
NEED_FOLLOW_UP = (untimed_survivors, late_window, undated_start)


def planted(faults, seed):
    timed = any(each in NEED_FOLLOW_UP for each in faults) or bool(seed % 2)
    case = Case.clean(seed, timed and case_control not in faults)
    for fault in sorted(faults, key=FAULTS.index):
        fault(case)
    return case
