"""GeoJSON as QuPath reads and writes it, one file per image. `qupath` tells what its features stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from coverslip.assays.storage import assay_for
from coverslip.core.findings import Findings
from coverslip.core.measures import measures
from coverslip.datasets.collector import Collector
from coverslip.datasets.dataset import ANY_CLASS, Dataset
from coverslip.datasets.folder import Folder
from coverslip.datasets.formats import qupath
from coverslip.datasets.formats.lossy import boxes_lost
from coverslip.datasets.labels import UNNAMED

_AT_ONCE = 20_000  # features in memory while they are written
_IGNORED_COLOUR = "#b4b4b4"


def sources(folder: Folder) -> list[Path]:
    return folder.ending(".geojson") + folder.mentioning((".json",), rb'"Feature(Collection)?"')


def read(sources: list[Path], collector: Collector) -> None:
    qupath.read(sources, collector)


def save(layers: Sequence[Findings], colors: Mapping[str, str], path: Path, mpp: float | None = None) -> None:
    """A model's findings become QuPath detections; labels become annotations, which it can edit."""
    with path.open("wb") as stream:
        stream.write(b'{"type":"FeatureCollection","features":[')
        parts = (layer[start : start + _AT_ONCE] for layer in layers for start in range(0, len(layer), _AT_ONCE))
        for number, part in enumerate(parts):
            if number:
                stream.write(b",")
            stream.write(to_json(_features(part, colors, mpp))[1:-1])
        stream.write(b"]}")


def _features(findings: Findings, colors: Mapping[str, str], mpp: float | None) -> list[dict[str, Any]]:
    kinds = {name: {"name": name, "color": list(bytes.fromhex(colors[name][1:]))} for name in set(findings.names)}
    scores = findings.scores.round(4).tolist()
    features = []
    for row, (name, (x0, y0, x1, y1)) in enumerate(zip(findings.names, findings.boxes.round(2).tolist(), strict=True)):
        shape = {"type": "Polygon", "coordinates": [[[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]]}
        if outline := findings.outline(row):
            parts = [[np.vstack([points, points[:1]]).round(2).tolist() for points in part] for part in outline]
            shape = {"type": "MultiPolygon", "coordinates": parts} if parts[1:] else shape | {"coordinates": parts[0]}
        elif (x0, y0) == (x1, y1):
            shape = {"type": "Point", "coordinates": [x0, y0]}
        properties: dict[str, Any] = {"objectType": "annotation", "classification": kinds[name]}
        if findings.class_scores is not None:
            sizes = measures(findings, row, mpp) if outline else {}
            properties |= {"objectType": "detection", "measurements": {"score": scores[row]} | sizes}
        features.append({"type": "Feature", "geometry": shape, "properties": properties})
    return features


def write(dataset: Dataset, out: Path) -> list[str]:
    """QuPath passes over classes that end in a star, so ignored places get those."""
    colors = assay_for("labels", dataset.classes or [UNNAMED]).colors
    for sample in dataset.samples:
        starred = tuple("Ignore*" if name == ANY_CLASS else f"{name}*" for name in sample.ignored.classes)
        classes = dataset.classes + starred
        parts = (sample.findings, replace(sample.ignored, classes=starred))
        everything = Findings.joined([part.renamed(classes, {name: name for name in classes}) for part in parts])
        save([everything], dict.fromkeys(starred, _IGNORED_COLOUR) | colors, sample.path.with_suffix(".geojson"))
    return boxes_lost(dataset, "GeoJSON")
