"""Cuts the labelled parts of slides into windows, which training then takes as it does photographs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from coverslip.core import geometry, outlines
from coverslip.core.details import comparable
from coverslip.core.findings import Findings
from coverslip.datasets.collector import ignored_places
from coverslip.datasets.dataset import Dataset, Problem, Sample
from coverslip.datasets.labels import Label
from coverslip.datasets.shapes import outside_of
from coverslip.images.photo import Header

_SIDE = 1024
_LONGEST_SIDE = 4096
_OBJECTS_ACROSS = 3  # of the larger ones, that a window must have room for
_LEAST_INSIDE = 0.25  # of a window must lie in a region. The rest of it is ignored.
_SLIVER = 0.3  # of an object
_NO_REGION = (
    "It marks no region, so its unlabelled cells cannot be told from background, and it was left out. "
    'Draw a rectangle of the class "Region*" around each part that is fully labelled.'
)


def in_windows(
    dataset: Dataset, regions: Mapping[Path, Sequence[Label]], needs_background: bool, finest_mpp: float = 0
) -> Dataset:
    """`regions` are the parts of each slide in which everything is labelled.

    A slide without any is of use only where nothing is learnt from the background, as for a classifier of outlines.
    Slides from several scanners are all read at the largest of their pixel sizes.
    """
    slides = [sample for sample in dataset.samples if sample.header.window]
    if not slides:
        return dataset
    unusable = [s for s in slides if s.path not in regions and (needs_background or not len(s.findings))]
    slides = [slide for slide in slides if slide not in unusable]
    problems = dataset.problems + [Problem(slide.file, _NO_REGION) for slide in unusable]
    left_out = dataset.left_out.copy()
    left_out.update(name for slide in unusable for name in slide.findings.names)

    mpp = max((slide.header.mpp or 0 for slide in slides), default=0) or None
    mpp = mpp and max(mpp, finest_mpp)
    steps = {slide: mpp / slide.header.mpp if mpp and slide.header.mpp else 1 for slide in slides}
    side = _window_side(steps)
    samples = []
    for sample in dataset.samples:
        if not sample.header.window:
            samples.append(sample)
        elif sample in steps:
            own = regions.get(sample.path, ())
            step = steps[sample]
            boxes = list(_in_regions(own, side * step)) if own else _around_labels(sample, side * step)
            group = sample.group or (comparable(sample.file) if len(slides) > 1 else None)
            whole = replace(sample, group=group, header=replace(sample.header, mpp=sample.header.mpp and mpp))
            windows = [_window(whole, box, step, side, own) for box in boxes]
            samples += [window for window in windows if own or len(window.findings)]
            problems += [Problem(sample.file, doubt) for doubt in _doubts(whole, boxes, mpp)]
    return replace(dataset, samples=samples, problems=problems, left_out=left_out)


def _window_side(steps: Mapping[Sample, float]) -> float:
    lengths = (geometry.sizes(slide.findings.boxes).max(axis=1) / step for slide, step in steps.items())
    needed = _OBJECTS_ACROSS * float(np.percentile(np.concatenate([[0], *lengths]), 95))
    if needed > _LONGEST_SIDE:  # such labels are areas of tissue, which lose nothing by being cut
        return _SIDE
    return max(_SIDE, needed)


def _in_regions(regions: Sequence[Label], side: float) -> Iterator[np.ndarray]:
    for region in regions:
        x0, y0, x1, y1 = region.box
        for (top, bottom), (left, right) in product(_spans(y0, y1, side), _spans(x0, x1, side)):
            box = np.array([left, top, right, bottom])
            if not region.outline or outlines.drawn(region.outline, box, (1, 1)).item() >= _LEAST_INSIDE:
                yield box


def _spans(start: float, end: float, side: float) -> list[tuple[float, float]]:
    count = max(1, round((end - start) / side))
    return [(low, high) for low, high in pairwise(np.linspace(start, end, count + 1).round()) if low < high]


def _around_labels(slide: Sample, side: float) -> list[np.ndarray]:
    size = np.array([slide.header.width, slide.header.height])
    counts = np.maximum((size / side).round(), 1)
    cell_size = np.tile(size / counts, 2)
    touched = np.minimum(slide.findings.boxes // cell_size, np.tile(counts - 1, 2)).astype(int)
    cells = {(y, x) for x0, y0, x1, y1 in touched.tolist() for y in range(y0, y1 + 1) for x in range(x0, x1 + 1)}
    return [(np.array([x, y, x + 1, y + 1]) * cell_size).round() for y, x in sorted(cells)]


def _window(slide: Sample, box: np.ndarray, step: float, side: float, regions: Sequence[Label]) -> Sample:
    x0, y0, x1, y1 = box.tolist()
    size = max(1, round((x1 - x0) / step)), max(1, round((y1 - y0) / step))
    findings, slivers = _within(slide.findings, box, step, size, (side / _OBJECTS_ACROSS) ** 2)
    ignored, _ = _within(slide.ignored, box, step, size, 0)
    ignored = Findings.joined([ignored, slivers.renamed(ignored.classes, {name: name for name in slivers.classes})])
    if any(region.outline for region in regions):
        unlabelled = ignored_places(outside_of(regions, (x0, y0, x1, y1)), ignored.classes)
        ignored = Findings.joined([ignored, _within(unlabelled, box, step, size, 0)[0]])
    return replace(
        slide,
        file=f"{slide.file} at {x0:.0f},{y0:.0f}",
        header=Header(*size, window=(x0, y0, x1, y1), mpp=slide.header.mpp),
        findings=findings,
        ignored=ignored,
    )


def _within(
    found: Findings, box: np.ndarray, step: float, size: tuple[int, int], ample: float
) -> tuple[Findings, Findings]:
    """The objects in a window, in its pixels; and those of which it has only a sliver, and not an `ample` area."""
    near = (found.boxes[:, :2] < box[2:]).all(axis=1) & (found.boxes[:, 2:] >= box[:2]).all(axis=1)
    found = found[np.flatnonzero(near)].moved(lambda points: (points - box[:2]) / step)
    boxes = geometry.clip(found.boxes, *size)
    shapes = [found.outline(row) for row in range(len(found))]
    whole = geometry.areas(found.boxes)
    seen = geometry.areas(boxes)
    for row in np.flatnonzero(seen < whole):
        if shape := shapes[row]:
            part, _ = outlines.repaired(shape, *size)
            shapes[row] = part or None
            whole[row] = outlines.area(shape)
            seen[row] = outlines.area(part)
            boxes[row] = outlines.bounds(part) if part else 0
    cut = Findings.labelled(found.classes, boxes, found.labels, shapes)
    shows = (seen > 0) | found.is_point
    enough = seen >= _SLIVER * np.minimum(whole, ample)
    return cut[shows & enough], cut[shows & ~enough]


def _doubts(slide: Sample, boxes: list[np.ndarray], mpp: float | None) -> Iterator[str]:
    centers = slide.findings.centers
    inside = np.zeros(len(slide.findings), bool)
    for box in boxes:
        inside |= ((centers >= box[:2]) & (centers <= box[2:])).all(axis=1)
    if not inside.all():
        yield f"Labels that lie outside its regions were left out: {(~inside).sum()}."
    if mpp and not slide.header.mpp:
        yield f"It does not give its pixel size, which is taken to be the other slides' {mpp:.3g} µm."
    if slide.group is None:
        yield "It is the only slide, so its parts are shared out among the splits. Scores on them will flatter."
