"""Cuts the labelled parts of slides into windows, which training then takes as it does photographs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from coverslip.core import geometry, outlines
from coverslip.core.findings import Findings
from coverslip.datasets.dataset import Dataset, Problem, Sample
from coverslip.datasets.groups import group_key
from coverslip.datasets.labels import Label
from coverslip.images.photo import Header

_SIDE, _LONGEST_SIDE = 1024, 4096
_OBJECTS_ACROSS = 3  # of the larger ones, that a window must have room for
_MOSTLY = 0.7  # of a window must lie in a region
_SLIVER = 0.3  # of an object


def in_windows(dataset: Dataset, regions: Mapping[Path, Sequence[Label]]) -> Dataset:
    """`regions` are the parts of each slide in which everything is labelled.

    Slides from several scanners are all read at the largest of their pixel sizes.
    """
    if not (slides := [sample for sample in dataset.samples if sample.header.window]):
        return dataset
    mpp = max(slide.header.mpp or 0 for slide in slides) or None
    steps = {slide: mpp / slide.header.mpp if mpp and slide.header.mpp else 1 for slide in slides}
    sides = np.concatenate([[0], *(geometry.sizes(s.findings.boxes).max(axis=1) / steps[s] for s in slides)])
    needed = _OBJECTS_ACROSS * np.percentile(sides, 95)
    of_tissue = needed > _LONGEST_SIDE  # such labels are areas of tissue, which lose nothing by being cut
    side, samples, problems = _SIDE if of_tissue else max(_SIDE, needed), [], list(dataset.problems)
    for sample in dataset.samples:
        if sample not in steps:
            samples.append(sample)
            continue
        own, step = regions.get(sample.path, ()), steps[sample]
        boxes = list(_in_regions(own, side * step)) if own else _around_labels(sample, side * step)
        group = sample.group or (group_key(sample.file) if len(slides) > 1 else None)
        whole = replace(sample, group=group, header=replace(sample.header, mpp=sample.header.mpp and mpp))
        windows = [_window(whole, box, step, side) for box in boxes]
        samples += [window for window in windows if own or len(window.findings)]
        problems += [Problem(sample.file, doubt) for doubt in _doubts(whole, boxes, bool(own) or of_tissue, mpp)]
    return replace(dataset, samples=samples, problems=problems)


def _in_regions(regions: Sequence[Label], side: float) -> Iterator[np.ndarray]:
    for region in regions:
        x0, y0, x1, y1 = region.box
        xs, ys = (np.linspace(a, b, max(1, round((b - a) / side)) + 1).round() for a, b in ((x0, x1), (y0, y1)))
        for (top, bottom), (left, right) in product(pairwise(ys), pairwise(xs)):
            box = np.array([left, top, right, bottom])
            if not region.outline or outlines.drawn(region.outline, box, (1, 1)).item() >= _MOSTLY:
                yield box


def _around_labels(slide: Sample, side: float) -> list[np.ndarray]:
    size = np.array([slide.header.width, slide.header.height])
    counts = np.maximum((size / side).round(), 1)
    touched = np.minimum(slide.findings.boxes // np.tile(size / counts, 2), np.tile(counts - 1, 2)).astype(int)
    cells = {(y, x) for x0, y0, x1, y1 in touched.tolist() for y in range(y0, y1 + 1) for x in range(x0, x1 + 1)}
    return [(np.array([x, y, x + 1, y + 1]) * np.tile(size / counts, 2)).round() for y, x in sorted(cells)]


def _window(slide: Sample, box: np.ndarray, step: float, side: float) -> Sample:
    x0, y0, x1, y1 = box.tolist()
    width, height = max(1, round((x1 - x0) / step)), max(1, round((y1 - y0) / step))
    return replace(
        slide,
        file=f"{slide.file} at {x0:.0f},{y0:.0f}",
        header=Header(width, height, window=(x0, y0, x1, y1), mpp=slide.header.mpp),
        findings=_within(slide.findings, box, step, (width, height), (side / _OBJECTS_ACROSS) ** 2),
        ignored=_within(slide.ignored, box, step, (width, height), 1),
    )


def _within(found: Findings, box: np.ndarray, step: float, size: tuple[int, int], ample: float) -> Findings:
    """The objects in a window, in its pixels. A sliver is left out, unless its area is `ample`."""
    width, height = size
    near = (found.boxes[:, :2] < box[2:]).all(axis=1) & (found.boxes[:, 2:] >= box[:2]).all(axis=1)
    found = found[np.flatnonzero(near)].moved(lambda points: (points - box[:2]) / step)
    boxes, shapes = geometry.clip(found.boxes, width, height), [found.outline(row) for row in range(len(found))]
    whole, seen = geometry.areas(found.boxes), geometry.areas(boxes)
    for row in np.flatnonzero(seen < whole):
        if shape := shapes[row]:
            shapes[row] = part = outlines.repaired(shape, width, height)[0]
            whole[row], seen[row] = outlines.area(shape), outlines.area(part)
            boxes[row] = outlines.bounds(part) if part else 0
    kept = seen >= _SLIVER * np.minimum(whole, ample)
    return Findings.labelled(found.classes, boxes, found.labels, shapes)[kept]


def _doubts(slide: Sample, boxes: list[np.ndarray], bounded: bool, mpp: float | None) -> Iterator[str]:
    if not boxes:
        yield 'It has no labelled part, and was left out. Draw a rectangle of the class "Region*" around each.'
        return
    if not bounded:
        yield (
            f"It marks no region, so the {len(boxes)} squares that hold its labels are taken as fully labelled. If "
            'they are not, draw a rectangle of the class "Region*" around each part that is.'
        )
    centers, inside = slide.findings.centers, np.zeros(len(slide.findings), bool)
    for box in boxes:
        inside |= ((centers >= box[:2]) & (centers <= box[2:])).all(axis=1)
    if not inside.all():
        yield f"Labels that lie outside its regions were left out: {(~inside).sum()}."
    if mpp and not slide.header.mpp:
        yield f"It does not give its pixel size, which is taken to be the other slides' {mpp:.3g} µm."
    if slide.group is None:
        yield "It is the only slide, so its parts are shared out among the splits. Scores on them will flatter."
