"""From a network's chances to a class for each pixel, and from those to outlines."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from coverslip.core import outlines
from coverslip.core.findings import Outline
from coverslip.core.regions import Box
from coverslip.images.prepare import View
from coverslip.images.tiles import tiles
from coverslip.inference.detector import padded
from coverslip.inference.network import Network

CONTEXT = 64  # network pixels that a place needs around it
_TILE = 1280
_SPECK = 64  # network pixels. A smaller part or hole is under one cell of the network's answer.
_TOLERANCE = 1  # network pixels, by which an outline may leave the pixels' edges


def classes_in(pixels: np.ndarray, network: Network, thresholds: Sequence[float]) -> np.ndarray:
    """For each pixel, the number of its class from 1, or 0 for none."""
    height, width = pixels.shape[:2]
    numbers = np.empty((height, width), np.uint8)
    for tile in tiles(width, height, _TILE, 2 * CONTEXT):
        x0, y0, x1, y1 = tile.box
        left, top, right, bottom = np.clip(tile.core, (x0, y0, x0, y0), (x1, y1, x1, y1)).astype(int)
        found = _classes_in_tile(pixels[y0:y1, x0:x1], network, thresholds)
        numbers[top:bottom, left:right] = found[top - y0 : bottom - y0, left - x0 : right - x0]
    return numbers


def _classes_in_tile(pixels: np.ndarray, network: Network, thresholds: Sequence[float]) -> np.ndarray:
    image = padded(pixels)
    [[coarse]] = network(image[None])
    size = image.shape[1], image.shape[0]
    chances = cv2.resize(coarse, size, interpolation=cv2.INTER_LINEAR).reshape(*image.shape[:2], -1)
    likeliest = chances.argmax(axis=2).astype(np.uint8)
    return (likeliest + 1) * (chances.sum(axis=2) >= np.array(thresholds, np.float32)[likeliest])


def traced(numbers: np.ndarray, classes: Sequence[str], view: View, box: Box) -> Mapping[str, Outline]:
    """Each class's outline within `box`. Both are in the coordinates of the image that `view` shows."""
    import shapely

    found = {}
    for number, name in enumerate(classes, 1):
        parts = [
            [ring for ring in part if outlines.area([[ring]]) >= _SPECK]
            for part in outlines.from_mask(numbers == number)
        ]
        smooth = outlines.to_shape([part for part in parts if part]).simplify(_TOLERANCE)
        placed = shapely.make_valid(shapely.transform(smooth, view.to_photo), method="structure")
        found[name] = outlines.from_shape(shapely.set_precision(placed & shapely.box(*box), 0.1))
    return found
