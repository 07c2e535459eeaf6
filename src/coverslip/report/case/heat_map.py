"""A slide's overview, shaded by what was found in each field."""

from collections.abc import Sequence

import cv2
import numpy as np

from coverslip.core.field import Field
from coverslip.images.preview import from_jpeg, jpeg

FEWEST_FIELDS = 5  # with fewer, it would only hide the tissue
_CROSS = (0, 70, 160)


def heat_map(overview: bytes, fields: Sequence[Field], heats: np.ndarray) -> bytes:
    """`heats` are from 0 to 1. The shades differ in lightness too, so they read in grey."""
    pixels = from_jpeg(overview)
    grey = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    pale = cv2.convertScaleAbs(grey, alpha=0.5, beta=128)
    shaded = pale.copy()
    shades = cv2.applyColorMap(np.arange(250, 49, -2, dtype=np.uint8)[:, None], cv2.COLORMAP_INFERNO)[:, 0, ::-1]
    zoom = np.tile(np.divide(pixels.shape[1::-1], [fields[0].width, fields[0].height]), 2)
    boxes = (np.array([field.box for field in fields]) * zoom).round().astype(int).tolist()
    for index in np.argsort(heats, kind="stable"):  # where fields share a pixel, the hottest shows
        if heats[index] and fields[index].status == "ok":
            cv2.rectangle(shaded, boxes[index][:2], boxes[index][2:], shades[round(100 * heats[index])].tolist(), -1)
    painted = cv2.addWeighted(shaded, 0.7, pale, 0.3, 0)
    for field, (x0, y0, x1, y1) in zip(fields, boxes, strict=True):
        if field.status != "ok":
            cv2.line(painted, (x0, y0), (x1, y1), _CROSS, 2, cv2.LINE_AA)
            cv2.line(painted, (x0, y1), (x1, y0), _CROSS, 2, cv2.LINE_AA)
    return jpeg(painted, 80)
