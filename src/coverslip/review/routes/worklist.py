"""The list of cases, its export, and its bin."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Response

from coverslip.cases import bin as the_bin
from coverslip.cases.layout import signed_numbers
from coverslip.core.errors import CoverslipError
from coverslip.files.reading import printable
from coverslip.review.analysing import Analyses
from coverslip.review.bodies import Binning, Listing, Order
from coverslip.review.offers import offers
from coverslip.review.routes.answers import as_json
from coverslip.review.served_folder import ServedFolder
from coverslip.review.worklist import Worklist
from coverslip.workflows.batch_index import refresh_index
from coverslip.workflows.exporting import write_export


def add_worklist(app: FastAPI, served: ServedFolder, worklist: Worklist, analyses: Analyses) -> None:
    @app.get("/api/cases")
    def cases(asked: Annotated[Listing, Query()]) -> Response:
        progress = analyses.progress()  # first, so that a case which ends meanwhile is asked about again
        listed = worklist.listed(asked)
        rows = [row | {"progress": progress.get(row["id"])} for row in listed["cases"]]
        return as_json(listed | {"cases": rows} | offers(served))

    @app.post("/api/cases/{name}/analysis")
    def analyse(name: str, order: Order) -> Response:
        analyses.start(name, order)
        return as_json({})

    @app.get("/api/export.csv")
    def export() -> Response:
        with tempfile.TemporaryDirectory() as scratch:
            table = Path(scratch) / "export.csv"
            write_export(served.root, served.folders(), table, worklist.overviews)
            content = table.read_bytes()
        headers = {"content-disposition": 'attachment; filename="export.csv"'}
        return Response(content, media_type="text/csv", headers=headers)


def add_bin(app: FastAPI, served: ServedFolder, analyses: Analyses) -> None:
    def follow_in_index() -> None:
        with suppress(CoverslipError, OSError):  # a batch's table that is open is written at the next start
            refresh_index(served.root)

    @app.post("/api/cases/{name}/bin")
    def move(name: str, binning: Binning) -> Response:
        folder = served.folder(name)
        if folder == served.root:
            raise CoverslipError("This case is the served folder itself, which cannot go into its own bin.")
        analyses.forget(name)
        binned = the_bin.move_to_bin(folder, binning.by, binning.reason)
        follow_in_index()
        return as_json({"key": binned.key})

    @app.get("/api/bin")
    def content() -> Response:
        return as_json({"cases": list(map(_described, the_bin.binned(served.root)))})

    @app.post("/api/bin/{key}")
    def restore(key: str) -> Response:
        folder = the_bin.restore(served.root, key)
        follow_in_index()
        return as_json({"id": folder.name})


def _described(case: the_bin.Binned) -> dict[str, Any]:
    described = {"key": case.key, "name": printable(case.folder.name), "signed": bool(signed_numbers(case.folder))}
    return described | {"identity": case.identity, "time": case.time, "by": case.by, "reason": case.reason}
