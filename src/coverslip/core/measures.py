"""The sizes of findings. One without an outline is taken to be the ellipse in its box."""

import math

import numpy as np

from coverslip.core import geometry, outlines
from coverslip.core.findings import Findings, Outline

_CIRCLE = np.column_stack([function(np.linspace(0, 2 * np.pi, 64, endpoint=False)) for function in (np.cos, np.sin)])


def measures(findings: Findings, row: int, mpp: float | None) -> dict[str, float]:
    """In pixels, and also in microns if `mpp` is known. Roundness is 4π area / perimeter², and 1 for a circle.

    A point has none.
    """
    area = outlines.area(_shape(findings, row))
    outline = findings.outline(row)
    if not (area or outline):
        return {}
    lengths = {"diameter": 2 * math.sqrt(area / math.pi)} | (
        {"perimeter": outlines.perimeter(outline)} if outline else {}
    )
    found = {"area": area, **lengths}
    if mpp:
        found |= {"area_um2": area * mpp**2} | {f"{name}_um": length * mpp for name, length in lengths.items()}
    roundness = {"roundness": round(4 * math.pi * area / lengths["perimeter"] ** 2, 3)} if outline else {}
    return {name: round(value, 2) for name, value in found.items()} | roundness


def diameters(findings: Findings) -> np.ndarray:
    """Of the circles with the same areas."""
    return 2 * np.sqrt(np.array([outlines.area(_shape(findings, row)) for row in range(len(findings))]) / np.pi)


def covered_area(findings: Findings) -> float:
    """Where findings overlap, the area counts once."""
    import shapely

    return shapely.union_all([outlines.to_shape(_shape(findings, row)) for row in range(len(findings))]).area


def _shape(findings: Findings, row: int) -> Outline:
    box = findings.boxes[[row]]
    return findings.outline(row) or [[geometry.centers(box) + _CIRCLE * geometry.sizes(box) / 2]]
