"""Small JPEG copies of photographs, and cut-outs of their objects, for pages and PDFs."""

import math

import cv2
import numpy as np

from coverslip.images.resizing import resized

PREVIEW_PIXELS = 1024 * 768
_PREVIEW_BYTES = 115_000  # fifty of them, in base 64, leave a page well under 10 MB
MOST_FIELDS = 16  # that one picture shows well. An image of more is reported as a slide.


def preview(pixels: np.ndarray, fields: float = 1) -> bytes:
    """A JPEG within a size budget, which grows for an image that shows the area of several `fields`."""
    fields = min(max(fields, 1), MOST_FIELDS)
    area, quality = PREVIEW_PIXELS * fields, 80
    while len(data := jpeg(fitted(pixels, area), quality)) > _PREVIEW_BYTES * fields:
        area, quality = (area, quality - 15) if quality > 50 else (area * 0.7, quality)
    return data


def fitted(pixels: np.ndarray, area: float) -> np.ndarray:
    """Scale down, if need be, to `area` pixels."""
    height, width = pixels.shape[:2]
    if (share := math.sqrt(area / (width * height))) >= 1:
        return pixels
    size = max(1, round(width * share)), max(1, round(height * share))
    return resized(pixels, size)


def jpeg(pixels: np.ndarray, quality: int = 85) -> bytes:
    _, data = cv2.imencode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return data.tobytes()


def from_jpeg(data: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB))


def square_around(
    box: np.ndarray, width: float, height: float, margin: float = 1.15, field_side: float = math.inf
) -> tuple[float, float, float]:
    """Left, top and side of a square that shows an object with a little of its surround."""
    x0, y0, x1, y1 = box.tolist()
    side = min(max(x1 - x0, y1 - y0, min(width, height, field_side) / 16) * margin, width, height)
    left = min(max((x0 + x1 - side) / 2, 0), width - side)
    return left, min(max((y0 + y1 - side) / 2, 0), height - side), side


def cut_out(pixels: np.ndarray, square: tuple[float, float, float], width: int, size: int = 160) -> bytes:
    """A JPEG of `square`, which is in the coordinates of an image `width` across."""
    left, top, side = (int(value * pixels.shape[1] / width) for value in square)
    return jpeg(cv2.resize(pixels[top : top + side + 1, left : left + side + 1], (size, size)))
