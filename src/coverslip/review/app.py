"""The review server's addresses."""

import importlib.util
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic_core import to_json

from coverslip.core.errors import CoverslipError
from coverslip.datasets.results import RESULT
from coverslip.files.reading import printable
from coverslip.files.review_log import REVIEW, ConflictError
from coverslip.images.photo import read_headers, read_photo
from coverslip.images.preview import fitted, jpeg
from coverslip.report.case_files import FILES
from coverslip.review.case import SIGNED
from coverslip.review.edits import Edit, Lesson, NewCase, Order, Signing
from coverslip.review.guard import MAX_PHOTOGRAPH_MB
from coverslip.review.shelf import NotFoundError, Shelf, safe_name
from coverslip.review.work import TEACHING, Worker

MAX_PHOTOGRAPHS = 5000  # in one case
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
    _add_review(app, shelf)
    _add_teaching(app, worker)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _add_cases(app: FastAPI, shelf: Shelf, worker: Worker) -> None:
    @app.get("/api/cases")
    def cases() -> Response:
        progress = dict(worker.progress)  # first, so that a case which ends meanwhile is asked about again
        listed = [row | {"progress": progress.get(row["id"])} for row in shelf.overviews()]
        limits = {"megabytes": MAX_PHOTOGRAPH_MB, "photographs": MAX_PHOTOGRAPHS}
        return _json(
            {"cases": listed, "models": list(shelf.models()), "assays": list(shelf.assays()), "limits": limits}
        )

    @app.post("/api/cases")
    def new_case(case: NewCase) -> Response:
        return _json({"id": shelf.new_case(case.name)})

    @app.put("/api/cases/{name}/photographs")
    async def upload(name: str, file: str, request: Request) -> Response:
        folder = shelf.folder(name)
        if (folder / RESULT).exists() or worker.is_busy(name):
            raise CoverslipError(f'The case "{name}" has been analysed. Add more photographs as a new case.')
        if sum(1 for _ in folder.iterdir()) >= MAX_PHOTOGRAPHS:
            raise CoverslipError(f"A case may have up to {MAX_PHOTOGRAPHS} photographs.")
        partial, path = folder / f".{secrets.token_hex(6)}", folder / safe_name(file)
        try:
            with partial.open("wb") as stream:
                async for chunk in request.stream():
                    stream.write(chunk)
            while (
                path.exists() or path.is_symlink() or path.name in (*FILES, REVIEW, SIGNED)
            ):  # two cameras may both have an IMG_1.jpg
                path = path.with_stem(f"{path.stem}+")
            partial.rename(path)
        finally:
            partial.unlink(missing_ok=True)
        return _json({"file": path.name})

    @app.post("/api/cases/{name}/analysis")
    def analyse(name: str, order: Order) -> Response:
        worker.analyse(name, order)
        return _json({})


def _add_review(app: FastAPI, shelf: Shelf) -> None:
    @app.get("/api/cases/{name}")
    def case(name: str, since: int | None = None) -> Response:
        return _json(shelf.case(name).everything() if since is None else shelf.case(name).state(since))

    @app.post("/api/cases/{name}/signatures")
    def sign(name: str, signing: Signing) -> Response:
        shelf.case(name).sign(signing.name, signing.comment, signing.seen)
        return _json(shelf.case(name).state(signing.seen))

    @app.post("/api/cases/{name}/{action}")
    def edit(name: str, action: Literal["edit", "undo", "redo"], edit: Edit) -> Response:
        opened = shelf.case(name)
        if action == "edit":
            opened.edit(edit.changes, edit.seen)
        else:
            opened.stored.log.step(action, edit.seen)
        return _json(opened.state(edit.seen))

    @app.get("/api/cases/{name}/fields/{number}/{kind}")
    def picture(name: str, number: int, kind: Literal["preview", "full", "evidence", "region"]) -> Response:
        stored = shelf.case(name).stored
        if not (content := stored.pictures.get(("preview" if kind == "full" else kind, number))):
            raise NotFoundError("There is no such picture.")
        if kind == "full" and (path := stored.photograph(number)):
            header = read_headers(path)[(stored.fields[number - 1].page or 1) - 1]
            content = jpeg(fitted(read_photo(path, header, _VIEWER_PIXELS).pixels, _VIEWER_PIXELS), 90)
        return Response(content, media_type="image/jpeg")

    @app.get("/api/cases/{name}/reports/{version}/{file}")
    def report(name: str, version: int, file: Literal["report.html", "report.pdf", "findings.csv"]) -> Response:
        """Version 0 is the model's own, and the others are signed."""
        stored = shelf.case(name).stored
        path = (stored.folder / SIGNED / str(version) if version else stored.folder) / file
        if version > len(stored.log.standing().signatures) or not (path.is_file() and shelf.holds(path)):
            raise NotFoundError("There is no such report.")
        if file == "report.html":
            return FileResponse(path, headers={"content-security-policy": _REPORT_POLICY})
        return FileResponse(
            path, filename=f"{safe_name(stored.folder.name)}-{f'signed-{version}' if version else 'draft'}{path.suffix}"
        )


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


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        mistake = error.errors()[0]
        return JSONResponse({"error": f"{mistake['loc'][-1]}: {mistake['msg']}."}, 422)
    if isinstance(error, OSError):
        return JSONResponse({"error": f"Nothing was saved: {error.strerror or error}."}, 507)
    status = 409 if isinstance(error, ConflictError) else 404 if isinstance(error, NotFoundError) else 400
    return JSONResponse({"error": printable(str(error))}, status)
