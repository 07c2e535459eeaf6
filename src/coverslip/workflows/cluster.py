"""Spreads a batch over the workers of a Dask scheduler: its cases, and the pieces of each scan."""

import importlib.util
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from functools import partial
from typing import Any

import cv2

from coverslip.cases.layout import is_case
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.files.parallel import on_one_thread
from coverslip.report.batch_index import Row
from coverslip.workflows.batch_cases import Job, begin, despite_faults, finish, read

_CASES_AT_ONCE = 256
_MOST_SHARES = 256  # of one slide
_FEWEST_PIECES = 2  # in a share
_CONNECTING_SECONDS = 10


def on_cluster(jobs: Sequence[Job], address: str, progress: Progress) -> Iterator[Row]:
    """In the order of `jobs`. What a lost worker was doing is done again by another."""
    if not importlib.util.find_spec("distributed"):
        raise CoverslipError('--scheduler needs the "cluster" extra. In coverslip\'s folder: pip install ".[cluster]"')
    import dask
    from distributed import Client

    if address.startswith("tls://") and not dask.config.get("distributed.comm.tls.ca-file", None):
        raise CoverslipError(
            "Dask has no certificates for TLS on this machine. Write the tls.yaml that the manual gives."
        )
    try:
        client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise CoverslipError(f"No Dask scheduler answers at {address} ({error}). Check its address.") from error
    lost = CoverslipError(f"The scheduler at {address} was lost. Finished cases are kept: run the same command again.")
    pool = ThreadPoolExecutor(_CASES_AT_ONCE)  # its threads only wait
    try:
        progress("Waiting for a worker", 0, "")
        client.wait_for_workers(1)
        rows = [pool.submit(despite_faults, partial(_spread, client, -i), job) for i, job in enumerate(jobs)]
        for done, row in enumerate(as_completed(rows), 1):
            if row.result().status == "failed" and client.status != "running":
                raise lost
            progress("Analysing cases", done / len(jobs), f"{done} of {len(jobs)}")
        yield from (row.result() for row in rows)
    except OSError as error:
        raise lost from error
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        client.close()


def _spread(client: Any, priority: int, job: Job) -> Row:
    """Earlier cases go first, so that workers hold the findings of only a few slides."""

    def submit(step: Callable[..., Any], *arguments: Any) -> Any:
        return client.submit(_alone, step, *arguments, pure=False, priority=priority)

    row = begun = submit(begin, job).result()
    if not isinstance(begun, Row):
        survey = begun.in_short()
        pieces = begun.pieces
        size = max(_FEWEST_PIECES, math.ceil(len(pieces) / _MOST_SHARES))
        starts = range(0, len(pieces), size)
        shares = [submit(read, job.settings, survey, begun.options, pieces[i : i + size]) for i in starts]
        row = submit(finish, job, replace(begun, pieces=()), shares).result()
    if not is_case(job.out):
        raise CoverslipError(f"A worker wrote {job.out}, which this machine does not see. Use shared storage.")
    return row


def _alone(step: Callable[..., Any], *arguments: Any) -> Any:
    """A worker runs as many steps at once as it was given threads."""
    cv2.setNumThreads(1)
    with on_one_thread():
        return step(*arguments)
