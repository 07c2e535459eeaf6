"""The review server's addresses."""

import importlib.util
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from coverslip.core.errors import CoverslipError
from coverslip.files.reading import printable
from coverslip.files.review_log import ConflictError, ReplacedError
from coverslip.images.photo import read_headers, read_photo
from coverslip.images.preview import fitted, jpeg
from coverslip.review import deep_zoom
from coverslip.review.case import SIGNED
from coverslip.review.edits import Edit, Lesson, NewCase, Order, Signing, Upload
from coverslip.review.guard import MAX_PHOTOGRAPH_MB, MAX_SLIDE_MB, SLIDE_SUFFIXES
from coverslip.review.shelf import NotFoundError, Shelf, safe_name
from coverslip.review.uploads import MAX_PHOTOGRAPHS, Uploads
from coverslip.review.work import TEACHING, Worker

_STATUSES = {NotFoundError: 404, ConflictError: 409, ReplacedError: 412}
_VIEWER_PIXELS = 6e6
# A report has its own script. It runs apart from the server's pages, and can reach nothing.
_REPORT_POLICY = (
    "sandbox allow-scripts; default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)


def application(shelf: Shelf) -> FastAPI:
    worker = Worker(shelf)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        worker.stop()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    for kind in CoverslipError, OSError, RequestValidationError:
        app.add_exception_handler(kind, _refusal)
    _add_cases(app, shelf, worker)
    _add_uploads(app, Uploads(shelf), worker)
    _add_review(app, shelf)
    _add_slide(app, shelf)
    _add_teaching(app, worker)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _add_cases(app: FastAPI, shelf: Shelf, worker: Worker) -> None:
    @app.get("/api/cases")
    def cases() -> Response:
        progress = dict(worker.progress)  # first, so that a case which ends meanwhile is asked about again
        listed = [row | {"progress": progress.get(row["id"])} for row in shelf.overviews()]
        limits = {
            "megabytes": MAX_PHOTOGRAPH_MB,
            "photographs": MAX_PHOTOGRAPHS,
            "slide_megabytes": MAX_SLIDE_MB,
            "slide_suffixes": SLIDE_SUFFIXES,
        }
        return _json(
            {"cases": listed, "models": list(shelf.models()), "assays": list(shelf.assays()), "limits": limits}
        )

    @app.post("/api/cases/{name}/analysis")
    def analyse(name: str, order: Order) -> Response:
        worker.analyse(name, order)
        return _json({})


def _add_uploads(app: FastAPI, uploads: Uploads, worker: Worker) -> None:
    @app.post("/api/uploads")
    def begin(upload: Upload) -> Response:
        return _json({"key": uploads.begin(upload.name)})

    @app.put("/api/uploads/{key}")
    async def receive(key: str, file: str, request: Request) -> Response:
        try:
            return _json({"file": await uploads.receive(key, file, request.stream())})
        except ClientDisconnect:
            return Response(status_code=400)

    @app.post("/api/uploads/{key}")
    def finish(key: str, case: NewCase) -> Response:
        name = uploads.finish(key, case)
        worker.analyse(name, case.order)
        return _json({"id": name})

    @app.delete("/api/uploads/{key}")
    def abandon(key: str) -> Response:
        uploads.abandon(key)
        return _json({})


def _add_review(app: FastAPI, shelf: Shelf) -> None:
    @app.get("/api/cases/{name}")
    def case(name: str, since: int | None = None) -> Response:
        return _json(shelf.case(name).everything() if since is None else shelf.case(name).state(since))

    @app.post("/api/cases/{name}/signatures")
    def sign(name: str, signing: Signing) -> Response:
        shelf.case(name).sign(signing)
        return _json(shelf.case(name).state(signing.seen))

    @app.post("/api/cases/{name}/{action}")
    def edit(name: str, action: Literal["edit", "undo", "redo"], edit: Edit) -> Response:
        opened = shelf.case(name)
        if action == "edit":
            opened.edit(edit)
        else:
            opened.step(action, edit)
        return _json(opened.state(edit.seen))

    @app.get("/api/cases/{name}/fields/{number}/{kind}")
    def picture(name: str, number: int, kind: Literal["preview", "full", "evidence", "region"]) -> Response:
        stored = shelf.case(name).stored
        if not (content := stored.pictures.get(("preview" if kind == "full" else kind, number))):
            raise NotFoundError("There is no such picture.")
        if kind == "full" and (path := stored.photograph(number)):
            header = read_headers(path)[(stored.fields[number - 1].page or 1) - 1]
            content = jpeg(fitted(read_photo(path, header, _VIEWER_PIXELS).pixels, _VIEWER_PIXELS), 90)
        return _jpeg(content)

    @app.get("/api/cases/{name}/reports/{version}/{file}")
    def report(name: str, version: int, file: Literal["report.html", "report.pdf", "findings.csv"]) -> Response:
        """Version 0 is the model's own, and the others are signed."""
        stored = shelf.case(name).stored
        path = (stored.folder / SIGNED / str(version) if version else stored.folder) / file
        versions = [0, *(signature.number for signature in stored.log.standing().signatures)]
        if not (version in versions and path.is_file() and shelf.holds(path)):
            raise NotFoundError("There is no such report.")
        if file == "report.html":
            return FileResponse(path, headers={"content-security-policy": _REPORT_POLICY})
        return FileResponse(
            path, filename=f"{safe_name(stored.folder.name)}-{f'signed-{version}' if version else 'draft'}{path.suffix}"
        )


def _add_slide(app: FastAPI, shelf: Shelf) -> None:
    @app.get("/api/cases/{name}/slide/overview")
    def overview(name: str) -> Response:
        if not (content := shelf.case(name).stored.pictures.get(("overview", 0))):
            raise NotFoundError("There is no such picture.")
        return _jpeg(content)

    @app.get("/api/cases/{name}/slide/heat")
    def heat(name: str) -> Response:
        return _json(shelf.case(name).heat())

    @app.get("/api/cases/{name}/slide/tiles/{level}/{column}/{row}")
    def tile(name: str, level: int, column: int, row: int) -> Response:
        return _jpeg(deep_zoom.tile(shelf.case(name).stored.slide(), level, column, row))

    @app.get("/api/cases/{name}/slide/cut-outs/{x0}/{y0}/{x1}/{y1}")
    def cut_out(name: str, x0: int, y0: int, x1: int, y1: int, size: int) -> Response:
        return _jpeg(deep_zoom.cut_out(shelf.case(name).stored.slide(), (x0, y0, x1, y1), size))


def _add_teaching(app: FastAPI, worker: Worker) -> None:
    @app.get("/api/teaching")
    def teaching() -> Response:
        progress = worker.progress.get(TEACHING)
        return _json(
            {"progress": progress, "on_trial": worker.on_trial(), "possible": bool(importlib.util.find_spec("torch"))}
        )

    @app.post("/api/teaching")
    def teach(lesson: Lesson) -> Response:
        worker.teach(lesson)
        return _json({})

    @app.post("/api/teaching/{name}/{verdict}")
    def settle(name: str, verdict: Literal["adopt", "discard"]) -> Response:
        worker.settle(name, verdict == "adopt")
        return _json({})


def _json(content: Any) -> Response:
    return Response(to_json(content), media_type="application/json")


def _jpeg(content: bytes) -> Response:
    return Response(content, media_type="image/jpeg")


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        mistake = error.errors()[0]
        return JSONResponse({"error": f"{mistake['loc'][-1]}: {mistake['msg']}."}, 422)
    if isinstance(error, OSError):
        return JSONResponse({"error": f"Nothing was saved: {error.strerror or error}."}, 507)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    return JSONResponse({"error": printable(str(error))}, status)
