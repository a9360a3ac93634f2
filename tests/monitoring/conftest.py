import pytest

from tests.monitoring.clinic import WORSE, Clinic


@pytest.fixture
def clinic(icu, workspace):
    return Clinic(icu, workspace)


@pytest.fixture
def paused(clinic):
    clinic.both(WORSE)
    assert clinic.status.paused
    return clinic
