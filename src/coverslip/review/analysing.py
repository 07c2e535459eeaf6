"""Analyses the cases that are added in the browser, and mends those that have been analysed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from coverslip.cases.layout import ORDER, is_case
from coverslip.cases.result import CaseResult
from coverslip.core.errors import CoverslipError
from coverslip.core.progress import Progress
from coverslip.files.output import replacing
from coverslip.files.reading import visible_files
from coverslip.inference.judging import Judge
from coverslip.inference.storage import load_model, read_card
from coverslip.review.bodies import Mending, Order
from coverslip.review.letterhead import Letterhead
from coverslip.review.served_folder import ServedFolder
from coverslip.review.uploads import Uploads
from coverslip.review.worker import Worker
from coverslip.workflows.analysis import analyze, judge_for
from coverslip.workflows.mending import check_mending, judge_as_before, mend


class Analyses:
    def __init__(self, served: ServedFolder, worker: Worker, letterhead: Letterhead) -> None:
        self._served = served
        self._worker = worker
        self._letterhead = letterhead

    def progress(self) -> dict[str, dict[str, Any]]:
        return dict(self._worker.progress)

    def is_busy(self, name: str) -> bool:
        return self._worker.is_busy(name)

    def check(self, order: Order, earlier: CaseResult | None = None) -> Judge:
        """Refuses at once an order that no case could be analysed by. With its own model, a case keeps its rules."""
        model, assay = self._served.chosen(order.model, order.assay)
        rules = earlier.assay if earlier and model and order.model == self._model_of(earlier) else assay
        with _in_words_of_the_page(self._served.root):
            return judge_for(model, rules, None, order.scale, order.mpp, None, False)

    def start(self, name: str, order: Order) -> None:
        """The order is stored first, so that the next attempt starts from it if this one fails."""
        folder = self._served.folder(name)
        model, assay = self._served.chosen(order.model, order.assay)
        if is_case(folder):
            raise CoverslipError(f'The case "{name}" has been analysed. Open it, and choose "Analyse again".')
        self._refuse_links(folder)

        def work(progress: Progress) -> None:
            options: dict[str, Any] = order.model_dump(include={"info", "scale", "mpp"})
            with _in_words_of_the_page(folder):
                lab = self._letterhead.lab()
                analyze(folder, model, assay=assay, lab=lab, progress=progress, **options).save(folder)

        if not self._worker.is_busy(name):
            with replacing(folder / ORDER) as scratch:
                scratch.write_text(order.model_dump_json(), encoding="utf-8")
        self._worker.add(name, work)

    def mend(self, name: str, mending: Mending, uploads: Uploads | None = None) -> None:
        """Takes in the photographs that wait for the case. Its model and scale stay, unless `mending` has an order."""
        stored = self._served.case(name, mending.result).stored
        judge = self.check(mending.order, stored.result) if mending.order else self.judge_as_before(stored.result)
        self.forget(name)
        with _in_words_of_the_page(stored.folder):
            check_mending(stored, mending.remove, adds=bool(mending.files))
        if uploads and mending.files:
            uploads.join(mending.upload, name, mending.files)

        def work(progress: Progress) -> None:
            with _in_words_of_the_page(stored.folder):
                mend(stored, judge, mending.remove, self._letterhead.for_case(stored.result.lab), progress)

        self._worker.add(name, work)

    def forget(self, name: str) -> None:
        """Drops the failure of a case's last analysis. Refuses while one is under way."""
        if self._worker.is_busy(name):
            raise CoverslipError("The case is being analysed. Wait until that has ended.")
        self._worker.progress.pop(name, None)

    def judge_as_before(self, result: CaseResult) -> Judge:
        """The one that another photograph of this case is read by."""
        name = self._model_of(result)
        if result.options is None or (result.model_sha256 and not name):
            raise CoverslipError(
                f'The model that analysed this case, "{result.model_name}", is not here as it was. '
                'Choose "Analyse again" first.'
            )
        return judge_as_before(result, load_model(self._served.models()[name]) if name else None)

    def order_of(self, result: CaseResult) -> dict[str, Any]:
        """How a case was analysed, as far as a page can ask for that again."""
        options = result.options or {}
        mpp = None if result.scan else options.get("mpp")
        scale = None if result.scan or mpp else options.get("scale")
        if not result.model_sha256:
            assay = next((name for name in self._served.assays() if Path(name).name == result.assay_name), None)
            return {"assay": assay, "mpp": mpp}
        return {"model": self._model_of(result), "mpp": mpp, "scale": scale}

    def _model_of(self, result: CaseResult) -> str | None:
        for name, folder in self._served.models().items():
            with suppress(CoverslipError):  # another model that is damaged
                if read_card(folder).name == result.model_name and load_model(folder).checksum == result.model_sha256:
                    return name
        return None

    def _refuse_links(self, folder: Path) -> None:
        if not all(map(self._served.holds, visible_files(folder))):
            raise CoverslipError(
                f'The case "{folder.name}" has a link that leads out of the served folder. Copy the file in.'
            )


@contextmanager
def _in_words_of_the_page(folder: Path) -> Iterator[None]:
    """The page has inputs where the command has options."""
    try:
        yield
    except CoverslipError as error:
        said = str(error).replace("--scale", '"Scale"').replace("--mpp", '"Microns per pixel"')
        raise CoverslipError(said.replace(f"{folder}{os.sep}", "")) from error
