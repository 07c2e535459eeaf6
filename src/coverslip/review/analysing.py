"""Analyses the cases that are added in the browser."""

import os
from typing import Any

from coverslip.cases.layout import ORDER, is_case
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.files.output import replacing
from coverslip.files.reading import visible_files
from coverslip.review.bodies import Order
from coverslip.review.letterhead import Letterhead
from coverslip.review.served_folder import ServedFolder
from coverslip.review.worker import Worker
from coverslip.workflows.analysis import analyze


class Analyses:
    def __init__(self, served: ServedFolder, worker: Worker, letterhead: Letterhead) -> None:
        self._served = served
        self._worker = worker
        self._letterhead = letterhead

    def progress(self) -> dict[str, dict[str, Any]]:
        return dict(self._worker.progress)

    def is_busy(self, name: str) -> bool:
        return self._worker.is_busy(name)

    def start(self, name: str, order: Order) -> None:
        """The order is stored first, so that the next attempt starts from it if this one fails."""
        folder = self._served.folder(name)
        model, assay = self._served.chosen(order.model, order.assay)
        if is_case(folder):
            raise CoverslipError(f'The case "{name}" has been analysed. Add its photographs as a new case.')
        if not all(map(self._served.holds, visible_files(folder))):
            raise CoverslipError(f'The case "{name}" has a link that leads out of the served folder. Copy the file in.')

        def work(progress: Progress) -> None:
            options: dict[str, Any] = order.model_dump(include={"info", "scale", "mpp"})
            try:
                lab = self._letterhead.lab()
                analyze(folder, model, assay=assay, lab=lab, progress=progress, **options).save(folder)
            except CoverslipError as error:  # the page has inputs where the command has options
                said = str(error).replace("--scale", '"Scale"').replace("--mpp", '"Microns per pixel"')
                raise CoverslipError(said.replace(f"{folder}{os.sep}", "")) from error

        if not self._worker.is_busy(name):
            with replacing(folder / ORDER) as scratch:
                scratch.write_text(order.model_dump_json(), encoding="utf-8")
        self._worker.add(name, work)
