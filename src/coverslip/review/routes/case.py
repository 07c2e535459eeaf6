"""One case: its content, its edits and its files."""

from typing import Literal

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse

from coverslip.cases.corrections import DETAILS
from coverslip.cases.layout import signed_folder, signed_numbers
from coverslip.cases.pictures import OVERVIEW, WHOLE_SLIDE
from coverslip.review import deep_zoom, views
from coverslip.review.bodies import Edit, Seen
from coverslip.review.routes.answers import as_json, as_picture
from coverslip.review.served_folder import NotFoundError, ServedFolder, safe_name
from coverslip.workflows.redrafting import redraft, try_to_redraft

# A report has its own script. It runs apart from the server's pages, and can reach nothing.
_REPORT_POLICY = (
    "sandbox allow-scripts; default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)


def add_case(app: FastAPI, served: ServedFolder) -> None:
    @app.get("/api/cases/{name}")
    def content(name: str, since: int | None = None) -> Response:
        case = served.case(name)
        return as_json(views.everything(case) if since is None else views.state(case, since))

    @app.post("/api/cases/{name}/seen")
    def mark_seen(name: str, seen: Seen) -> Response:
        served.case(name, seen.result).mark_seen(seen.keys)
        return as_json({})

    @app.post("/api/cases/{name}/{action}")
    def change(name: str, action: Literal["edit", "undo", "redo"], edit: Edit) -> Response:
        case = served.case(name, edit.result)
        if action == "edit":
            case.edit(edit.changes, edit.seen)
        else:
            case.stored.log.step(action, edit.seen)
        state = views.state(case, edit.seen)
        warning = try_to_redraft(case) if DETAILS in state["changes"] else None
        return as_json(state | {"warning": warning})

    @app.get("/api/cases/{name}/fields/{field_id}/{kind}")
    def picture(name: str, field_id: int, kind: Literal["preview", "full", "evidence", "region"]) -> Response:
        stored = served.case(name).stored
        if not (field := stored.fields.get(field_id)):
            return as_picture(None)
        if kind == "full":
            return as_picture(stored.large_picture(field))
        return as_picture(stored.preview(field) if kind == "preview" else stored.pictures.get((field_id, kind)))

    @app.get("/api/cases/{name}/reports/{version}/{file}")
    def report(name: str, version: int, file: str) -> Response:
        """Version 0 is the model's own, and the others are signed."""
        case = served.case(name).stored.folder
        folder = signed_folder(case, version) if version else case
        if not (file in views.report_files(folder) and served.holds(folder / file)):
            raise NotFoundError("There is no such report.")
        if not version:  # it may not have been possible when the details were corrected
            redraft(served.case(name))
        if file.endswith(".html"):
            return FileResponse(folder / file, headers={"content-security-policy": _REPORT_POLICY})
        standing = "signed" if version == max(signed_numbers(case), default=0) else "superseded"
        stem = f"{safe_name(case.name)}-{f'{standing}-{version}' if version else 'draft'}"
        ending = file.removeprefix("report") if file.startswith("report.") else f"-{file}"
        return FileResponse(folder / file, filename=stem + ending)


def add_slide(app: FastAPI, served: ServedFolder) -> None:
    @app.get("/api/cases/{name}/slide/overview")
    def overview(name: str) -> Response:
        return as_picture(served.case(name).stored.pictures.get((WHOLE_SLIDE, OVERVIEW)))

    @app.get("/api/cases/{name}/slide/heat")
    def heat(name: str) -> Response:
        return as_json(views.heat(served.case(name)))

    @app.get("/api/cases/{name}/slide/tiles/{level}/{column}/{row}")
    def tile(name: str, level: int, column: int, row: int) -> Response:
        return as_picture(deep_zoom.tile(served.case(name).stored.slide(), level, column, row))

    @app.get("/api/cases/{name}/slide/cut-outs/{x0}/{y0}/{x1}/{y1}")
    def cut_out(name: str, x0: int, y0: int, x1: int, y1: int, size: int) -> Response:
        return as_picture(deep_zoom.cut_out(served.case(name).stored.slide(), (x0, y0, x1, y1), size))
