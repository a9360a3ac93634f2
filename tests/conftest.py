import gc
import json
import os
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import pytest
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from riskcore.cli.main import main
from riskcore.cohort.examples import EXAMPLES, heart_failure, intensive_care
from riskcore.exports.calculator import workbook
from riskcore.formats import writing
from riskcore.study.settings import Settings
from riskcore.study.training.train import Upload, train
from riskcore.workspace.workspace import Workspace
from tests import designs
from tests.monitoring.clinic import WORSE, Clinic
from tests.scoring import ward
from tests.simulate import as_loaded, trained


def pytest_collection_finish():
    """Spares the garbage collector from walking every imported module again and again."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Each core already has a worker. The variables reach the processes that tests start."""
    with threadpool_limits(1), pytest.MonkeyPatch.context() as patch:
        for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"):
            patch.setenv(variable, "1")
        yield


@pytest.fixture(scope="session", autouse=True)
def compiled_once(tmp_path_factory):
    """Where writing bytecode is off, each process that a test starts would compile pandas anew."""
    with pytest.MonkeyPatch.context() as patch:
        if os.environ.get("PYTHONDONTWRITEBYTECODE"):
            patch.delenv("PYTHONDONTWRITEBYTECODE")
            patch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.mktemp("bytecode")))
        yield


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """Scoring looks for a model's pause in the default workspace, which must not be the developer's."""
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
            patch.setenv(variable, str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def icu():
    """A yes/no study, whose tree has a split."""
    question = replace(EXAMPLES["icu"].question, exclude=("Sex",), subgroups=("Sex", "Age"))
    return trained(intensive_care(2000), Settings(question=question, folds=3))


@pytest.fixture(scope="session")
def heart():
    """A time-to-event study."""
    return trained(
        heart_failure(900),
        Settings(question=EXAMPLES["heart_failure"].question, folds=3, repeats=1),
    )


@pytest.fixture(scope="session")
def relapse():
    """A study with a competing event."""
    return trained(designs.relapse(1200), Settings(question=designs.RELAPSE, folds=3, repeats=1))


@pytest.fixture(scope="session")
def matched():
    """A case-control study."""
    return trained(designs.matched(400), Settings(question=designs.MATCHED, folds=3, repeats=1))


@pytest.fixture(scope="session")
def survey():
    """A study with a competing event and sampling weights."""
    return trained(designs.survey(2500), Settings(question=designs.SURVEY, folds=3, repeats=1))


@pytest.fixture(params=["relapse", "matched", "survey"])
def designed(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["icu", "heart"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def clinic(icu, workspace):
    return Clinic(icu, workspace)


@pytest.fixture
def paused(clinic):
    clinic.both(WORSE)
    assert clinic.status.paused
    return clinic


@pytest.fixture
def blank_charts(monkeypatch):
    """Builds a report's charts but saves them empty, for a test that reads only its words and cells.

    Laying charts out and painting them is most of the time that a report takes.
    """
    save = Figure.savefig
    monkeypatch.setattr(
        Figure,
        "savefig",
        lambda chart, file, **options: save(
            Figure(chart.get_size_inches()), file, **options | {"dpi": 10}
        ),
    )


@pytest.fixture
def short_calculator(monkeypatch):
    """Gives the calculator's workbook 5 rows of formulas, in place of 1,000."""
    monkeypatch.setattr(workbook, "_ROWS", (5,))


@dataclass
class Ended:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs the riskcore command in a folder of its own."""
    monkeypatch.chdir(tmp_path)
    for variable in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "data"))

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ended(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def german():
    """A study of awkward columns."""
    data = ward.ward().to_csv(index=False, sep=";", decimal=",").encode()
    return as_loaded(train(Upload("ward.csv", data), ward.SETTINGS)[0])


class Clock:
    def __init__(self):
        self.ahead = timedelta()

    def wait(self, days):
        self.ahead += timedelta(days)

    def now(self, zone):
        return datetime.now(zone) + self.ahead

    def day(self, days=0):
        return (self.now(UTC) + timedelta(days)).date().isoformat()


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(writing, "datetime", moved := Clock())
    return moved
