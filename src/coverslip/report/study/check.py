"""`check.html`: a dataset's counts, its problems, and its labels drawn on its images."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from coverslip.assays.assay import PALETTE
from coverslip.core.findings import Findings
from coverslip.core.notebook import html_paragraphs, html_table
from coverslip.core.outlines import rectangle
from coverslip.datasets.dataset import Dataset, Sample
from coverslip.files.output import output_folder
from coverslip.images.photo import read_photo
from coverslip.images.preview import fitted, jpeg
from coverslip.report.pages import write_page
from coverslip.report.phrases import plural, tags

_PICTURES = 48
_PICTURE_PIXELS = 720 * 540
_MOST_PROBLEMS = 2000
_MOST_IN_NOTEBOOK = 10


def write_check(dataset: Dataset, facts: dict[str, Any], out: Path) -> Path:
    with output_folder(out) as folder:
        write_page(
            "check.html",
            folder / "check.html",
            name=dataset.root.resolve().name,
            overview=overview(facts),
            table=class_table(dataset, facts),
            problems=dataset.problems,
            most_problems=_MOST_PROBLEMS,
            colors={name: PALETTE[i % len(PALETTE)] for i, name in enumerate(dataset.classes)},
            tags=tags(dataset.classes),
            pictures=[(s, _picture(s), _shapes(s.findings), _shapes(s.ignored)) for s in _chosen(dataset)],
            any_ignored=bool(facts["ignored"]),
        )
    return out / "check.html"


def overview(facts: dict[str, Any]) -> str:
    parts = [f"Format {facts['format']}: {plural(facts['images'], 'image')}"]
    if facts["objects"]:
        parts.append(
            plural(facts["objects"], "object") + (f" ({facts['left_out']} left out)" if facts["left_out"] else "")
        )
    if facts["ignored"]:
        parts.append(plural(facts["ignored"], "ignored place"))
    parts.append(plural(facts["groups"], "group") if facts["groups"] else "no groups.csv")
    sizes = ", ".join(f"{size} ({count})" for size, count in facts["image_sizes"].items())
    return ", ".join(parts) + "." + (f" Commonest sizes: {sizes}." if sizes else "")


def class_table(dataset: Dataset, facts: dict[str, Any]) -> list[list[object]]:
    """The dataset's table, with the sizes of each class's objects."""
    heading, images, *by_class = dataset.table()
    sizes = facts["object_sizes"]
    table = [[*heading, "pixels across: min, median, max" if sizes else ""], [*images, ""]]
    for row in by_class:
        table.append([*row, ", ".join(f"{side:.0f}" for side in sizes.get(row[0], {}).values())])
    return table


def in_notebook(dataset: Dataset, facts: dict[str, Any]) -> str:
    problems = [f"{problem.file}: {problem.message}" for problem in dataset.problems[:_MOST_IN_NOTEBOOK]]
    if more := len(dataset.problems) - len(problems):
        problems.append(f"And {more:,} more, which are in its `problems`.")
    table = html_table(class_table(dataset, facts))
    return html_paragraphs([overview(facts)]) + table + html_paragraphs(problems or ["No problems were found."])


def _chosen(dataset: Dataset) -> list[Sample]:
    """Images that a problem names come first, then the richest in each class, then an even spread."""
    samples = dataset.samples
    words = {word.rstrip(".,") for p in dataset.problems for word in (p.file, *p.message.split())}
    doubtful = [sample for sample in samples if sample.file in words or sample.path.name in words]
    counts = np.array([sample.findings.counts() for sample in samples])
    richest = [samples[i] for i in counts.argmax(axis=0)] if counts.any() else []
    spread = samples[:: max(1, math.floor(len(samples) / (_PICTURES * 2 / 3)))]
    return list(dict.fromkeys([*doubtful[: _PICTURES // 3], *richest, *spread]))[:_PICTURES]


def _picture(sample: Sample) -> bytes:
    return jpeg(fitted(read_photo(sample.path, sample.header, _PICTURE_PIXELS).pixels, _PICTURE_PIXELS), 75)


def _shapes(findings: Findings) -> list[dict[str, Any]]:
    """Each object as an SVG path. A point's has no length, and shows as a dot."""
    shapes = []
    for row, name in enumerate(findings.names):
        rings = (ring for part in findings.outline(row) or rectangle(findings.boxes[row]) for ring in part)
        path = "".join("M" + " ".join(f"{x:.0f},{y:.0f}" for x, y in ring) + "Z" for ring in rings)
        box = findings.boxes[row].round()
        shapes.append({"name": name, "path": path, "x": box[0], "y": box[1], "point": (box[:2] == box[2:]).all()})
    return shapes
