"""Works through many files on all cores, a few at a time."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from threadpoolctl import ThreadpoolController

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


class _OneBlasThread:
    """While any `each` runs, since BLAS's own threads spin after every product and take a third of the cores' time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    @functools.cached_property
    def _blas(self) -> ThreadpoolController:
        return ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = self._blas.limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


_one_blas_thread = _OneBlasThread()


def each(work: Callable[[Item], Answer], items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Answer]:
    """Like `map`, in threads: decoders and ONNX Runtime release the interpreter's lock."""
    _keep_freed_memory()
    threads = 1 if _alone.get() else min(cores(), _MOST_THREADS)
    with _one_blas_thread, ThreadPoolExecutor(threads) as pool:
        ahead = 2 * threads
        running: deque[Future[Answer]] = deque(pool.submit(work, item) for item in items[:ahead])
        for done in range(len(items)):
            answer = running.popleft().result()
            if done + ahead < len(items):
                running.append(pool.submit(work, items[done + ahead]))
            progress(stage, (done + 1) / len(items), f"{done + 1} of {len(items)}")
            yield answer
