"""A later extract that is written, or defined, otherwise than the one that a model was trained on."""

import numpy as np
import pandas as pd
import pytest

from riskcore.editing.files import sorted_out
from riskcore.errors import InputError
from riskcore.monitoring.ledger import open_ledger
from riskcore.monitoring.scope import Scope
from riskcore.sources.bundles import TableFile
from riskcore.sources.files import cells_of
from riskcore.study.training.prepared_table import prepared_frame
from riskcore.study.training.train import Upload, train
from tests.monitoring.recording import record_patients
from tests.preparation.extracts import VISITS_ASKED, clinic_visits, files_of, settings_of
from tests.simulate import Trained, as_csv, as_loaded, trained

RANDOM = np.random.default_rng(0)
CREATININE = RANDOM.lognormal(4.5, 0.4, 400).round()
STAYS = pd.DataFrame(
    {
        "stay": np.arange(400) + 1000,
        "admitted": pd.Timestamp("2023-01-01 08:00") + pd.to_timedelta(np.arange(400), "D"),
        "age": RANDOM.integers(30, 90, 400),
        "died": (np.log(CREATININE) + RANDOM.normal(0, 0.3, 400) > 4.7) * 1,
    }
)
LABS = pd.DataFrame(
    {
        "stay": STAYS.stay,
        "taken": STAYS.admitted + pd.Timedelta(hours=3),
        "test": "cr",
        "value": CREATININE,
        "unit": "µmol/L",
    }
)
DX = pd.DataFrame({"stay": STAYS.stay[1::3], "icd": "E11.9"})
RECORDS = {
    "table": "labs",
    "key": "stay",
    "time": "taken",
    "origin": "admitted",
    "name": "test",
    "value": "value",
    "unit": "unit",
    "until": 48,
    "summaries": ["max"],
}
CODES = {"table": "dx", "key": "stay", "code": "icd", "groups": {"Diabetes": ["E11*"]}}
KNOWN_IN_TIME = [{"doubt": "no_window", "answer": "as_it_is", "about": "dx"}]
DAY_FIRST, MONTH_FIRST = "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"
SECOND_OF_MARCH = [60]


def written(frame, form):
    dates = frame.select_dtypes("datetime")
    return frame.assign(**{name: dates[name].dt.strftime(form) for name in dates})


def learnt(form="%Y-%m-%d %H:%M"):
    settings = settings_of(
        {"records": [RECORDS], "codes": [CODES]},
        {"outcome": "died", "events": ["1"]},
        answers=KNOWN_IN_TIME,
    )
    tables = files_of({"labs": written(LABS, form), "dx": DX})
    upload = Upload("stays.csv", as_csv(written(STAYS, form)), tables=tables)
    study, held_out = train(upload, settings)
    return Trained(STAYS, upload, as_loaded(study), held_out)


@pytest.fixture(scope="module")
def iso():
    return learnt()


@pytest.fixture(scope="module")
def british():
    return learnt(DAY_FIRST)


def scored(made, stays=STAYS, labs=LABS, dx=DX):
    return made.study.predict(stays, tables={"labs": labs, "dx": dx})


def referred(result):
    return (result.reason == "check_input").tolist()


@pytest.mark.parametrize("form", [DAY_FIRST, MONTH_FIRST])
def test_a_file_that_proves_its_order_of_day_and_month_is_read_in_it(iso, form):
    result = scored(iso, written(STAYS, form), written(LABS, form))
    pd.testing.assert_frame_equal(result, scored(iso))


def test_one_patients_dates_take_the_order_of_training_or_are_not_guessed(iso, british):
    stay, labs = (written(each.loc[SECOND_OF_MARCH], DAY_FIRST) for each in (STAYS, LABS))
    right = scored(british).risk_regression[SECOND_OF_MARCH]
    np.testing.assert_allclose(scored(british, stay, labs).risk_regression, right)
    assert referred(scored(iso, stay)) == [True]
    with pytest.raises(InputError, match="day or the month could come first"):
        scored(iso, STAYS.loc[SECOND_OF_MARCH], labs)


