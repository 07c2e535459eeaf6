"""A case's CSV files."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from coverslip.assays.assay import Assay
from coverslip.cases.field_json import each_field
from coverslip.files.tables import write_table
from coverslip.report.gallery import Shown

FINDINGS, COUNTS, FLAGGED, AREAS = "findings.csv", "counts.csv", "flagged.csv", "fields.csv"
_MEASURES = ("area", "perimeter", "diameter", "roundness", "area_um2", "perimeter_um", "diameter_um")


def write_tables(document: dict[str, Any], assay: Assay, ranked: list[Shown], folder: Path) -> None:
    """`document` is the content of result.json."""
    case, areas = document["case"], list(each_field(document["fields"]))
    fields, signed = [area for area in areas if area["status"] == "ok"], "review" in document

    def by(reviewer: bool) -> list[str]:
        return ["reviewer" if reviewer else "model"] * signed

    def write(name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        # Without the mark, Excel garbles accents.
        write_table(folder / name, ["case", *header], ([case, *row] for row in rows), encoding="utf-8-sig")

    corners = ["x0", "y0", "x1", "y1"] * ("slide" in document)
    if corners:
        write(
            AREAS,
            ["field", *corners, "status", "notes", "label" if assay.task == "classify" else "findings"],
            (
                [
                    n,
                    *a["region"],
                    a["status"],
                    " ".join(a["notes"]),
                    len(a["findings"]) if "findings" in a else a["label"],
                ]
                for n, a in enumerate(areas, 1)
            ),
        )
    if assay.task == "classify":
        names = assay.class_names
        write(
            FINDINGS,
            ["file", "page", "label", *(f"probability of {name}" for name in names), *corners, *["by"] * signed],
            (
                [
                    *(f["file"], f.get("page"), f["label"], *map(f["probabilities"].get, names)),
                    *(*f.get("region", ()), *by(f["by"] == "reviewer")),
                ]
                for f in fields
            ),
        )
        return

    found = [(field, entry, entry["by"] == "reviewer") for field in fields for entry in field["findings"]]
    sizes = [key for key in _MEASURES if any(key in entry for _, entry, _ in found)]
    last = sizes + ["by"] * signed
    write(
        FINDINGS,
        ["file", "page", "label", "score", "x0", "y0", "x1", "y1", "center_x", "center_y", *last],
        (
            [f["file"], f.get("page"), e["label"], e["score"], *e["box"], *e["center"], *map(e.get, sizes), *by(marked)]
            for f, e, marked in found
        ),
    )
    if not assay.screening:
        return
    summary, group_of = document["summary"], {name: group for group, names in assay.groups.items() for name in names}
    write(
        COUNTS,
        ["level", "name", "count", "status", "percent", "percent_low", "percent_high"],
        (
            [level, name, e["count"], e["status"], e["percent"], *(e["interval"] or [None, None])]
            for level, entries in (("group", summary["screening"]["groups"]), ("class", summary["classes"]))
            for name, e in entries.items()
        ),
    )
    write(
        FLAGGED,
        ["rank", "group", "label", "suspicion", "score", "field", "file", "page", "center_x", "center_y", *last],
        (
            [
                *(rank, group_of[e.name], e.name, round(e.suspicion or 0, 4), round(e.score, 4)),
                *(e.number, e.field.file, e.field.page, *e.center, *map(e.measures.get, sizes)),
                *by(e.by_reviewer),
            ]
            for rank, e in enumerate(ranked, 1)
            if e.counted
        ),
    )
