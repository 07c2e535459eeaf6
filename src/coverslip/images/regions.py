"""Adaptive region growing, and the nucleus-dense regions among those that it makes."""

import cv2
import numpy as np

_LEAST_TOLERANCE = 16  # grey levels. It bounds the number of passes, and keeps noise from splitting flat glass.
_NEIGHBOURHOOD = 1 / 32  # of the image's side: about the reach over which nuclei look crowded or sparse


def tolerance(grey: np.ndarray) -> int:
    """T: the image's own standard deviation."""
    return max(_LEAST_TOLERANCE, round(cv2.meanStdDev(grey)[1].item()))


def grow_regions(grey: np.ndarray) -> np.ndarray:
    """Number each pixel by its region, from 0. A region is connected, and its levels span at most T.

    The darkest free pixels are the seeds. A seed takes in free neighbours for as long as they are within T
    of it, and then the darkest of those left are the next seeds, until no pixel is free.
    """
    reach, regions, count = tolerance(grey), np.zeros(grey.shape, np.int32), 0
    free = np.full(grey.shape, 255, np.uint8)
    while cv2.countNonZero(free):
        darkest = cv2.minMaxLoc(grey, free)[0]
        within = cv2.bitwise_and(free, cv2.threshold(grey, darkest + reach, 255, cv2.THRESH_BINARY_INV)[1])
        parts, part_of = cv2.connectedComponents(within, connectivity=4)
        pixels = np.flatnonzero(within)
        part = part_of.ravel()[pixels].astype(np.intp)
        seeded = np.zeros(parts, bool)
        seeded[part[grey.ravel()[pixels] <= darkest + reach // 2]] = True
        grown = seeded[part]
        regions.ravel()[pixels[grown]] = (count + np.cumsum(seeded) - 1)[part[grown]]
        free.ravel()[pixels[grown]] = 0
        count += int(seeded.sum())
    return regions


def region_of_interest(pixels: np.ndarray) -> np.ndarray:
    """Which pixels lie in a region whose surroundings hold at least the image's mean share of nuclei."""
    grey = cv2.medianBlur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), 3)
    regions = grow_regions(grey)
    nuclei = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1].astype(np.float32)
    side = 2 * round(_NEIGHBOURHOOD * min(grey.shape)) + 1
    crowding = np.bincount(regions.ravel(), cv2.blur(nuclei, (side, side)).ravel()) / np.bincount(regions.ravel())
    return (crowding >= 0.999 * nuclei.mean())[regions]
