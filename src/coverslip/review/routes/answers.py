"""The kinds of answer that several addresses give."""

from typing import Any

from fastapi import Response
from pydantic_core import to_json

from coverslip.review.served_folder import NotFoundError


def as_json(content: Any) -> Response:
    return Response(to_json(content), media_type="application/json")


def as_picture(content: bytes | None, kind: str = "jpeg") -> Response:
    if not content:
        raise NotFoundError("There is no such picture.")
    return Response(content, media_type=f"image/{kind}")
