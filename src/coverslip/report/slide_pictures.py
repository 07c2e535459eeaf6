"""The pictures of a slide's report. Each is read from the slide when the report is written."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.decisions import suspicion
from coverslip.core.errors import UnreadableError
from coverslip.core.field import Field
from coverslip.core.progress import silent
from coverslip.files.parallel import each
from coverslip.images.preview import PREVIEW_PIXELS, from_jpeg, jpeg
from coverslip.images.slide import MISSING, Box, Slide
from coverslip.inference.slides.classes import PICTURED
from coverslip.report.analysis import Analysis
from coverslip.report.gallery import Shown
from coverslip.report.uncounted import held_flags

_CUT_OUT_PIXELS = 144**2


@dataclass(frozen=True, eq=False)
class SlidePictures:
    overview: bytes
    heat_map: bytes
    legend: str
    cut_outs: dict[Shown, bytes]

    @classmethod
    def of(cls, result: Analysis, shown: list[Shown]) -> SlidePictures:
        assert result.scan and result.slide
        slide = result.slide

        def cut_out(entry: Shown) -> bytes:
            left, top, side = entry.square
            return picture_of(slide, (left, top, left + side, top + side), _CUT_OUT_PIXELS)

        heats, legend = heat_of(result.fields, result.assay)
        heat_map = _painted(from_jpeg(result.scan.overview), result.fields, heats)
        legend += " A cross marks a field that was not counted." * any(f.status != "ok" for f in result.fields)
        return cls(
            result.scan.overview, heat_map, legend, dict(zip(shown, each(cut_out, shown, "", silent), strict=True))
        )


def with_pictures(result: Analysis, text: dict[str, Any]) -> Analysis:
    """Gives a preview to those of a slide's fields that its report shows whole."""
    if not (slide := result.slide):
        return result
    fields, chosen = (
        list(result.fields),
        [row["number"] - 1 for row in text.get("fields", []) + text.get("unjudged", [])],
    )
    if result.assay.screening:
        excluded = [index for index, field in enumerate(fields) if field.status == "excluded"]
        chosen = sorted(excluded, key=lambda index: -held_flags(fields[index], result.assay).sum())[:PICTURED]
    previews = each(lambda index: picture_of(slide, fields[index].box, PREVIEW_PIXELS / 3), chosen, "", silent)
    for index, preview in zip(chosen, list(previews), strict=True):
        fields[index] = replace(fields[index], preview=preview)
    return replace(result, fields=fields)


def picture_of(slide: Slide, box: Box, most_pixels: float) -> bytes:
    width, height = box[2] - box[0], box[3] - box[1]
    share = min(1, math.sqrt(most_pixels / (width * height)))
    size = max(1, round(width * share)), max(1, round(height * share))
    try:
        return jpeg(slide.read(box, size))
    except UnreadableError:
        return jpeg(np.full((*size[::-1], 3), MISSING, np.uint8))


def heat_of(fields: list[Field], assay: Assay) -> tuple[np.ndarray, str]:
    """From 0 to 1 for each field, and what that means."""
    if assay.task != "classify":
        names, what = (assay.flagged, "flagged cells") if assay.screening else (assay.whole.classes, assay.whole.name)
        counts = np.array([field.findings.are(names).sum() for field in fields])
        if not counts.any():
            return counts, f"No field is shaded: none has any {what}."
        return counts / counts.max(), f"The darker a field, the more {what}: up to {counts.max():,}."
    negative = assay.decision and assay.decision.negative
    if negative:
        heats = [suspicion(assay, field.probabilities or {}) for field in fields]
        return np.array(heats), f"The darker a field, the less probable the model finds it to be {negative}."
    names = list(assay.class_names)
    heats = [(names.index(field.label) + 1) / len(names) if field.label in names else 0 for field in fields]
    return np.array(heats), f"From pale to dark: {', '.join(names)}. Uncertain fields are not shaded."


def _painted(overview: np.ndarray, fields: list[Field], heats: np.ndarray) -> bytes:
    """The shades differ in lightness too, so they read in grey."""
    grey = cv2.cvtColor(cv2.cvtColor(overview, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    pale = cv2.convertScaleAbs(grey, alpha=0.5, beta=128)
    shaded, shades = (
        pale.copy(),
        cv2.applyColorMap(np.arange(250, 49, -2, dtype=np.uint8)[:, None], cv2.COLORMAP_INFERNO)[:, 0, ::-1],
    )
    zoom = np.tile(np.divide(overview.shape[1::-1], [fields[0].width, fields[0].height]), 2)
    boxes = (np.array([field.box for field in fields]) * zoom).round().astype(int).tolist()
    for index in np.argsort(heats, kind="stable"):  # where fields share a pixel, the hottest shows
        if heats[index] and fields[index].status == "ok":
            cv2.rectangle(shaded, boxes[index][:2], boxes[index][2:], shades[round(100 * heats[index])].tolist(), -1)
    painted = cv2.addWeighted(shaded, 0.7, pale, 0.3, 0)
    for field, (x0, y0, x1, y1) in zip(fields, boxes, strict=True):
        if field.status != "ok":
            for start, end in ((x0, y0), (x1, y1)), ((x0, y1), (x1, y0)):
                cv2.line(painted, start, end, (0, 70, 160), 2, cv2.LINE_AA)
    return jpeg(painted, 80)
