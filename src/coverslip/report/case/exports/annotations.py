"""The counted objects as COCO and as GeoJSON. To other programs, a slide is one image."""

import json
import zlib
from pathlib import Path

from coverslip.core.findings import Findings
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
    images = [(field.name, field, report.exported(field)) for field in result.counted_fields]
    if result.scan and images:
        first = result.fields[0]
        images = [(first.file, first, Findings.joined([found for _, _, found in images]))]
    listed = [(field.file, field.width, field.height, found) for _, field, found in images]
    (folder / _COCO).write_text(json.dumps(coco.document(result.classes, listed)))
    for title, field, found in images:
        path = folder / _GEOJSON / f"{title}.geojson"
        if len(name := path.name.encode()) > _LONGEST_NAME:
            path = path.with_name(f"{name[:200].decode(errors='ignore')}-{zlib.crc32(name):x}.geojson")
        path.parent.mkdir(parents=True, exist_ok=True)
        # QuPath does not turn a photograph upright.
        geojson.save(as_stored(found, field.orientation, field.width, field.height), report.colors, path, field.mpp)
