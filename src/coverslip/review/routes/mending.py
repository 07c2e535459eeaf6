"""Mending a case, and the other cases that bear on it."""

from fastapi import FastAPI, Response

from coverslip.cases.incoming import set_aside, waiting
from coverslip.review.analysing import Analyses
from coverslip.review.bodies import Mending
from coverslip.review.offers import offers
from coverslip.review.routes.answers import as_json
from coverslip.review.rows import checksums_of
from coverslip.review.served_folder import ServedFolder
from coverslip.review.uploads import Uploads
from coverslip.review.worklist import Worklist


def add_mending(app: FastAPI, served: ServedFolder, uploads: Uploads, worklist: Worklist, analyses: Analyses) -> None:
    @app.get("/api/cases/{name}/mending")
    def standing(name: str) -> Response:
        progress = analyses.progress().get(name)  # first, so that what ends meanwhile is asked about again
        return as_json({"progress": progress, "waiting": [path.name for path in waiting(served.folder(name))]})

    @app.get("/api/cases/{name}/mending/choices")
    def choices(name: str) -> Response:
        result = served.case(name).stored.result
        files = {field.file: field.id for field in ([] if result.scan else reversed(result.fields))}
        own = {"files": list(reversed(files.items())), "specimen": result.assay.title or result.assay.name}
        return as_json(offers(served) | own | {"order": analyses.order_of(result)})

    @app.post("/api/cases/{name}/mending")
    def mend(name: str, mending: Mending) -> Response:
        analyses.mend(name, mending, uploads)
        return as_json({})

    @app.delete("/api/cases/{name}/mending")
    def give_up(name: str) -> Response:
        analyses.forget(name)
        set_aside(served.folder(name))
        return as_json({})

    @app.get("/api/cases/{name}/related")
    def related(name: str) -> Response:
        result = served.case(name).current()
        return as_json(worklist.related(result.info, checksums_of(result), name))
