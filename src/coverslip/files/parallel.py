"""Works through many files on all cores, a few at a time."""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from coverslip.core.progress import Progress

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_MOST_THREADS = 8  # each may hold a decoded photograph
_LARGE_BLOCK = 2**24  # bytes
_alone = ContextVar("alone", default=False)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For work that is itself one of many, whose threads someone else has counted out."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


@functools.cache
def _keep_freed_memory() -> None:
    """glibc hands freed blocks back to the system, to be mapped again page by page, until it has freed a larger one.

    Without this one, that takes a tenth of the time of a case of photographs.
    """
    bytes(_LARGE_BLOCK)


def each(work: Callable[[Item], Answer], items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Answer]:
    """Like `map`, in threads: decoders and ONNX Runtime release the interpreter's lock."""
    _keep_freed_memory()
    threads = 1 if _alone.get() else min(cores(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        ahead = 2 * threads
        running: deque[Future[Answer]] = deque(pool.submit(work, item) for item in items[:ahead])
        for done in range(len(items)):
            answer = running.popleft().result()
            if done + ahead < len(items):
                running.append(pool.submit(work, items[done + ahead]))
            progress(stage, (done + 1) / len(items), f"{done + 1} of {len(items)}")
            yield answer
