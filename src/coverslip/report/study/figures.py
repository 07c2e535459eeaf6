"""Tables of figures, as the pages, the terminal and a notebook print them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_ON_THE_PAGE_ONLY = {
    "ar",
    "miss_rate",
    "false_positives_per_image",
    "false_per_50_fields_without",
    "accuracy_when_sure",
}


@dataclass(frozen=True)
class FigureTable:
    columns: dict[str, str]  # headings, by their keys in a row
    rows: list[tuple[str, dict[str, Any]]]  # each has a name, and figures with their intervals

    def in_brief(self) -> list[list[object]]:
        """A heading and rows of the main figures, without intervals."""
        columns = {key: heading for key, heading in self.columns.items() if key not in _ON_THE_PAGE_ONLY}
        rows = [[name, row["examples"], *(figure(row[key], key) for key in columns)] for name, row in self.rows]
        return [["", "Labels", *columns.values()], *rows]


def figure(value: float | None, key: str = "") -> str:
    """`key` is the figure's in metrics.json."""
    if value is None:
        return "–"
    if key in ("count_error", "area_error"):
        return f"{value:+.0%}"
    return f"{value:.2f}" if key.startswith("false") else f"{value:.3f}"


def parts_of(metrics: Mapping[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The figures on other sets of images than the main one, each with a name."""
    parts = [
        ("with the patients that it knows", metrics["with_known_patients"]),
        ("without unfit fields", metrics["without_unfit"]),
    ]
    for column, values in metrics["by"].items():
        parts += [(f"{column}: {value}", part) for value, part in values.items()]
    return [(name, part) for name, part in parts if part]
