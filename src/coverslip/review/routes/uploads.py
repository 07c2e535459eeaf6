"""Files that are sent for a new case, or to join one."""

from fastapi import FastAPI, Request, Response
from starlette.requests import ClientDisconnect

from coverslip.core.errors import CoverslipError
from coverslip.review.analysing import Analyses
from coverslip.review.bodies import Checking, NewCase
from coverslip.review.routes.answers import as_json
from coverslip.review.served_folder import ServedFolder
from coverslip.review.uploads import Uploads
from coverslip.review.worklist import Worklist


def add_uploads(app: FastAPI, served: ServedFolder, uploads: Uploads, worklist: Worklist, analyses: Analyses) -> None:
    @app.post("/api/check")
    def check(typed: Checking) -> Response:
        """What is wrong with a case's name, and which other cases its details recall."""
        try:
            refusal = None
            if typed.name:
                served.free_folder(typed.name)
        except CoverslipError as error:
            refusal = str(error)
        return as_json({"refusal": refusal, "related": worklist.related(typed.info, (), typed.but)})

    @app.post("/api/uploads")
    def begin() -> Response:
        return as_json({"key": uploads.begin()})

    @app.put("/api/uploads/{key}")
    async def receive(key: str, file: str, request: Request) -> Response:
        try:
            await uploads.receive(key, file, request.stream())
        except ClientDisconnect:
            return Response(status_code=400)
        return as_json({})

    @app.get("/api/uploads/{key}")
    def look_over(key: str, case: str = "") -> Response:
        arrivals = uploads.arrivals(key, case)
        elsewhere = worklist.related({}, arrivals.checksums, case)["files"]
        return as_json(arrivals.described() | {"elsewhere": elsewhere})

    @app.post("/api/uploads/{key}")
    def finish(key: str, case: NewCase) -> Response:
        analyses.check(case.order)
        name = uploads.finish(key, case)
        analyses.start(name, case.order)
        return as_json({"id": name})

    @app.delete("/api/uploads/{key}")
    def abandon(key: str) -> Response:
        uploads.abandon(key)
        return as_json({})
