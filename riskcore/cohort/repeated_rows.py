"""Finding the rows that are one patient, and telling visits from admissions, endpoints and copies."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Ints
from riskcore.cohort.cohort import Cohort
from riskcore.cohort.excluded_columns import (
    FEWEST_IDENTIFIED,
    is_identifier_name,
    is_patient_name,
    is_visit_name,
)
from riskcore.inputs.table import Table
from riskcore.inputs.values import count_distinct
from riskcore.stats.outcome import TimeToEvent
from riskcore.stats.percentiles import FEWEST_PATIENTS
from riskcore.stats.ranking import auc
from riskcore.stats.splitting import group_codes

_ALIKE = 0.95  # of the patients with several rows, for a thing to count as true of them all
_SAMPLE = 5000  # rows
_ENOUGH = 200  # patients
_MOST_ENDPOINTS = 10
_TELLING_COLUMNS = 4  # measurements, for rows that agree on them to be one patient's
_MOST_ROWS_EACH = 50  # of a patient, on average, under an identifier whose name does not show it
_TELLING_BY_CHANCE = 8  # groups with mixed outcomes that chance would give, for their lack to show


@dataclass(frozen=True)
class Repeats:
    """What the rows of one patient have in common, under one way of telling patients apart."""

    cohort: Cohort
    patients: Ints  # each row's, numbered from 0

    @cached_property
    def several(self) -> Bools:
        """For each patient, whether they have more than one row."""
        return np.bincount(self.patients) > 1

    @cached_property
    def _rows(self) -> pd.DataFrame:
        outcome = self.cohort.outcome
        time = outcome.time if isinstance(outcome, TimeToEvent) else 0.0
        return pd.DataFrame({"patient": self.patients, "event": outcome.ended, "time": time})

    @cached_property
    def differ_in_outcome(self) -> bool:
        """Whether several patients have rows with different outcomes or follow-up."""
        differs = np.bincount(self._rows.drop_duplicates()["patient"]) > 1
        return bool(differs.sum() >= FEWEST_PATIENTS)

    @cached_property
    def share_an_outcome(self) -> bool:
        """Whether a patient's rows are one history. The outcomes of new admissions would sometimes differ."""
        own = self._rows.groupby("patient")
        if self.cohort.question.time:
            # One follow-up in every row, or any event in the latest alone.
            is_early = self._rows["time"] < own.time.transform("max")
            early_event = np.bincount(self.patients, is_early & self._rows["event"]) > 0
            alike = ~early_event & ((own.time.nunique() == 1) | (own.event.sum() <= 1)).to_numpy()
        else:
            alike = (own.event.nunique() == 1).to_numpy()
        # Two rows without a rare event are alike by chance, so only patients with the event can tell.
        telling = self.several & own.event.any().to_numpy()
        return bool(telling.sum() >= FEWEST_PATIENTS and alike[telling].mean() >= _ALIKE)

    def end_with_the_event(self, when: str) -> bool:
        """Whether the event is marked on a patient's last row alone."""
        order = self.cohort.column(when).groupby(self.patients).rank(ascending=False).to_numpy()
        marked = self.cohort.outcome.event & self.several[self.patients]
        return bool(marked.sum() >= FEWEST_PATIENTS and (order[marked] == 1).mean() >= _ALIKE)

    @cached_property
    def when(self) -> str | None:
        """The column that puts a patient's rows in order."""
        table, question = self.cohort.table, self.cohort.question
        patients = pd.Series(self.patients, table.frame.index[self.cohort.rows])
        return visit_time(table, [n for n in table.inputs if n not in question.roles], patients)

    @property
    def are_intervals(self) -> bool:
        """Whether each row starts where another of its patient stops, so that they share one clock."""
        if not self.when or (start := self.cohort.column(self.when)).dtype.kind != "f":
            return False
        later = (start > start.groupby(self.patients).transform("min")).to_numpy()
        stops = pd.MultiIndex.from_frame(self._rows[["patient", "time"]])
        starts = pd.MultiIndex.from_arrays([self.patients[later], start[later]])
        return bool(later.any() and starts.isin(stops).mean() >= _ALIKE)

    def share_their_values(self, but: str | None) -> bool:
        """Whether nearly all measurements are the same in each of a patient's rows."""
        frame = self.cohort.frame.drop(columns=[but] if but else [], errors="ignore")
        return self.agree_in(_measurements(frame) or list(frame.columns))

    def agree_in(self, names: list[str]) -> bool:
        """Whether nearly all of these predictors are the same in each of a patient's rows."""
        repeating = np.flatnonzero(self.several)[:_ENOUGH]
        rows = np.flatnonzero(np.isin(self.patients, repeating))[:_SAMPLE]
        patients, own = np.unique(self.patients[rows], return_inverse=True)

        def is_constant(name: str) -> bool:
            codes = pd.factorize(self.cohort.frame[name].array[rows])[0]
            one = np.full(len(patients), -1)
            np.maximum.at(one, own, codes)
            varies = np.bincount(own, (codes >= 0) & (codes != one[own])) > 0
            return bool(len(patients) and np.mean(~varies) >= _ALIKE)

        return not names or bool(np.mean(list(map(is_constant, names))) >= 0.8)

    @cached_property
    def risks(self) -> dict[str, float]:
        """The risk if every row counts, and if each patient does once."""
        last = self._rows.sort_values(["event", "time"]).drop_duplicates("patient", keep="last")
        horizon = self.cohort.question.axis[0]
        once = self.cohort.outcome.take(last.index.to_numpy())
        return {"by_row": self.cohort.rate(horizon), "by_patient": once.rate(horizon)}

    @property
    def moves_the_risk(self) -> bool:
        """Whether those two differ by more than a chance number of rows would make them."""
        by_row, by_patient = self.risks.values()
        extra = np.bincount(self.patients) / len(self.patients) - 1 / len(self.several)
        by_chance = math.sqrt(by_patient * (1 - by_patient) * (extra @ extra))
        return bool(abs(by_row - by_patient) > max(2.5 * by_chance, 0.05 * by_patient))


