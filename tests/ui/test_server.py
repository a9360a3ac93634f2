import logging

import pytest

from riskcore import InputError
from riskcore.ui.server.deployment import Deployment
from riskcore.ui.server.privacy import keep_values_out_of_logs


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1", "", None])
def test_an_address_beyond_loopback_needs_sign_in_or_the_flag(address):
    with pytest.raises(InputError, match="--sign-in"):
        Deployment().check(address)
    Deployment(unprotected=True).check(address)


def test_an_exception_is_logged_without_its_message(caplog):
    before = logging.getLogRecordFactory()
    value = "Ann Smith"
    keep_values_out_of_logs()
    try:
        float(value)
    except ValueError:
        logging.getLogger().exception("Uncaught")
    finally:
        logging.setLogRecordFactory(before)
    assert (
        "ValueError" in caplog.text and "test_server.py" in caplog.text and value not in caplog.text
    )
