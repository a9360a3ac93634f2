"""Finding the recorded patients whom a version was trained or recalibrated on. Their outcomes would flatter it."""

import json

import numpy as np
import pandas as pd

from riskcore.arrays import Bools
from riskcore.cohort.cohort import Cohort
from riskcore.errors import InputError
from riskcore.monitoring.ledger import Ledger
from riskcore.monitoring.scope import Scope
from riskcore.study.external.overlap import Namesakes, names_in, row_hashes
from riskcore.study.external.rounded_copies import FEWEST_ROWS, Rounded
from riskcore.study.external.twins import beyond_chance
from riskcore.study.study import Study
from riskcore.study.updating.staleness import FROM_THE_LEDGER

_ONE_BY_CHANCE = 1e-4  # of a single row's twin
_NEAR = 0.2  # of the distance that chance would put between two samples' counts


def learnt_records(ledger: Ledger, scope: Scope) -> tuple[list[int], list[int]]:
    """The numbers of the records that show a training patient, and those that show a recalibration patient.

    Each record is checked once, and no correction makes such a patient a new one.
    """
    name = f"learnt:{scope.version.number}"
    checked, trained, recalibrated = json.loads(ledger.recall(name) or "[0, [], []]")
    newest = ledger.size()[0]
    if checked == newest or not (scope.study.training or scope.study.recalibration):
        return trained, recalibrated
    records = ledger.entries("records", rowid=range(checked + 1, newest + 1))
    records = records[records["model"].isin(scope.question_keys)]
    try:
        if len(records):
            values = _values(scope, records)
            trained += records.index[_of_training(scope, records, values)].tolist()
            recalibrated += records.index[_of_recalibration(scope, records, values)].tolist()
    except InputError:  # a damaged file of patients must not stop the monitoring
        return trained, recalibrated
    if scope.version.number:
        ledger.remember(name, json.dumps([newest, trained, recalibrated]))
    return trained, recalibrated


def _values(scope: Scope, records: pd.DataFrame) -> pd.DataFrame:
    study = scope.study
    frame = pd.DataFrame(scope.inputs(records), records.index, study.scorer.predictors, object)
    numbers = (name for name in study.scorer.predictors if study.schema[name].kind == "number")
    return frame.assign(**{n: pd.to_numeric(frame[n], errors="coerce") for n in numbers})


def _of_training(scope: Scope, records: pd.DataFrame, values: pd.DataFrame) -> Bools:
    study = scope.study
    if patients := scope.project.held_out(scope.version):
        from_the_ledger = study.provenance.file_name == FROM_THE_LEDGER
        return _among(study, patients[0], records, values, from_the_ledger)
    # A model file lists no patient, so only the whole cohort can be known again.
    described = study.description
    whole = [
        at
        for at, file in values.groupby(records["at"])
        if study.training
        and len(file) == described.patients
        and described.profile.describes(file, np.ones(len(file)))
    ]
    return records["at"].isin(whole).to_numpy()


def _of_recalibration(scope: Scope, records: pd.DataFrame, values: pd.DataFrame) -> Bools:
    """Patients who only approved a published model left its risks as they were, and are not among these."""
    study, own = scope.study, scope.version
    found = np.zeros(len(records), dtype=bool)
    if not study.recalibration:
        return found
    if scope.unstored:
        found |= _among(study, scope.unstored, records, values, False)
    # A recalibration builds on the earlier ones, so their files must not count when they are recorded later.
    so_far = (v for v in scope.versions if v.data == own.data and v.created <= own.created)
    chain = {version.recalibrated_on: version for version in so_far}
    for digest, version in chain.items():
        other = scope.project.study(version)
        patients = scope.project.recalibration_patients(version)
        if patients and other.recalibration and other.scorer.predictors == study.scorer.predictors:
            source = other.recalibrated_on and other.recalibrated_on.values.get("source")
            later = (records["at"] > version.created).to_numpy() | (digest == own.recalibrated_on)
            found |= later & _among(study, patients[0], records, values, source == FROM_THE_LEDGER)
    return found


def _among(
    study: Study, cohort: Cohort, records: pd.DataFrame, values: pd.DataFrame, same_names: bool
) -> Bools:
    """An equal row is the same patient if its identifier is too, or if it or its file's twins are beyond chance.

    The outcome plays no part, so that a wrong match takes away no particular kind of patient.
    """
    names = names_in(study, cohort)
    if same_names:
        return records["patient"].isin(names).to_numpy()
    known, rows = row_hashes(cohort.frame), row_hashes(values)
    alike = rows.isin(known)
    namesakes, again = Namesakes(study, cohort), pd.Series(False, records.index)
    for _, file in records[namesakes.has(records["patient"])].groupby("at"):
        again[file.index] = namesakes.among(file["patient"], values.loc[file.index])
    in_files = records["at"].map(records["at"].value_counts()) >= FEWEST_ROWS
    if in_files.any():
        rounded = Rounded(cohort.frame)
        for _, file in values[in_files].groupby(records["at"]):
            again[file.index] |= rounded.among(file)
    if not alike.any():
        return again.to_numpy()
    pairs = set(zip(names.str.casefold(), known, strict=True))
    named = [pair in pairs for pair in zip(records["patient"].str.casefold(), rows, strict=True)]
    counts = known.value_counts()
    own_twins = int(counts[counts > 1].sum())

    def holds_them(file: pd.Series) -> bool:
        twins = file[alike[file.index]]
        if beyond_chance(len(twins), len(file), own_twins, len(known)):
            return True
        # Where most rows have a twin, only the whole cohort shows.
        near = _NEAR * np.sqrt(counts).sum()
        if abs(len(twins) - len(known)) >= near:
            return False
        return bool(counts.sub(twins.value_counts(), fill_value=0).abs().sum() < near)

    with_twins = records["at"].isin(records["at"][alike & ~np.array(named)])
    files = [at for at, file in rows[with_twins].groupby(records["at"]) if holds_them(file)]
    unmistakable = _is_unmistakable(cohort.frame) & ~known.duplicated(keep=False).to_numpy()
    unique = rows.isin(known[unmistakable])
    return np.asarray(again | unique | np.array(named) | (alike & records["at"].isin(files)))


def _is_unmistakable(frame: pd.DataFrame) -> Bools:
    """The rows that no other patient would be expected to match, going by how common each value is."""
    chance = np.full(len(frame), float(len(frame)))
    for _, values in frame.items():
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        chance *= np.bincount(codes)[codes] / len(frame)
    return chance < _ONE_BY_CHANCE
