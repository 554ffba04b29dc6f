"""Where a sweep's jobs run: in this machine's processes, or on a Dask cluster."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager

from catgen.base.errors import InputError, SetupError

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60


@contextmanager
def open_executor(scheduler: str | None = None, jobs: int | None = None) -> Iterator[Executor]:
    """Jobs that have not started when the block ends are dropped."""
    if scheduler is not None and jobs is not None:
        raise InputError("--jobs is for this machine; with --scheduler, the cluster's workers set the pace")
    with _local(jobs) if scheduler is None else _cluster(scheduler) as executor:
        yield executor


@contextmanager
def _local(jobs: int | None) -> Iterator[Executor]:
    # Each kernel compiles and runs in processes of its own, forked from one warm compiler. A thread only drives them.
    pool = ThreadPoolExecutor(jobs or (len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    """The scheduler gives a lost worker's jobs to the others."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise SetupError("--scheduler needs Dask: pip install distributed") from None
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("--scheduler: the address is empty")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler: no Dask scheduler answers at {address}: {error}") from None
    try:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise SetupError(f"the Dask cluster at {address} has no workers") from None
        yield client.get_executor(pure=False)
    except KilledWorker as error:
        raise SetupError(f"a job kept losing its worker on the cluster at {address}: {error}") from None
    finally:
        client.close()
