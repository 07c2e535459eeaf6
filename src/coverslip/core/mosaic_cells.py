"""Sorts the objects of overlapping photographs into the cells that they are views of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.core.overlap import Overlap

_SMALLEST = 1 / 50  # of a photograph's side: what a point is taken to span
_LEAST_IOU = 0.35
_LEAST_INSIDE = 0.6  # of a point or a cut box, which is smaller than its cell


@dataclass(frozen=True, eq=False)
class Cell:
    views: np.ndarray  # rows of the photographs' objects, taken one after another; at most one from each
    weights: dict[int, float]  # for each photograph that shows its place: over 1 if whole, and more if central


def shared_cells(overlaps: Sequence[Overlap], objects: Sequence[Findings]) -> Iterator[Cell]:
    """The cells whose place several photographs show, whether or not the model found them in each."""
    footprints = np.array([shapely.Polygon(overlap.footprint) for overlap in overlaps])
    rims = shapely.boundary(footprints)
    frames = shapely.bounds(footprints)
    side = float(np.sqrt(np.median(shapely.area(footprints))))
    photographs = np.repeat(np.arange(len(objects)), [len(found) for found in objects])
    boxes = np.concatenate([_placed(*pair) for pair in zip(overlaps, objects, strict=True)])
    centers = geometry.centers(boxes)
    points = shapely.points(centers)
    sizes = np.maximum(geometry.sizes(boxes), _SMALLEST * side)
    depths = shapely.distance(points, rims[photographs])
    partial = (depths < 0.55 * sizes.max(axis=1)) | np.concatenate([found.is_point for found in objects])
    decided = np.concatenate([found.counted | found.by_reviewer for found in objects])
    boxes = geometry.around(centers, sizes)
    rectangles = shapely.box(*boxes.T)
    object_tree = shapely.STRtree(rectangles)
    photograph_tree = shapely.STRtree(footprints)

    free = np.ones(len(boxes), bool)
    for seed in np.lexsort([-depths, partial, ~decided]).tolist():
        if not free[seed]:
            continue
        free[seed] = False
        near = object_tree.query(rectangles[seed])
        near = near[free[near] & (photographs[near] != photographs[seed])]
        views = np.array([seed])
        if len(near):
            own = photographs[seed]
            fit = _fit(boxes[seed], boxes[near], frames[own], frames[photographs[near]], partial[seed] | partial[near])
            ranked = np.lexsort([-fit, ~decided[near]])
            near = near[ranked[fit[ranked] > 0]]
            views = np.append(views, near[np.unique(photographs[near], return_index=True)[1]])
            free[views] = False
        best = views[np.lexsort([-depths[views], partial[views]])[0]]
        covering = photograph_tree.query(points[best], predicate="intersects")
        if len(views) > 1 or len(covering) > 1:
            inside = shapely.distance(points[best], rims[covering])
            weights = np.minimum(inside / (sizes[best].max() / 2), 1) ** 4 * (1 + inside / side)
            beside = dict.fromkeys(photographs[views].tolist(), 0.0)
            yield Cell(views, beside | dict(zip(covering.tolist(), weights.tolist(), strict=True)))


def _placed(overlap: Overlap, found: Findings) -> np.ndarray:
    """Upright boxes in the mosaic. A box is taken to hold an ellipse, which grows less than its corners in a turn."""
    squares = np.array(overlap.matrix)[:, :2] ** 2
    return geometry.around(overlap.placed(found.centers), np.sqrt(geometry.sizes(found.boxes) ** 2 @ squares.T))


def _fit(box: np.ndarray, others: np.ndarray, frame: np.ndarray, frames: np.ndarray, partial: np.ndarray) -> np.ndarray:
    """The IoU of `box` with each of the `others`, within what both photographs show. 0 for another cell."""
    common = _intersection(frame, frames)
    first = _intersection(box, common)
    second = _intersection(others, common)
    areas = np.array([geometry.areas(first), geometry.areas(second)])
    shared = geometry.areas(_intersection(first, second))
    iou = shared / np.maximum(areas.sum(axis=0) - shared, 1e-9)
    return iou * ((iou >= _LEAST_IOU) | (partial & (shared > _LEAST_INSIDE * areas.min(axis=0))))


def _intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    corners = np.maximum(first[..., :2], second[..., :2])
    return np.hstack([corners, np.maximum(corners, np.minimum(first[..., 2:], second[..., 2:]))])
