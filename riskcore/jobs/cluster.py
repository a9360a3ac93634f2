"""Where the fits of a run are done: here, on several cores, or on a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config

from riskcore.errors import InputError

_CONNECT_SECONDS = 5


@contextmanager
def spread_over(jobs: int | None, scheduler: str | None) -> Iterator[None]:
    """Has the fits inside it run on so many cores, or on a Dask cluster."""
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError("--jobs must be 1 or more, or -1 for every core.")
    if scheduler is None:
        # Without a limit, joblib would put large arrays of patients into temporary files.
        with parallel_config(n_jobs=jobs or 1, max_nbytes=None):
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
        with parallel_config(backend="dask", n_jobs=jobs or -1):
            yield
