"""The list of cases, its export, and adding to it."""

import tempfile
from pathlib import Path

from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect

from coverslip.review.analysing import Analyses
from coverslip.review.bodies import NewCase, Order, Upload
from coverslip.review.guard import MAX_PHOTOGRAPH_MB, MAX_SLIDE_MB, SLIDE_SUFFIXES
from coverslip.review.routes.answers import as_json
from coverslip.review.served_folder import ServedFolder
from coverslip.review.uploads import MAX_PHOTOGRAPHS, Uploads
from coverslip.review.worklist import Worklist
from coverslip.workflows.exporting import write_export

_LIMITS = {
    "megabytes": MAX_PHOTOGRAPH_MB,
    "photographs": MAX_PHOTOGRAPHS,
    "slide_megabytes": MAX_SLIDE_MB,
    "slide_suffixes": SLIDE_SUFFIXES,
}


def add_worklist(app: FastAPI, served: ServedFolder, worklist: Worklist, analyses: Analyses) -> None:
    @app.get("/api/cases")
    def cases() -> Response:
        progress = analyses.progress()  # first, so that a case which ends meanwhile is asked about again
        rows = [row | {"progress": progress.get(row["id"])} for row in worklist.rows()]
        return as_json(
            {"cases": rows, "models": list(served.models()), "assays": list(served.assays()), "limits": _LIMITS}
        )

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


def add_uploads(app: FastAPI, uploads: Uploads, analyses: Analyses) -> None:
    @app.post("/api/uploads")
    def begin(upload: Upload) -> Response:
        return as_json({"key": uploads.begin(upload.name)})

    @app.put("/api/uploads/{key}")
    async def receive(key: str, file: str, request: Request) -> Response:
        try:
            return as_json({"file": await uploads.receive(key, file, request.stream())})
        except ClientDisconnect:
            return Response(status_code=400)

    @app.post("/api/uploads/{key}")
    def finish(key: str, case: NewCase) -> Response:
        name = uploads.finish(key, case)
        analyses.start(name, case.order)
        return as_json({"id": name})

    @app.delete("/api/uploads/{key}")
    def abandon(key: str) -> Response:
        uploads.abandon(key)
        return as_json({})
