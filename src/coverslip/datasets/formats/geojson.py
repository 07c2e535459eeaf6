"""GeoJSON as QuPath reads and writes it, one file per image."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from coverslip.assays.storage import assay_for
from coverslip.core import outlines
from coverslip.core.findings import Findings
from coverslip.core.measures import measures
from coverslip.datasets.collector import Collector
from coverslip.datasets.dataset import Dataset
from coverslip.datasets.folder import Folder
from coverslip.datasets.formats.lossy import boxes_lost
from coverslip.datasets.labels import UNNAMED, Label, repair, ring
from coverslip.files.reading import read_json

_SMALLEST_REGION = 256  # pixels
_AT_ONCE = 20_000  # features in memory while they are written


def sources(folder: Folder) -> list[Path]:
    return folder.ending(".geojson") + folder.mentioning((".json",), b'"Feature"', b'"FeatureCollection"')


def read(sources: list[Path], collector: Collector) -> None:
    found = []
    for source in sources:
        with collector.reading(source):
            document = read_json(source)
            if not (image := collector.images.named_like(source)):
                collector.missing_image(source, source.stem)
                continue
            features = document if isinstance(document, list) else document.get("features", [document])
            detected: list[Label] = []
            drawn: list[Label] = []
            for position, feature in enumerate(features, 1):
                with collector.reading(source, f"Feature {position}"):
                    kind = (feature.get("properties") or {}).get("objectType")
                    (detected if kind in ("cell", "detection") else drawn).extend(_labels(feature))
            found.append((image, source, detected, drawn))
    # Where some objects have a class, one without is a slip, and the collector reports it.
    classified = any(label.name and not _is_region(label) for *_, some, more in found for label in some + more)
    for image, source, detected, drawn in found:
        # QuPath exports the region that it searched along with the cells that it found there.
        regions = [_is_region(label) or _encloses_several(label, detected) for label in drawn]
        if (header := collector.header(image)) and header.window:
            regions = [was or _frames(label, drawn, classified) for was, label in zip(regions, drawn, strict=True)]
            repaired = (repair(label, header.width, header.height)[0] for label in itertools.compress(drawn, regions))
            collector.regions[image] = [region for region in repaired if region and region.box[0] < region.box[2]]
        elif any(regions):
            collector.problem(
                source, f"Annotations that enclose detections are regions, and were left out: {sum(regions)}."
            )
        labels = detected + [label for label, is_region in zip(drawn, regions, strict=True) if not is_region]
        collector.add(image, source, labels if classified else [replace(label, name=UNNAMED) for label in labels])


def _is_region(label: Label) -> bool:
    return label.name.strip().casefold() == "region*"  # QuPath's own class for one


def _frames(label: Label, drawn: list[Label], classified: bool) -> bool:
    """Whether a large annotation with no class marks out a part of a slide."""
    x0, y0, x1, y1 = (label.box * 2)[:4]
    large = not label.name and min(x1 - x0, y1 - y0) >= _SMALLEST_REGION
    return large and (classified or _encloses_several(label, [other for other in drawn if other is not label]))


def _encloses_several(region: Label, detected: list[Label]) -> bool:
    x0, y0, x1, y1 = (region.box * 2)[:4]
    inside = (o for o in detected if x0 <= o.box[0] and y0 <= o.box[1] and o.box[-2] <= x1 and o.box[-1] <= y1)
    return len(list(itertools.islice(inside, 2))) > 1


def _labels(feature: dict[str, Any]) -> list[Label]:
    kind = (feature.get("properties") or {}).get("classification") or ""
    name = kind if isinstance(kind, str) else str(kind.get("name") or ": ".join(kind["names"]))
    shape, coordinates = feature["geometry"]["type"], feature["geometry"]["coordinates"]
    if shape in ("Point", "MultiPoint"):
        return [Label(name, tuple(point)) for point in ring([coordinates] if shape == "Point" else coordinates)]
    if shape not in ("Polygon", "MultiPolygon"):
        raise ValueError(f"a {shape} encloses no object")
    outline = [[ring(points) for points in part] for part in ([coordinates] if shape == "Polygon" else coordinates)]
    box = outlines.bounds(outline)
    is_box = len(outline[0][0]) <= 5 and np.isclose(outlines.area(outline), (box[2] - box[0]) * (box[3] - box[1]))
    return [Label(name, box, None if is_box else outline)]


def save(findings: Findings, colors: Mapping[str, str], path: Path, mpp: float | None = None) -> None:
    """A model's findings become QuPath detections; labels become annotations, which it can edit."""
    with path.open("wb") as stream:
        stream.write(b'{"type":"FeatureCollection","features":[')
        for start in range(0, len(findings), _AT_ONCE):
            stream.write(b"," * bool(start) + to_json(_features(findings[start : start + _AT_ONCE], colors, mpp))[1:-1])
        stream.write(b"]}")


def _features(findings: Findings, colors: Mapping[str, str], mpp: float | None) -> list[dict[str, Any]]:
    kinds = {name: {"name": name, "color": list(bytes.fromhex(colors[name][1:]))} for name in set(findings.names)}
    features, scores = [], findings.scores.round(4).tolist()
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
    colors = assay_for("labels", dataset.classes or [UNNAMED]).colors
    for sample in dataset.samples:
        save(sample.findings, colors, sample.path.with_suffix(".geojson"))
    return boxes_lost(dataset, "GeoJSON")
