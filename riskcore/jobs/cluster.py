"""Where the fits of a run are done: on this machine's cores, or on a Dask cluster."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

from joblib import Parallel, delayed, parallel_config

from riskcore.errors import InputError
from riskcore.jobs.cores import Cores
from riskcore.validation.running import Result, Task, one_thread, run_by

_CONNECT_SECONDS = 5


@contextmanager
def spread_over(jobs: int | None, scheduler: str | None) -> Iterator[None]:
    """Has the fits inside it run on so many cores, by default all, or on a Dask cluster."""
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError("--jobs must be 1 or more, or -1 for every core.")
    most = None if jobs == -1 else jobs
    if scheduler is None:
        with closing(Cores(most)) as cores, run_by(cores, most), one_thread():
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A cluster needs Dask. Start the command with: uv run --extra cluster riskcore, "
            'or install it with: pip install "dask[distributed]"'
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, RuntimeError):
        raise InputError(
            f"No Dask scheduler answers at “{scheduler}”. Check the address, and that it is running."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The Dask cluster at “{scheduler}” has no workers. Start some."
            ) from None
        threads = most or sum(client.nthreads().values())
        with parallel_config(backend="dask", n_jobs=jobs or -1), run_by(_through_joblib, threads):
            yield


def _through_joblib(
    fit: Callable[[Task], Result], tasks: Sequence[Task], _: float
) -> Iterator[Result]:
    """A cluster looks after its own memory."""
    return Parallel(return_as="generator", batch_size=1)(map(delayed(fit), tasks))
