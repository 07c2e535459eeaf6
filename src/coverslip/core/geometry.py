"""Arithmetic on boxes, which are rows of x0, y0, x1, y1."""

import numpy as np


def sizes(boxes: np.ndarray) -> np.ndarray:
    """Width and height of each box."""
    return boxes[:, 2:] - boxes[:, :2]


def areas(boxes: np.ndarray) -> np.ndarray:
    return sizes(boxes).prod(axis=1)


def centers(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def around(points: np.ndarray, extent: np.ndarray) -> np.ndarray:
    """Boxes of width and height `extent`, centred on `points`."""
    return np.concatenate([points - extent / 2, points + extent / 2], axis=1)


def clip(boxes: np.ndarray, width: float, height: float) -> np.ndarray:
    return np.clip(boxes, 0, [width, height, width, height])


def shared_areas(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The intersection of every box of `a` (rows) with every box of `b` (columns)."""
    width = np.minimum(a[:, None, 2], b[:, 2]) - np.maximum(a[:, None, 0], b[:, 0])
    height = np.minimum(a[:, None, 3], b[:, 3]) - np.maximum(a[:, None, 1], b[:, 1])
    return np.maximum(width, 0) * np.maximum(height, 0)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of every box of `a` (rows) with every box of `b` (columns)."""
    shared = shared_areas(a, b)
    return shared / np.maximum(areas(a)[:, None] + areas(b) - shared, 1e-12)
