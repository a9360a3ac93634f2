"""Noticing that a validation's patients are ones that the models have learnt from."""

from dataclasses import replace

import numpy as np
import pandas as pd

from riskcore.arrays import Bools, Floats, Ints
from riskcore.cohort.cohort import Cohort
from riskcore.inputs.table import find_column, has_column
from riskcore.notices import Notice, of_counts
from riskcore.stats.sampling import Sampling
from riskcore.study.external.new_cohort import RowChoice
from riskcore.study.external.rounded_copies import Rounded
from riskcore.study.study import Separate, Study

_CHANCE_ERRORS = 3.0
_SURE_ERRORS = 5.0
_STRANGERS = 500  # pairs, which show how far two patients agree by chance
_NEAR = 0.1  # standard deviations
_TOO_ALIKE = 0.5  # where so many rows have a twin, an overlap cannot be told from chance


def overlap(
    study: Study, cohort: Cohort, training: Cohort | None, recalibration: Cohort | None
) -> list[Notice]:
    """Compares rows with the earlier patients where they are at hand, and else totals."""

    def shared(earlier: Cohort | None) -> int:
        if earlier is None:
            return 0
        again = Namesakes(study, earlier).among(names_in(study, cohort), cohort.frame)
        again = again | Rounded(earlier.frame).among(cohort.frame)
        return max(_shared(cohort, earlier), int(again.sum()))

    trained = shared(training)
    # Patients who only approved a published model left its risks as they were.
    recalibrated = shared(recalibration) if study.recalibration else 0
    counts = {
        "training_patients": trained or _as_in_training(study, cohort),
        "recalibration_patients": recalibrated or _as_in_recalibration(study, cohort),
    }
    return of_counts(counts)


def separateness(
    study: Study, training: Cohort | None, recalibration: Cohort | None, rows: RowChoice
) -> Separate:
    """Says how it is known that a cohort in which no overlap was found has none, if it is known."""

    def is_checked(earlier: Cohort | None) -> bool:
        return earlier is not None and chance_of_a_twin(_whole_rows(earlier)) < _TOO_ALIKE

    untrained = not study.training or rows.left_out or is_checked(training)
    if untrained and (not study.recalibration or is_checked(recalibration)):
        return "found"
    return "said" if rows.external else ""


def names_in(study: Study, cohort: Cohort) -> pd.Series:
    """The patients' identifiers, or "" where there is none."""
    table, name = cohort.table, study.identifier
    if name not in table.frame:
        if not has_column(table, name):
            return pd.Series("", range(len(cohort)))
        name = find_column(table, name)
    return table.texts(name).iloc[cohort.rows].astype("str").fillna("").reset_index(drop=True)


class Namesakes:
    """Knows a cohort's patients again by their identifiers, though a column was rounded or worked out anew.

    Files often number their rows from 1, so equal identifiers count only if their values mostly agree too.
    """

    def __init__(self, study: Study, cohort: Cohort) -> None:
        names = names_in(study, cohort).str.casefold()
        self._rows = pd.Series(names.index, names)[((names != "") & ~names.duplicated()).to_numpy()]
        self._frame = cohort.frame

    def has(self, names: pd.Series) -> pd.Series:
        return names.str.casefold().isin(self._rows.index)

    def among(self, names: pd.Series, values: pd.DataFrame) -> Bools:
        rows = self._rows.reindex(names.str.casefold()).to_numpy(float)
        if not (known := ~np.isnan(rows)).any():
            return known
        own = self._agreement(values[known], rows[known].astype(int))
        random = np.random.default_rng(0)
        strangers = values[known].iloc[random.integers(known.sum(), size=_STRANGERS)]
        chance = self._agreement(strangers, random.integers(len(self._frame), size=_STRANGERS))
        needed = max((1 - chance.mean()) / 2, _SURE_ERRORS * chance.std() / np.sqrt(len(own)))
        return known & bool(own.mean() - chance.mean() > needed)

    def _agreement(self, values: pd.DataFrame, rows: Ints) -> Floats:
        """For each pair of patients, the share of predictors in which they are all but equal."""
        agree = []
        for name, column in self._frame.items():
            mine, theirs = values[name], column.iloc[rows]
            if column.dtype.kind == "f":
                near = _NEAR * np.nan_to_num(column.std())
                agree.append(np.isclose(mine.astype(float), theirs, 0, near, equal_nan=True))
            else:
                texts = (each.astype("str").fillna("").to_numpy() for each in (mine, theirs))
                agree.append(np.equal(*texts))
        return np.asarray(np.mean(agree, axis=0))


def row_hashes(frame: pd.DataFrame) -> pd.Series:
    """Equal for rows with the same values, in the same order of columns."""

    def plain(values: pd.Series) -> pd.Series:
        if values.dtype.kind in "fib":
            return values.astype(float).fillna(np.inf) + 0.0
        return values.astype("str").fillna("")

    columns = {at: plain(values) for at, (_, values) in enumerate(frame.items())}
    return pd.util.hash_pandas_object(pd.DataFrame(columns), index=False)


def chance_of_a_twin(known: pd.Series) -> float:
    """How often a new patient's row would equal one of these, going by how often they equal each other."""
    return float((known.duplicated(keep=False).sum() + 1) / (len(known) + 2))


def _whole_rows(cohort: Cohort) -> pd.Series:
    return row_hashes(pd.concat([cohort.frame, pd.Series(cohort.outcome.event)], axis=1))


def _shared(cohort: Cohort, earlier: Cohort) -> int:
    """Counts the rows that both have, less those that would be alike by chance."""
    known = _whole_rows(earlier)
    chance = chance_of_a_twin(known)
    found = int(_whole_rows(cohort).isin(known).sum())
    expected = chance * len(cohort)
    if found <= expected + _CHANCE_ERRORS * np.sqrt(expected * (1 - chance)):
        return 0
    return found if chance < 0.05 else round((found - expected) / (1 - chance))


def _as_in_training(study: Study, cohort: Cohort) -> int:
    """Finds the whole training cohort, in any order, among the rows that meet the keep conditions."""
    if not study.training:
        return 0
    described = study.description
    table = study.settings.recipe.apply(cohort.table, ())
    inside = np.ones(len(cohort), dtype=bool)
    for failing in table.outside.values():
        inside &= ~failing[cohort.rows]
    counts = (int(inside.sum()), int(cohort.outcome.event[inside].sum()))
    if counts != (described.patients, described.events):
        return 0
    outcome = cohort.outcome.take(inside)
    if prevalence := study.question.prevalence:
        outcome = replace(outcome, sampling=Sampling.to_prevalence(outcome.event, prevalence))
    weight = outcome.share if study.question.is_sampled else outcome.unweighted.share
    return counts[0] * described.profile.describes(cohort.frame[inside], weight)


def _as_in_recalibration(study: Study, cohort: Cohort) -> int:
    if (update := study.update) is None or len(cohort) != update.after.patients:
        return 0
    same = np.allclose([cohort.rate(each) for each in study.question.axis], update.rates)
    mean = (cohort.outcome.share * study.scorer.risk(study.chosen, cohort.frame)[:, 0]).mean()
    # Recalibration made these patients' mean risk equal to their event rate.
    return len(cohort) if same and np.isclose(mean, update.rates[0], rtol=1e-6) else 0
