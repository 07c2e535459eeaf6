"""`report.html`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from coverslip.core.result import Result
from coverslip.images.preview import square_around
from coverslip.report.gallery import Shown
from coverslip.report.pages import placed, write_page


def write_case_page(result: Result, text: dict[str, Any], shown: list[Shown], path: Path) -> None:
    by_class, by_field = defaultdict(list), defaultdict(list)
    for entry in shown:
        by_class[entry.name].append(entry)
        by_field[entry.number].append(entry)
    write_page(
        "report.html",
        path,
        text=text,
        result=result,
        by_class=by_class,
        by_field=by_field,
        index={row["name"]: i for i, row in enumerate(text["classes"])},
        placed=placed,
        window=_window,
    )


def _window(entry: Shown) -> str:
    """CSS that shows one object out of its field's picture, which the page then holds only once."""
    width, height = entry.field.width, entry.field.height
    left, top, side = square_around(entry.box, width, height)
    across, down = left / max(width - side, 1e-6), top / max(height - side, 1e-6)
    return f"background-size:{width / side:.1%};background-position:{across:.2%} {down:.2%}"
