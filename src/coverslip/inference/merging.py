"""From a network's many overlapping answers to one per object."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from coverslip.core import geometry, outlines
from coverslip.core.findings import Findings
from coverslip.images.tiles import Tile

SEAM_MARGIN = 8  # two tiles may each place one object's centre just on the other's side
_VOTING_OVERLAP = 0.6
_BLOCK = 32  # objects that are voted on at once, by the boxes in their band of the tile


def voted(found: Findings, overlap: float) -> Findings:
    """Keep the best box of each object, and let the boxes that agree with it vote on its edges and class."""
    assert found.class_scores is not None
    certainty = found.chance_of(found.classes)
    kept = distinct(found, overlap)
    ballots = np.hstack([found.boxes, found.class_scores / certainty[:, None]])
    agreed = np.empty((len(kept), ballots.shape[1]))
    from_the_top = np.argsort(found.boxes[kept, 1])
    middles = found.centers[:, 1]
    for start in range(0, len(kept), _BLOCK):
        rows = from_the_top[start : start + _BLOCK]
        best = found.boxes[kept[rows]]
        near = np.flatnonzero((middles >= best[:, 1].min()) & (middles <= best[:, 3].max()))  # no other box can agree
        votes = (geometry.iou(best, found.boxes[near]) > _VOTING_OVERLAP) * certainty[near] ** 2
        agreed[rows] = np.einsum("kn,nc->kc", votes, ballots[near]) / votes.sum(axis=1, keepdims=True)
    return replace(found[kept], boxes=agreed[:, :4]).rescored(agreed[:, 4:] * certainty[kept, None])


def distinct(found: Findings, overlap: float) -> np.ndarray:
    """The rows that no surer one overlaps by more than `overlap`. Cells that merely lie across each other stay."""
    certainty = found.chance_of(found.classes)
    if not found.outlines:
        rectangles = np.hstack([found.boxes[:, :2], geometry.sizes(found.boxes)])
        return np.array(cv2.dnn.NMSBoxes(rectangles.tolist(), certainty.tolist(), 0, overlap), dtype=np.intp)
    free = np.ones(len(found), bool)
    kept = []
    shapes = outlines.shapes(found, np.arange(len(found)))
    for row in np.argsort(-certainty, kind="stable"):
        if free[row]:
            kept.append(row)
            free[row] = False
            near = np.flatnonzero(free & (geometry.iou(found.boxes[[row]], found.boxes)[0] > overlap / 2))
            free[near[outlines.shape_overlaps(shapes[row], shapes[near]) > overlap]] = False
    return np.array(kept, dtype=np.intp)


def owned(tile: Tile, found: Findings) -> Findings:
    """Those of a tile's objects that are its own, or so near a seam that they may be."""
    return found[tile.owns(found.centers, np.maximum(SEAM_MARGIN, geometry.sizes(found.boxes) / 10))]


def across_seams(parts: Iterable[tuple[Tile, Findings]], overlap: float) -> Iterator[Findings]:
    """Each tile's objects, without those that an earlier tile has. Tiles come row by row."""
    earlier: list[tuple[Tile, np.ndarray]] = []
    for tile, found in parts:
        earlier = [(other, boxes) for other, boxes in earlier if other.box[3] > tile.box[1]]
        beside = [boxes for other, boxes in earlier if other.box[0] < tile.box[2] and tile.box[0] < other.box[2]]
        at_seam = ~tile.owns(found.centers, -np.maximum(2 * SEAM_MARGIN, geometry.sizes(found.boxes) / 2))
        rows = np.flatnonzero(at_seam)
        kept = np.ones(len(found), bool)
        if beside and len(rows):
            shared = geometry.iou(np.concatenate(beside), found.boxes[rows])
            kept[rows[shared.argmax(axis=1)[shared.max(axis=1) > overlap]]] = False
        earlier.append((tile, found.boxes[at_seam & kept]))
        yield found[kept]
