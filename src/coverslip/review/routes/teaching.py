"""Teaching a model or setting it up for a microscope, and adopting it."""

import importlib.util
from typing import Literal

from fastapi import FastAPI, Response

from coverslip.review.bodies import Adapting, Lesson
from coverslip.review.routes.answers import as_json
from coverslip.review.teaching import Teaching


def add_teaching(app: FastAPI, teaching: Teaching) -> None:
    @app.get("/api/teaching")
    def standing() -> Response:
        progress = teaching.progress()
        possible = bool(importlib.util.find_spec("torch"))
        return as_json({"progress": progress, "on_trial": teaching.on_trial(), "possible": possible})

    @app.post("/api/teaching")
    def teach(lesson: Lesson) -> Response:
        teaching.start(lesson)
        return as_json({})

    @app.get("/api/adapting")
    def adaptable() -> Response:
        return as_json({"models": teaching.adaptable_models()})

    @app.post("/api/adapting")
    def adapt(adapting: Adapting) -> Response:
        teaching.adapt(adapting)
        return as_json({})

    @app.delete("/api/teaching")
    def stop() -> Response:
        teaching.stop()
        return as_json({})

    @app.post("/api/teaching/{name}/{verdict}")
    def settle(name: str, verdict: Literal["adopt", "discard"]) -> Response:
        teaching.settle(name, verdict == "adopt")
        return as_json({})