def _measurements(frame: pd.DataFrame) -> list[str]:
    return [str(name) for name, each in frame.iloc[:2000].items() if count_distinct(each, 20) > 20]


def _mixed_outcomes(groups: Ints, event: Bools) -> tuple[int, float]:
    """How many groups hold both outcomes, and how many would if their rows were unrelated."""
    sizes, events = np.bincount(groups), np.bincount(groups, event)
    rate = event.mean()
    by_chance = 1 - rate**sizes - (1 - rate) ** sizes
    return int(((events > 0) & (events < sizes)).sum()), float(by_chance[sizes > 1].sum())


def _fixes_the_outcome(groups: Ints, event: Bools) -> bool:
    mixed, by_chance = _mixed_outcomes(groups, event)
    return by_chance >= _TELLING_BY_CHANCE and mixed <= 0.1 * by_chance


def identifier_in(cohort: Cohort) -> tuple[str, Ints] | None:
    """A column besides the patient column that repeats, and whose name or rows show it to be one."""
    table = cohort.table
    measured = _measurements(cohort.frame)
    found = []
    for name, column in table.sources.items():
        values = table.frame[name]
        if name in cohort.question.roles or column.computed or values.dtype.kind == "M":
            continue
        is_named = is_patient_name(name)
        if is_named or is_identifier_name(name):
            values = table.texts(name)
        elif not _could_number_patients(values.iloc[:_SAMPLE]):
            continue
        values = values.iloc[cohort.rows]
        numbers = pd.factorize(values)[0]  # many times as quick as on Python's strings
        patients = group_codes(np.where(numbers < 0, np.nan, numbers), len(values))
        assert patients is not None
        count = int(patients.max()) + 1
        if not FEWEST_IDENTIFIED <= count < len(patients):
            continue
        if (site := cohort.question.site) and _restarts_at(cohort, site, patients):
            continue
        is_named |= is_identifier_name(name) and 2 * count > len(patients)
        if is_named or _acts_as_one(cohort, values, patients, [n for n in measured if n != name]):
            found.append((not is_named, count if is_named else -count, name, patients))
    return min(found, key=lambda each: each[:3])[2:] if found else None


