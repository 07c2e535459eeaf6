"""The counted objects as COCO, and with the map as GeoJSON. To other programs, a slide is one image."""

import json
import zlib
from pathlib import Path

from coverslip.core.findings import Findings
from coverslip.core.regions import Regions
from coverslip.datasets.formats import coco, geojson
from coverslip.images.orientation import as_stored
from coverslip.report.case.tasks.base import TaskReport

_COCO = "findings.coco.json"
_GEOJSON = "geojson/"
_LONGEST_NAME = 255  # bytes

FILES: tuple[str, ...] = (_COCO,)
OCCASIONAL: tuple[str, ...] = (_GEOJSON,)


def write(report: TaskReport, folder: Path) -> None:
    result = report.result
    images = [(field.name, field, report.exported(field), field.regions) for field in result.counted_fields]
    if result.scan and images:
        first = result.fields[0]
        maps = [regions for *_, regions in images if regions]
        whole = Findings.joined([found for _, _, found, _ in images])
        images = [(first.file, first, whole, Regions.joined(maps) if maps else None)]
    listed = [(field.file, field.width, field.height, found) for _, field, found, _ in images]
    (folder / _COCO).write_text(json.dumps(coco.document(result.classes or report.assay.class_names, listed)))
    colors = report.colors | (result.rules.map.assay.colors if result.rules.map else {})
    for title, field, found, regions in images:
        path = folder / _GEOJSON / f"{title}.geojson"
        if len(name := path.name.encode()) > _LONGEST_NAME:
            path = path.with_name(f"{name[:200].decode(errors='ignore')}-{zlib.crc32(name):x}.geojson")
        path.parent.mkdir(parents=True, exist_ok=True)
        # QuPath does not turn a photograph upright.
        layers = [found] if result.classes else []
        layers += [regions.as_findings()] if regions else []
        stored = [as_stored(layer, field.orientation, field.width, field.height) for layer in layers]
        geojson.save(stored, colors, path, field.mpp)
