import socket

import numpy as np
import psutil
import pytest
from distributed import LocalCluster

from riskcore import InputError
from riskcore.jobs.cluster import spread_over
from riskcore.study.training.train import train


def assert_same(held_out, trained):
    np.testing.assert_equal(held_out.risks, trained.held_out.risks)  # untested patients have NaN


@pytest.mark.slow
def test_a_cluster_gives_the_serial_results_even_if_a_worker_is_lost(icu):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        victims = [psutil.Process(cluster.workers[0].pid)]

        def lose_a_worker(done, _):
            if done > 0.2 and victims:
                victims.pop().kill()

        with spread_over(None, cluster.scheduler_address):
            study, held_out = train(icu.upload, icu.study.settings, lose_a_worker, resamples=3)
    assert not victims
    assert study.instability.refits == 3
    assert_same(held_out, icu)


@pytest.mark.slow
def test_an_unreachable_scheduler_is_named():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held but not listening, so nothing else can answer
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with (
            pytest.raises(InputError, match=f"No Dask scheduler answers at “{address}”"),
            spread_over(None, address),
        ):
            pass
