import pytest

from riskcore.study.settings import Settings
from tests.editing.desk import ASKED, Desk, ward
from tests.simulate import as_csv


@pytest.fixture
def desk(workspace):
    return Desk(workspace, as_csv(ward()), Settings(question=ASKED))
