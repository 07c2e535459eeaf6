"""The case that is open at the microscope. There is one at a time, so that no field can go to another patient's."""

import secrets
import shutil
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from coverslip.cases import layout
from coverslip.cases.incoming import place_for, waiting
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Reason
from coverslip.files.output import output_folder
from coverslip.files.reading import read_bytes, visible_files
from coverslip.images.case import is_field_file
from coverslip.review.analysing import Analyses
from coverslip.review.bodies import Mending, Order
from coverslip.review.served_folder import NotFoundError, ServedFolder
from coverslip.review.watching import Watching
from coverslip.workflows.capturing import Capture, CaptureEndedError
from coverslip.workflows.mending import kept_photographs


@dataclass(frozen=True, eq=False)
class OpenCapture:
    key: str  # which only the page that opened it knows
    name: str
    folder: Path
    result: layout.Stamp  # of the case's analysis when it was opened
    info: dict[str, str]
    capture: Capture
    watching: Watching


class Captures:
    def __init__(self, served: ServedFolder, analyses: Analyses) -> None:
        self._served = served
        self._analyses = analyses
        self._open: OpenCapture | None = None
        self._opening = threading.Lock()

    def create(self, name: str, order: Order) -> str:
        """Returns the name of the case's folder."""
        folder = self._served.folder_for(name, order.info)
        self._analyses.check(order)
        with output_folder(folder) as scratch:
            (scratch / layout.ORDER).write_text(order.model_dump_json(), encoding="utf-8")
            (scratch / layout.CAPTURE).touch()
        return folder.name

    def open(self, name: str) -> OpenCapture:
        """With all the fields that it has so far."""
        folder = self._served.folder(name)
        with self._opening:
            self._analyses.forget(name)
            self._close()
            result = layout.stamp(folder / layout.RESULT)
            capture, info = self._of_analysed(name) if result else self._of_new(folder)
            watching = Watching(self._served, name, capture)
            self._open = OpenCapture(secrets.token_hex(8), name, folder, result, info, capture, watching)
            return self._open

    def current(self, key: str) -> OpenCapture:
        opened = self._open
        if not opened or opened.key != key or self._analyses.is_busy(opened.name):
            raise CaptureEndedError
        if not opened.folder.is_dir() or layout.stamp(opened.folder / layout.RESULT) != opened.result:
            raise CaptureEndedError
        return opened

    def finish(self, key: str) -> bool:
        """Starts the analysis. A new case without a field is removed instead, and that gives False."""
        opened = self.current(key)
        opened.watching.finish()
        self._close()
        if opened.result:
            if waiting(opened.folder):
                self._analyses.mend(opened.name, Mending())
            return True
        if not any(visible_files(opened.folder)):
            shutil.rmtree(opened.folder)
            return False
        self._analyses.start(opened.name, self._order(opened.folder))
        return True

    def _close(self) -> None:
        if opened := self._open:
            self._open = None
            opened.watching.stop()
            opened.capture.close()

    def _of_new(self, folder: Path) -> tuple[Capture, dict[str, str]]:
        """A folder that she filled herself is none: it may hold her only copies, and a capture can delete."""
        if not (folder / layout.CAPTURE).exists():
            raise NotFoundError(f'The case "{folder.name}" is not being captured. Analyse it first.')
        order = self._order(folder)
        capture = Capture(self._analyses.check(order), partial(place_for, folder))
        capture.add([file for file in visible_files(folder) if self._served.holds(file) and is_field_file(file)])
        return capture, order.info

    def _of_analysed(self, name: str) -> tuple[Capture, dict[str, str]]:
        """The photographs that a reviewer has left out do not count towards the fields that it needs."""
        case = self._served.case(name)
        stored = case.stored
        if stored.result.scan:
            raise CoverslipError("A slide is a case by itself, and no field can be added to it.")
        case.catch_up()
        result = case.current()
        wanted = {field.file for field in result.fields if field.reason is not Reason.REVIEWER}
        analysed = [source for source in kept_photographs(stored, ()) if source.name in wanted]
        capture = Capture(self._analyses.judge_as_before(stored.result), partial(place_for, stored.folder), analysed)
        capture.add(waiting(stored.folder))
        return capture, {**result.info, "case": result.case}

    def _order(self, folder: Path) -> Order:
        return Order.model_validate_json(read_bytes(folder / layout.ORDER))