def _could_number_patients(values: pd.Series) -> bool:
    has_fractions = values.dtype.kind == "f" and (values.to_numpy() % 1 > 0).any()
    return not has_fractions and count_distinct(values) >= len(values) / _MOST_ROWS_EACH


def _restarts_at(cohort: Cohort, site: str, patients: Ints) -> bool:
    """Whether each site numbers its own patients: no number repeats within one, and the rows are unrelated."""
    pairs = pd.DataFrame({"site": cohort.column(site).to_numpy(), "patient": patients})
    return not (pairs.duplicated().any() or Repeats(cohort, patients).share_an_outcome)


def _acts_as_one(cohort: Cohort, values: pd.Series, patients: Ints, others: list[str]) -> bool:
    """Whether each value fixes the other measurements, or the outcome without ranking it, as no predictor would."""
    sizes = np.bincount(patients)
    if values.isna().mean() > 0.1 or sizes.max() > 0.1 * len(patients):
        return False
    if len(sizes) > 0.9 * len(patients) or sizes.mean() > _MOST_ROWS_EACH:
        return False
    event = cohort.outcome.ended
    if _fixes_the_outcome(patients, event):
        numbers = values.fillna(0).to_numpy() if values.dtype.kind == "f" else np.zeros(len(event))
        return bool(abs(auc(event, numbers, np.ones(len(event))) - 0.5) < 0.2)
    return len(others) >= 2 and Repeats(cohort, patients).agree_in(others)


def copies_in(cohort: Cohort) -> Ints | None:
    """Numbers the rows so that exact copies share a number. Patients who are alike by chance are none."""
    if not cohort.predictors:
        return None
    alike = pd.factorize(pd.util.hash_pandas_object(cohort.frame, index=False))[0]
    if alike.max() + 1 == len(alike):
        return None
    outcome = cohort.outcome
    measured = _measurements(cohort.frame)
    telling = (cohort.frame[measured].count(axis=1) >= min(len(measured), 3)).to_numpy()
    if not telling.any():
        return None
    mixed, by_chance = _mixed_outcomes(alike[telling], outcome.ended[telling])
    if mixed > 0.1 * by_chance or (by_chance < _TELLING_BY_CHANCE and len(measured) < 3):
        return None
    time = outcome.time if isinstance(outcome, TimeToEvent) else 0.0
    rows = pd.DataFrame({"alike": alike, "event": outcome.event, "time": time})
    same = rows.groupby(list(rows.columns), sort=False)
    # Rows with few measurements are also alike by chance, so they get as many copies as the others have.
    usual = same["event"].transform("size")[telling].groupby(outcome.event[telling]).median()
    turn = same.cumcount() // rows["event"].map(usual).fillna(1)
    numbers = same.ngroup().to_numpy() * len(rows) + np.where(telling, 0, turn).astype(np.int64)
    return pd.factorize(numbers)[0]


def near_copies_in(cohort: Cohort) -> Ints | None:
    """Numbers the patients of a file with no identifier, whose rows differ in only some of their values."""
    measured = _measurements(cohort.frame)
    if (runs := _runs_of_one_follow_up(cohort, measured)) is not None:
        return runs
    # One column that varies spoils only the set that holds it.
    for at in (0, _TELLING_COLUMNS, 2 * _TELLING_COLUMNS):
        names = measured[at : at + _TELLING_COLUMNS]
        if len(names) < _TELLING_COLUMNS:
            break
        values = cohort.frame[names]
        hashes = pd.util.hash_pandas_object(values, index=False).where(values.notna().all(axis=1))
        patients = group_codes(hashes, len(hashes))
        assert patients is not None
        is_telling = _fixes_the_outcome(patients, cohort.outcome.ended)
        if is_telling and Repeats(cohort, patients).share_their_values(but=None):
            return patients
    return None


