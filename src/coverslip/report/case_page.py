"""`report.html`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from coverslip.core.result import Result
from coverslip.report.gallery import Shown
from coverslip.report.pages import placed, polygon, write_page
from coverslip.report.slide_pictures import SlidePictures


def write_case_page(
    result: Result,
    text: dict[str, Any],
    shown: list[Shown],
    ranked: list[Shown],
    pictures: SlidePictures | None,
    path: Path,
) -> None:
    if "fields" in text:
        write_page("classified.html", path, text=text, result=result, pictures=pictures)
        return
    by_class = defaultdict(list)
    by_field: dict[int, dict[int, Shown]] = defaultdict(dict)
    for entry in shown:
        by_class[entry.name].append(entry)
    for entry in ranked + shown:
        by_field[entry.number][entry.row] = entry
    write_page(
        "report.html",
        path,
        text=text,
        result=result,
        ranked=ranked,
        pictures=pictures,
        by_class=by_class,
        by_field=by_field,
        index={row["name"]: i for i, row in enumerate(text["classes"])},
        placed=placed,
        polygon=polygon,
        window=_window,
    )


def _window(entry: Shown) -> str:
    """CSS that shows one object out of its field's picture, which the page then holds only once."""
    width, height = entry.field.width, entry.field.height
    left, top, side = entry.square
    across, down = left / max(width - side, 1e-6), top / max(height - side, 1e-6)
    return f"background-size:{width / side:.1%};background-position:{across:.2%} {down:.2%}"
