import signal
import sys
from itertools import count

import numpy as np
import pytest

from riskcore.preparation.grouping import grouped


@pytest.mark.parametrize(
    ("handler", "raised"),
    [(signal.default_int_handler, KeyboardInterrupt), (lambda *_: sys.exit(143), SystemExit)],
)
def test_a_signal_ends_the_query_as_it_would_any_other_work(handler, raised):
    def endless():
        for number in count():
            if number == 50:
                signal.raise_signal(signal.SIGINT)
            yield np.arange(1000), np.zeros(1000, np.int64), np.zeros(1000), np.zeros(1000)

    earlier = signal.signal(signal.SIGINT, handler)
    try:
        with pytest.raises(raised):
            grouped(endless(), ["count"])
    finally:
        signal.signal(signal.SIGINT, earlier)
