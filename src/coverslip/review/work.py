"""Long work for the pages, done one piece at a time: analysing a case, and teaching a model."""

import json
import os
import queue
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.datasets.results import RESULT
from coverslip.files.reading import visible_files
from coverslip.inference.storage import CARD, read_card
from coverslip.review.edits import Lesson, Order
from coverslip.review.shelf import MODELS, NotFoundError, Shelf, safe_name
from coverslip.workflows.analysis import analyze
from coverslip.workflows.teaching import AGAINST_PARENT

TEACHING = "/teaching"  # its key among the cases' names, which cannot hold a slash
_ON_TRIAL = ".on-trial"  # models that have been taught and not yet adopted


class Worker:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self.progress: dict[str, dict[str, Any]] = {}  # of what waits, runs or has failed
        self._queue: queue.Queue[tuple[str, Callable[[Progress], object]]] = queue.Queue()
        self._training: subprocess.Popen[str] | None = None
        threading.Thread(target=self._run, daemon=True).start()

    def is_busy(self, key: str) -> bool:
        return "stage" in self.progress.get(key, {})

    def analyse(self, name: str, order: Order) -> None:
        folder, (model, assay) = self.shelf.folder(name), self.shelf.chosen(order.model, order.assay)
        if (folder / RESULT).exists():
            raise CoverslipError(f'The case "{name}" has been analysed. Add its photographs as a new case.')
        if not all(map(self.shelf.holds, visible_files(folder))):
            raise CoverslipError(f'The case "{name}" has a link that leads out of the served folder. Copy the file in.')

        def work(progress: Progress) -> None:
            try:
                analyze(
                    folder, model, assay=assay, info=order.info, scale=order.scale, mpp=order.mpp, progress=progress
                ).save(folder)
            except CoverslipError as error:  # the page has inputs where the command has options
                said = str(error).replace("--scale", '"Scale"').replace("--mpp", '"Microns per pixel"')
                raise CoverslipError(said.replace(f"{folder}{os.sep}", "")) from error

        self._add(name, work)

    def teach(self, lesson: Lesson) -> None:
        (model, assay), name = self.shelf.chosen(lesson.model, lesson.assay), safe_name(lesson.name)
        if any((self.shelf.root / place / name).exists() for place in (MODELS, _ON_TRIAL)):
            raise CoverslipError(f'There is already a model "{name}". Give the new one another name.')
        command = [sys.executable, "-m", "coverslip", "train", str(self.shelf.root), f"--minutes={lesson.minutes}"]
        command += [f"--out={self.shelf.root / _ON_TRIAL / name}", f"--from={model}" if model else f"--assay={assay}"]
        self._add(TEACHING, lambda progress: self._train(command, progress))

    def on_trial(self) -> list[dict[str, Any]]:
        return [
            {
                "name": card.parent.name,
                "quality": read_card(card.parent).quality.model_dump(),
                "against": json.loads(against.read_bytes())
                if (against := card.with_name(AGAINST_PARENT)).exists()
                else None,
            }
            for card in sorted((self.shelf.root / _ON_TRIAL).glob(f"[!.]*/{CARD}"))
        ]

    def settle(self, name: str, adopted: bool) -> None:
        if name not in (model["name"] for model in self.on_trial()):
            raise NotFoundError(f'There is no model "{name}" on trial.')
        if self.is_busy(TEACHING):
            raise CoverslipError("Wait until the teaching has ended.")
        if adopted:
            (self.shelf.root / MODELS).mkdir(exist_ok=True)
            (self.shelf.root / _ON_TRIAL / name).rename(self.shelf.root / MODELS / name)
        else:
            shutil.rmtree(self.shelf.root / _ON_TRIAL / name)

    def stop(self) -> None:
        if self._training:
            self._training.terminate()

    def _train(self, command: list[str], progress: Progress) -> None:
        """In a process of its own, which keeps torch and its memory out of the server."""
        pipes: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "errors": "replace"}
        with subprocess.Popen(command, text=True, **pipes) as self._training:
            said = ""
            for line in self._training.stderr or ():
                if step := re.fullmatch(r"(.+?): (\d+)% ?(.*)\n", line):
                    progress(step[1], int(step[2]) / 100, step[3])
                elif not line.startswith("warning:"):
                    said = line if line.startswith("error:") else (said + line)[-1000:]
        if self._training.returncode not in (0, 3):
            raise CoverslipError(said.removeprefix("error:").strip() or "The training was stopped.")

    def _add(self, key: str, work: Callable[[Progress], object]) -> None:
        if self.is_busy(key):
            raise CoverslipError("That has already been started.")
        self.progress[key] = {"stage": "Waiting", "fraction": 0, "remark": ""}
        self._queue.put((key, work))

    def _run(self) -> None:
        while True:
            key, work = self._queue.get()

            def report(stage: str, fraction: float, remark: str, key: str = key) -> None:
                self.progress[key] = {"stage": stage, "fraction": fraction, "remark": remark}

            try:
                work(report)
                del self.progress[key]
            except Exception as error:  # the page must hear of it, and the next case must go on
                self.progress[key] = {"error": str(error) or repr(error)}
