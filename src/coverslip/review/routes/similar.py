"""The cells of a case that look like given ones."""

from typing import Annotated

from fastapi import FastAPI, Query, Response

from coverslip.cases.edits import place_in
from coverslip.review.routes.answers import as_json
from coverslip.review.served_folder import ServedFolder
from coverslip.review.similarity import SimilarCells

_MOST_EXAMPLES = 20


def add_similar(app: FastAPI, served: ServedFolder, cells: SimilarCells) -> None:
    @app.get("/api/cases/{name}/similar")
    def similar(name: str, result: str, to: Annotated[list[str], Query(max_length=_MOST_EXAMPLES)]) -> Response:
        case = served.case(name, result)
        return as_json(cells.to(case, [place_in(case.stored, key) for key in to]))
