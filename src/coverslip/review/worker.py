"""Long work for the pages, done one piece at a time."""

import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.files.reading import printable


class Worker:
    def __init__(self) -> None:
        self.progress: dict[str, dict[str, Any]] = {}  # of what waits, runs or has failed
        self._queue: queue.Queue[tuple[str, Callable[[Progress], object]]] = queue.Queue()
        self._adding = threading.Lock()
        threading.Thread(target=self._run, daemon=True).start()

    def is_busy(self, key: str) -> bool:
        return "stage" in self.progress.get(key, {})

    def add(self, key: str, work: Callable[[Progress], object]) -> None:
        with self._adding:
            if self.is_busy(key):
                raise CoverslipError("That has already been started.")
            self._report(key, "Waiting", 0, "")
        self._queue.put((key, work))

    def _report(self, key: str, stage: str, fraction: float, remark: str) -> None:
        self.progress[key] = {"stage": stage, "fraction": fraction, "remark": remark}

    def _run(self) -> None:
        while True:
            key, work = self._queue.get()
            try:
                work(partial(self._report, key))
                del self.progress[key]
            except Exception as error:  # the page must hear of it, and the next case must go on
                self.progress[key] = {"error": printable(str(error)) or repr(error)}