def test_dates_in_the_opposite_order_to_trainings_give_the_right_risk_or_refer(british):
    result = scored(british, written(STAYS, MONTH_FIRST), written(LABS, MONTH_FIRST))
    wrong = ~np.isclose(result.risk_regression, scored(british).risk_regression)
    assert wrong.any()
    assert set(result.reason[wrong]) == {"check_input"}


def test_a_result_in_another_unit_refers_that_patient_alone(iso):
    labs = LABS.assign(unit="umol/l")
    labs.loc[3, ["value", "unit"]] = 4.1, "mg/dL"
    result, right = scored(iso, labs=labs), scored(iso)
    pd.testing.assert_frame_equal(result.drop(3), right.drop(3))
    assert result.reason[3] == "check_input"
    assert "a result in mg/dL" in result.decision_note[3]


def test_a_saved_model_knows_the_system_of_its_codes(iso):
    assert iso.study.schema.joined[1].meanings == {"E11*": "ICD-10 E11*"}
    listed = DX.assign(icd="250.00, E11.9")
    pd.testing.assert_frame_equal(scored(iso, dx=listed), scored(iso))


def test_a_table_of_codes_may_be_its_own_header_alone(iso):
    stay = STAYS.loc[SECOND_OF_MARCH]
    right = scored(iso).risk_regression[SECOND_OF_MARCH]
    np.testing.assert_allclose(scored(iso, stay, dx=DX[:0]).risk_regression, right)
    with pytest.raises(InputError, match="table “dx”: There is no column “icd”"):
        scored(iso, stay, dx=LABS[:0])


@pytest.mark.parametrize("header", [as_csv(DX[:0]), DX[:0].to_parquet()], ids=["CSV", "Parquet"])
def test_an_uploaded_header_is_known_by_its_columns(iso, header):
    files = [TableFile("a", header), *files_of({"b": LABS, "c": STAYS}).values()]
    upload = sorted_out(files, iso.study.settings.preparation.further)
    assert (upload.name, set(upload.tables)) == ("c.csv", {"labs", "dx"})


VISITS = clinic_visits()


def at_landmark(at=365, died="gone", ratio="marker / 2", rows=VISITS):
    formulas = [{"name": "died", "formula": died}, {"name": "ratio", "formula": ratio}]
    preparation = {"visits": {"time": "day", "at": at}, "derive": formulas}
    settings = settings_of(preparation, VISITS_ASKED | {"exclude": ["marker"]})
    return trained(rows.rename(columns={"died": "gone"}), settings)


@pytest.fixture(scope="module")
def first():
    return at_landmark()


@pytest.mark.parametrize(
    ("changes", "shared"),
    [({}, True), ({"at": 170}, False), ({"died": "gone and futime < 2000"}, False)],
)
def test_another_landmark_or_outcome_formula_is_another_question(workspace, first, changes, shared):
    first.project(workspace)
    project = at_landmark(rows=clinic_visits(seed=2), **changes).project(workspace)
    assert (len({each.question for each in project.versions()}) == 1) == shared


@pytest.mark.parametrize(("ratio", "reused"), [("MARKER/2.0", True), ("marker * 2", False)])
def test_a_recorded_input_is_not_taken_for_another_formulas(workspace, first, ratio, reused):
    new = clinic_visits(20, seed=1).drop(columns=["died", "futime"])
    record_patients(first.project(workspace), first.study, cells_of(new))
    second = at_landmark(ratio=ratio, rows=clinic_visits(seed=2))
    project = second.project(workspace)
    with open_ledger(project) as ledger:
        recorded = Scope.of(project, second.study).inputs(ledger.entries("records"))
    assert {("ratio" in each, "weight" in each) for each in recorded} == {(reused, True)}


def test_a_file_that_was_prepared_at_another_landmark_is_refused(first):
    settings = settings_of({"visits": {"time": "day", "at": 170}}, VISITS_ASKED)
    other, _ = prepared_frame(settings.recipe.apply(settings.table(as_csv(VISITS))))
    with pytest.raises(InputError, match="was prepared at 170 days"):
        first.study.predict(other)