def _runs_of_one_follow_up(cohort: Cohort, measured: list[str]) -> Ints | None:
    """Neighbouring rows that end in the event at the same time, and share a measurement such as the age."""
    outcome = cohort.outcome
    if not isinstance(outcome, TimeToEvent):
        return None
    goes_on = np.r_[False, (np.diff(outcome.time) == 0) & (outcome.ended[1:] == outcome.ended[:-1])]
    telling = goes_on & outcome.ended
    if telling.sum() < max(FEWEST_IDENTIFIED, 0.1 * outcome.ended.sum()):
        return None
    same = cohort.frame[measured].eq(cohort.frame[measured].shift())
    fixed = same.columns[(same[telling].mean() >= _ALIKE) & (same[~goes_on].mean() < 0.3)]
    return np.cumsum(~(goes_on & same[fixed].all(axis=1).to_numpy())) - 1 if len(fixed) else None


def joined(groupings: Sequence[Ints], rows: int) -> Ints:
    """Puts rows together that are together in any of the groupings, each numbered from 0.

    >>> joined([np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2])], 4).tolist()
    [0, 0, 0, 1]
    """
    if len(groupings) < 2:
        return groupings[0] if groupings else np.arange(rows)
    from scipy import sparse  # slow to load

    firsts = np.concatenate([np.unique(each, return_index=True)[1][each] for each in groupings])
    links = (np.ones(len(firsts)), (np.tile(np.arange(rows), len(groupings)), firsts))
    graph = sparse.coo_array(links, (rows, rows))
    return sparse.csgraph.connected_components(graph, False)[1].astype(np.int64)


def endpoint_column(cohort: Cohort, patients: Ints) -> str | None:
    """A column with a few values, of which most patients have each exactly once."""
    count = int(patients.max()) + 1

    def lists_endpoints(values: pd.Series) -> bool:
        return (
            1 < values.nunique() <= _MOST_ENDPOINTS
            and values.value_counts().loc[lambda counts: counts > 0].min() > 0.3 * count
            and not pd.DataFrame({"patient": patients, "value": values}).duplicated().any()
        )

    names = (n for n in cohort.table.inputs if not (n in cohort.question.roles or is_visit_name(n)))
    return next((name for name in names if lists_endpoints(cohort.column(name))), None)


def visit_time(table: Table, names: Iterable[str], patients: pd.Series) -> str | None:
    """A column that tells each patient's rows apart: dates, one with the name of a time, or a counter."""
    patients = patients.iloc[:_SAMPLE]
    rows = table.frame.loc[patients.index]
    kinds = {name: table.inputs[name].kind for name in names if name != patients.name}
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    timely = [n for n in kinds if kinds[n] == "date" or (n in numbers and is_visit_name(n))]
    timely = timely or [name for name in numbers if _counts(rows[name], patients)]
    alike = {n: pd.DataFrame({0: patients, 1: rows[n]}).duplicated().sum() for n in timely}
    best = min(alike, key=alike.__getitem__, default=None)
    return best if best and 2 * alike[best] < patients.duplicated().sum() else None


def _counts(values: pd.Series, patients: pd.Series) -> bool:
    """Whether a column numbers the rows of nearly every patient, from 0 or 1."""
    if values.min() not in (0, 1):
        return False
    own = values.groupby(patients, observed=True)
    numbered = (own.min() == values.min()) & (own.nunique() == own.size())
    return bool(numbered.mean() >= 0.8)
