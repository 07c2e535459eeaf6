"""The review server."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from coverslip.cases.log import ConflictError, ReplacedError
from coverslip.core.errors import CoverslipError
from coverslip.files.reading import printable
from coverslip.review.analysing import Analyses
from coverslip.review.captures import Captures
from coverslip.review.letterhead import Letterhead
from coverslip.review.routes.assays import add_assays
from coverslip.review.routes.capture import add_captures
from coverslip.review.routes.case import add_case, add_slide
from coverslip.review.routes.mending import add_mending
from coverslip.review.routes.signing import add_letterhead, add_signing
from coverslip.review.routes.similar import add_similar
from coverslip.review.routes.teaching import add_teaching
from coverslip.review.routes.uploads import add_uploads
from coverslip.review.routes.worklist import add_bin, add_worklist
from coverslip.review.served_folder import NotFoundError, ServedFolder
from coverslip.review.similarity import SimilarCells
from coverslip.review.teaching import Teaching
from coverslip.review.uploads import Uploads
from coverslip.review.worker import Worker
from coverslip.review.worklist import Worklist

_STATUSES = {NotFoundError: 404, ConflictError: 409, ReplacedError: 412}
# Windows' registry often says text/plain, and a browser then refuses the page's scripts.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}


def application(served: ServedFolder, letterhead: Letterhead) -> FastAPI:
    worker = Worker()
    analyses = Analyses(served, worker, letterhead)
    teaching = Teaching(served, worker)
    worklist = Worklist(served, letterhead)
    uploads = Uploads(served)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        teaching.stop()

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    for kind in CoverslipError, OSError, RequestValidationError:
        app.add_exception_handler(kind, _refusal)
    add_worklist(app, served, worklist, analyses)
    add_captures(app, Captures(served, analyses), analyses)
    add_bin(app, served, analyses)
    add_uploads(app, served, uploads, worklist, analyses)
    add_mending(app, served, uploads, worklist, analyses)
    add_signing(app, served, worklist, letterhead)
    add_case(app, served)  # after those whose addresses its last one would match
    add_slide(app, served)
    add_similar(app, served, SimilarCells(analyses))
    add_letterhead(app, letterhead)
    add_teaching(app, teaching)
    add_assays(app, served)
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        mistake = error.errors()[0]
        return JSONResponse({"error": printable(f"{mistake['loc'][-1]}: {mistake['msg']}.")}, 422)
    if isinstance(error, OSError):
        return JSONResponse({"error": f"Nothing was saved: {error.strerror or error}."}, 507)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 400)
    return JSONResponse({"error": printable(str(error))}, status)
