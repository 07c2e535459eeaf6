"""The case that is open at the microscope. There is one at a time, so that no field can go to another patient's."""

import secrets
import shutil
import threading
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from coverslip.cases import layout
from coverslip.cases.incoming import place_for
from coverslip.core.errors import CoverslipError
from coverslip.files.output import output_folder
from coverslip.files.reading import read_bytes, visible_files
from coverslip.images.case import is_field_file
from coverslip.inference.judging import Judge
from coverslip.review.analysing import Analyses
from coverslip.review.bodies import Order
from coverslip.review.served_folder import NotFoundError, ServedFolder
from coverslip.review.watching import Watching
from coverslip.workflows.analysis import judge_for
from coverslip.workflows.capturing import Capture, CaptureEndedError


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
        self._judge(order)
        with output_folder(folder) as scratch:
            (scratch / layout.ORDER).write_text(order.model_dump_json(), encoding="utf-8")
            (scratch / layout.CAPTURE).touch()
        return folder.name

    def open(self, name: str) -> OpenCapture:
        """With all the fields that it has so far."""
        folder = self._served.folder(name)
        with self._opening:
            if self._analyses.is_busy(name):
                raise CoverslipError(f'The case "{name}" is being analysed. Try again in a moment.')
            if layout.is_case(folder) or not (folder / layout.CAPTURE).exists():
                raise NotFoundError(f'The case "{name}" is not being captured.')
            self._close()
            order = self._order(folder)
            capture = Capture(self._judge(order), partial(place_for, folder))
            capture.add(self._files(folder))
            watching = Watching(self._served, name, capture)
            result = layout.stamp(folder / layout.RESULT)
            self._open = OpenCapture(secrets.token_hex(8), name, folder, result, order.info, capture, watching)
            return self._open

    def current(self, key: str) -> OpenCapture:
        opened = self._open
        if not opened or opened.key != key or self._analyses.is_busy(opened.name):
            raise CaptureEndedError
        if not opened.folder.is_dir() or layout.stamp(opened.folder / layout.RESULT) != opened.result:
            raise CaptureEndedError
        return opened

    def finish(self, key: str) -> bool:
        """Starts the analysis. A case without a field is removed instead, and that gives False."""
        opened = self.current(key)
        opened.watching.finish()
        self._close()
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

    def _judge(self, order: Order) -> Judge:
        model, assay = self._served.chosen(order.model, order.assay)
        return judge_for(model, assay, None, order.scale, order.mpp, None, False)

    def _files(self, folder: Path) -> list[Path]:
        return [file for file in visible_files(folder) if self._served.holds(file) and is_field_file(file)]

    def _order(self, folder: Path) -> Order:
        return Order.model_validate_json(read_bytes(folder / layout.ORDER))
