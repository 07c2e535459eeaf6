"""Teaches a model from the served folder's reviews. It is on trial until the user adopts or discards it."""

import json
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import coverslip
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.datasets.reviews import reviewed_cases
from coverslip.files.output import remove_scratch, replacing
from coverslip.files.reading import read_json
from coverslip.files.shipped import CARD
from coverslip.inference.card import ObjectCard
from coverslip.inference.storage import read_card
from coverslip.review.bodies import Adapting, Lesson
from coverslip.review.served_folder import MODELS, NotFoundError, ServedFolder, safe_name
from coverslip.review.worker import Worker
from coverslip.workflows.teaching import outcome

_KEY = "/teaching"  # among the cases' names, which cannot hold a slash
_ON_TRIAL = ".on-trial"
_STOPPED = "You stopped it."


class Teaching:
    def __init__(self, served: ServedFolder, worker: Worker) -> None:
        self._served = served
        self._worker = worker
        self._trials = served.root / _ON_TRIAL
        self._process: subprocess.Popen[str] | None = None
        self._stopped = threading.Event()
        remove_scratch([self._trials])

    def progress(self) -> dict[str, Any] | None:
        return self._worker.progress.get(_KEY)

    def start(self, lesson: Lesson) -> None:
        if not reviewed_cases(self._served.root):  # or the cases' folders would be read as labels
            raise CoverslipError("No field is marked as fully reviewed yet.")
        model, assay = self._served.chosen(lesson.model, lesson.assay)
        out = self._new_model(lesson.name)
        arguments = {"datasets": self._served.root, "start": model, "assay": assay, "minutes": lesson.minutes}
        self._add(lambda progress: self._train(arguments, out, progress))

    def adapt(self, adapting: Adapting) -> None:
        """It needs no torch and takes seconds, so it runs in the server."""
        model, _ = self._served.chosen(adapting.model, None)
        assert model  # since no assay was named
        cases = [self._served.case(name).stored.folder for name in adapting.cases]
        out = self._new_model(adapting.name)
        options = adapting.model_dump(include={"normal", "scale", "mpp"})
        self._add(lambda progress: coverslip.adapt(cases, model, out, progress=progress, **options))

    def adaptable_models(self) -> dict[str, dict[str, Any]]:
        models = {}
        for name, folder in self._served.models().items():
            with suppress(CoverslipError):  # choosing it for a case says what is wrong with it
                if isinstance(card := read_card(folder), ObjectCard):
                    models[name] = {"assay": card.assay.name, "flags": bool(card.assay.flagged)}
        return models

    def stop(self) -> None:
        self._stopped.set()
        if self._process:
            self._process.terminate()

    def on_trial(self) -> list[dict[str, Any]]:
        models = sorted(card.parent for card in self._trials.glob(f"[!.]*/{CARD}"))
        return [outcome(model) | {"problems": _problems(model)} for model in models]

    def settle(self, name: str, adopted: bool) -> None:
        if name not in (card.parent.name for card in self._trials.glob(f"[!.]*/{CARD}")):
            raise NotFoundError(f'There is no model "{name}" on trial.')
        if self._worker.is_busy(_KEY):
            raise CoverslipError("Wait until the teaching has ended.")
        model = self._trials / name
        if adopted:
            (self._served.root / MODELS).mkdir(exist_ok=True)
            model.rename(self._served.root / MODELS / name)
        else:
            shutil.rmtree(model)
        _problems_file(model).unlink(missing_ok=True)

    def _add(self, work: Callable[[Progress], object]) -> None:
        def unless_stopped(progress: Progress) -> None:
            if self._stopped.is_set():
                raise CoverslipError(_STOPPED)
            work(progress)

        if not self._worker.is_busy(_KEY):
            self._stopped.clear()
        self._worker.add(_KEY, unless_stopped)

    def _new_model(self, name: str) -> Path:
        name = safe_name(name)
        if (self._served.root / MODELS / name).exists() or (self._trials / name).exists():
            raise CoverslipError(f'There is already a model "{name}". Give the new one another name.')
        return self._trials / name

    def _train(self, arguments: dict[str, Any], out: Path, progress: Progress) -> None:
        """It works in a scratch folder, so a run that is stopped or killed leaves neither model nor checkpoint."""
        self._trials.mkdir(exist_ok=True)
        with replacing(out) as scratch:
            problems = self._run(arguments | {"out": scratch}, progress)
            _problems_file(out).write_text(json.dumps(problems))

    def _run(self, arguments: dict[str, Any], progress: Progress) -> list[dict[str, str]]:
        """In a process of its own, which keeps torch and its memory out of the server. Returns the data's problems."""
        command = [sys.executable, "-m", "coverslip.review.training_process", json.dumps(arguments, default=str)]
        error = "The teaching ended unexpectedly. Did the computer run out of memory?"
        problems = []
        progress("Reading the reviewed fields", 0, "")
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as self._process:
            if self._stopped.is_set():  # before there was a process to stop
                self._process.terminate()
            for line in self._process.stdout or ():
                message = json.loads(line)
                if "progress" in message:
                    progress(*message["progress"])
                elif "problems" in message:
                    problems = message["problems"]
                else:
                    error = message["error"]
        if self._process.returncode:
            raise CoverslipError(_STOPPED if self._stopped.is_set() else error)
        return problems


def _problems_file(model: Path) -> Path:
    """Beside the model, which is passed on, because a case's name can name a patient."""
    return model.with_name(f".{model.name}.problems.json")


def _problems(model: Path) -> list[dict[str, str]]:
    return read_json(_problems_file(model)) if _problems_file(model).exists() else []
