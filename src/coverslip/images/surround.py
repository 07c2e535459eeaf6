"""Finds the field inside a surround that is no part of the specimen: an eyepiece's ring, or padding."""

import cv2
import numpy as np

from coverslip.images.resizing import sampled

_SIDE = 256  # the search runs on a copy of about this size
_DARK = 0.45  # of the glass's brightness
_GREY = 40  # the widest gap between the channels of a ring. Densely stained cells have more colour.
_CORNERS = [0, 0, -1, -1], [0, -1, 0, -1]  # rows and columns
_FLAT = 5  # levels within which padding is one colour


def lit_area(pixels: np.ndarray) -> np.ndarray | None:
    """A mask of the field, or None if it fills the picture."""
    step = max(1, max(pixels.shape[:2]) // _SIDE)
    if min(pixels.shape[:2]) < 16 * step:
        return None
    small = sampled(pixels[step // 2 :, step // 2 :], step)
    if (outline := _inside_ring(small) or _inside_padding(small)) is None:
        return None
    lit = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillConvexPoly(lit, np.array(outline) * step + step // 2, 1)
    rim = max(3, round(0.012 * np.sqrt(cv2.countNonZero(lit))))  # a ring's edge is out of focus
    for lines in lit, lit.T:  # where the field runs off the picture, it has no rim
        lines[:step], lines[-step:] = lines[step], lines[-step - 1]
    inside = cv2.erode(lit, np.ones((rim, rim), np.uint8))
    return inside if inside.any() else None


def _inside_ring(small: np.ndarray) -> list | None:
    red, green, blue = cv2.split(small)
    brightest = cv2.max(cv2.max(red, green), blue)
    grey = brightest - cv2.min(cv2.min(red, green), blue) < _GREY
    dark = grey & (brightest < _DARK * np.percentile(brightest[::4, ::4], 97))
    if dark.mean() < 0.01 or not (found := _enclosed(dark)):
        return None
    outline, outside = found
    # Past the eyepiece the room may show, so a round field needs only its rim to be dark.
    return outline.tolist() if dark[outside].mean() > 0.9 or _is_round(outline, dark.shape) else None


def _inside_padding(small: np.ndarray) -> list | None:
    colour = np.median(small[_CORNERS], axis=0)
    flat = cv2.inRange(small, colour - _FLAT, colour + _FLAT) > 0
    if flat[_CORNERS].sum() < 3 or not (found := _enclosed(flat)):
        return None
    outline, outside = found
    # Overexposed glass is flat too, but what lies on it is neither a large circle nor a rectangle.
    _, _, width, height = cv2.boundingRect(outline)
    is_rectangle = (~outside).sum() > 0.99 * width * height
    large = outside.mean() < 0.75 and flat[outside].mean() > 0.97
    return outline.tolist() if large and (is_rectangle or _is_round(outline, flat.shape)) else None


def _enclosed(surround: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The outline of a convex area that `surround` borders all round, and the mask of what is outside it."""
    rest = cv2.medianBlur((~surround).astype(np.uint8), 3)
    contours, _ = cv2.findContours(rest, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    for contour in sorted(contours, key=cv2.contourArea, reverse=True)[:4]:
        outline = cv2.convexHull(contour)[:, 0]
        inside = np.zeros_like(rest)
        cv2.fillConvexPoly(inside, outline, 1)
        border = cv2.dilate(inside, np.ones((7, 7), np.uint8)) > cv2.dilate(inside, np.ones((3, 3), np.uint8))
        convex = cv2.contourArea(contour) > 0.93 * cv2.contourArea(outline)
        cuts_corners = inside[_CORNERS].sum() <= 2  # a dark nucleus may fill one
        if convex and cuts_corners and 0.02 < inside.mean() < 0.99 and border.any() and surround[border].mean() > 0.9:
            return outline, inside == 0
    return None


def _is_round(outline: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether the corners that are not on the picture's edge lie on one large circle."""
    points = outline[((outline > 0) & (outline < np.array(shape[::-1]) - 1)).all(axis=1)].astype(float)
    if len(points) < 12:
        return False
    fit = np.linalg.lstsq(np.column_stack([2 * points, np.ones(len(points))]), (points**2).sum(axis=1))[0]
    radii = np.linalg.norm(points - fit[:2], axis=1)
    return bool(radii.std() < 0.015 * radii.mean() and radii.mean() > 0.15 * min(shape))
