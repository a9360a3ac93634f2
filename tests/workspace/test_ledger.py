import sqlite3
from dataclasses import replace

import numpy as np
import pytest

from riskcore import InputError
from riskcore.study.training import train
from riskcore.study.updating import recalibrate
from riskcore.workspace.forms import record_one_outcome, record_one_patient
from riskcore.workspace.ledger import history, open_ledger
from riskcore.workspace.recent import recent_cohort, retraining
from tests.simulate import as_loaded
from tests.workspace.clinic import NEW, WORSE


def test_loading_a_file_twice_changes_nothing(clinic):
    first = clinic.patients(NEW), clinic.outcomes(NEW)
    before = history(clinic.project)
    second = clinic.patients(NEW), clinic.outcomes(NEW)
    assert [(each.added, each.unchanged) for each in (*first, *second)] == [(600, 0)] * 2 + [
        (0, 600)
    ] * 2
    assert history(clinic.project).equals(before)
    assert first[0].entries["risk"].to_numpy() == pytest.approx(
        clinic.study.predict(NEW)[f"risk_{clinic.study.chosen}"]
    )
    assert 0.02 < (first[0].entries["reason"] == "random_check").mean() < 0.08
    assert clinic.status.state == "answering"


def test_unknown_and_conflicting_identifiers_are_listed_and_nothing_is_imported(clinic):
    clinic.patients(NEW[:5])
    clinic.outcomes(NEW[:2].assign(**{"Died in hospital": "No"}))
    for load, message in (
        (lambda: clinic.outcomes(NEW[2:7]), "unknown.*“SIM-0006”, “SIM-0007”"),
        (lambda: clinic.patients(NEW[4:9].assign(Age=1)), "conflicts with the ledger.*“SIM-0005”"),
        (lambda: clinic.patients(NEW[5:9].assign(**{"Patient ID": "X"})), "conflicting rows.*“X”"),
        (lambda: clinic.outcomes(WORSE[:5]), "conflicts with the ledger.*“SIM-0002”"),
        (lambda: clinic.patients(NEW[5:9].assign(**{"Patient ID": None})), "is empty"),
    ):
        with pytest.raises(InputError, match=message):
            load()
    assert len(history(clinic.project)) == 7


def test_a_correction_is_a_new_entry(clinic):
    record_one_patient(clinic.project, clinic.study, "007", {"Age": 80.0}, correct=False)
    record_one_outcome(clinic.project, clinic.study, "007", "Yes", None, correct=False)
    record_one_outcome(clinic.project, clinic.study, "007", "No", None, correct=True)
    assert history(clinic.project)["patient"].tolist() == ["007"] * 3
    assert (clinic.status.counted, clinic.status.events) == (1, 0)
    with (
        pytest.raises(sqlite3.IntegrityError, match="append-only"),
        open_ledger(clinic.project, write=True) as ledger,
    ):
        ledger.database.execute("DELETE FROM outcomes")


def test_bad_outcomes_pause_one_version_and_an_update_starts_afresh(clinic):
    clinic.patients(WORSE[:500])
    clinic.outcomes(WORSE[:500])
    assert clinic.status.paused and clinic.status.oe_ratios[-1] > 3
    assert set(clinic.patients(WORSE[500:]).entries["reason"]) == {"model_paused"}
    recalibrated = recalibrate(
        clinic.study, recent_cohort(clinic.project, clinic.study, 400), "the ledger", slope=False
    ).study
    trained = clinic.study
    clinic.project.add_version(recalibrated, "recalibrated")
    assert not clinic.status.paused and clinic.monitoring.recorded == 0
    assert as_loaded(recalibrated).predict(NEW)["risk_tops"].mean() == pytest.approx(0.56, abs=0.04)
    upload, settings = retraining(clinic.project, clinic.study, 300)
    retrained, _ = train(upload, replace(settings, repeats=1, folds=2))
    assert (retrained.description.patients, retrained.required_columns) == (
        300,
        trained.required_columns,
    )


def test_outcomes_count_in_the_order_in_which_they_became_known(clinic):
    clinic.patients(NEW)
    clinic.outcomes(WORSE[500:])
    assert clinic.status.state == "paused"
    clinic.outcomes(
        NEW[:500].assign(
            **{
                "Died in hospital": np.where(
                    clinic.study.predict(NEW[:500])["decision"] == "flag", "Yes", "No"
                )
            }
        )
    )
    assert clinic.status.state != "paused"
