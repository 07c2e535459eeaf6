"""Capturing a case at the microscope. A page opens the case by its name, and then goes by the key that it gets."""

import math
from typing import Annotated

from fastapi import Body, FastAPI, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from coverslip.cases.incoming import place_for
from coverslip.core.errors import CoverslipError
from coverslip.files.output import replacing
from coverslip.images.glance import Glance
from coverslip.images.video import is_video
from coverslip.review import capture_views
from coverslip.review.analysing import Analyses
from coverslip.review.bodies import Missed, NewCapture
from coverslip.review.captures import Captures
from coverslip.review.routes.answers import as_json, as_picture
from coverslip.review.served_folder import NotFoundError, safe_name
from coverslip.workflows.capturing import Shot

Jpeg = Annotated[bytes, Body(media_type="image/jpeg")]
Seconds = Annotated[float, Query(ge=0, lt=math.inf)]


def add_captures(app: FastAPI, captures: Captures, analyses: Analyses) -> None:
    @app.post("/api/captures")
    def create(new: NewCapture) -> Response:
        return as_json({"id": captures.create(new.name, new.order)})

    @app.post("/api/captures/{name}")
    def open_case(name: str) -> Response:
        return as_json(capture_views.opened(captures.open(name)))

    @app.get("/api/captures/{name}")
    def progress(name: str) -> Response:
        return as_json({"progress": analyses.progress().get(name)})

    @app.get("/api/capture/{key}")
    def counts(key: str) -> Response:
        return as_json(capture_views.so_far(captures.current(key)))

    @app.post("/api/capture/{key}/finish")
    def finish(key: str) -> Response:
        return as_json({"kept": captures.finish(key)})

    _add_sources(app, captures)
    _add_shots(app, captures)


def _add_sources(app: FastAPI, captures: Captures) -> None:
    @app.put("/api/capture/{key}/glance")
    def look(key: str, seconds: Seconds, jpeg: Jpeg) -> Response:
        sight, offset = captures.current(key).capture.look(Glance.from_jpeg(jpeg), seconds)
        return as_json({"sight": sight, "offset": None if offset is None else [offset.real, offset.imag]})

    @app.put("/api/capture/{key}/frame")
    def take(key: str, jpeg: Jpeg, by_hand: bool = False) -> Response:
        taken = captures.current(key).capture.take(jpeg, by_hand)
        return as_json({"shot": capture_views.marked(taken)} if isinstance(taken, Shot) else {"sight": taken})

    @app.post("/api/capture/{key}/folder")
    def arrivals(key: str) -> Response:
        watching = captures.current(key).watching
        watching.start()
        return as_json(capture_views.arrived(watching, watching.take_arrivals()))

    @app.post("/api/capture/{key}/missed")
    def settle(key: str, missed: Missed) -> Response:
        captures.current(key).watching.settle(missed.add)
        return as_json({})

    @app.put("/api/capture/{key}/video")
    async def receive(key: str, file: str, request: Request) -> Response:
        path = place_for(captures.current(key).folder, safe_name(file))
        if not is_video(path):
            raise CoverslipError(f"{path.name} is not an MP4, MOV, AVI, MKV, WebM or WMV video.")
        with replacing(path) as scratch, scratch.open("wb") as stream:
            async for chunk in request.stream():
                stream.write(chunk)
            capture = captures.current(key).capture
        shots = await run_in_threadpool(capture.add, [path])
        if error := shots[0].page.field.error:
            capture.remove(path)
            raise CoverslipError(f"{path.name} cannot be used. {error}")
        return as_json({"shot": capture_views.marked(shots[0])})


def _add_shots(app: FastAPI, captures: Captures) -> None:
    def find(key: str, number: int) -> Shot:
        if shot := next((shot for shot in captures.current(key).capture.shots if shot.number == number), None):
            return shot
        raise NotFoundError("That field is no longer in the case.")

    @app.get("/api/capture/{key}/shots/{number}")
    def marks(key: str, number: int) -> Response:
        return as_json(capture_views.marked(find(key, number)))

    @app.get("/api/capture/{key}/shots/{number}/preview")
    def preview(key: str, number: int) -> Response:
        return as_picture(find(key, number).page.field.preview)

    @app.delete("/api/capture/{key}/shots/{number}")
    def remove(key: str, number: int) -> Response:
        if not (path := find(key, number).path):
            raise CoverslipError("That field has been analysed. Remove it on the case's page.")
        captures.current(key).capture.remove(path)
        return as_json({})
