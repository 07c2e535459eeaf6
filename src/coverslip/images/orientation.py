"""The eight EXIF orientations, for pixels and for coordinates."""

import numpy as np

from coverslip.core.findings import Findings

# What makes a stored image upright: swap the axes, then mirror left-right, then mirror top-bottom.
_STEPS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
_UPRIGHT = (False, False, False)
ORIENTATIONS = range(1, 9)


def upright_size(width: int, height: int, orientation: int) -> tuple[int, int]:
    return (height, width) if _STEPS.get(orientation, _UPRIGHT)[0] else (width, height)


def turn_pixels(pixels: np.ndarray, orientation: int) -> np.ndarray:
    swap, mirror_x, mirror_y = _STEPS.get(orientation, _UPRIGHT)
    pixels = pixels.swapaxes(0, 1) if swap else pixels
    return np.ascontiguousarray(pixels[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1])


def turn_points(points: np.ndarray, orientation: int, width: int, height: int) -> np.ndarray:
    """Move x, y from the stored image to the upright one, whose size is `width` by `height`."""
    swap, *mirrored = _STEPS.get(orientation, _UPRIGHT)
    points = points[:, ::-1] if swap else points
    return np.where(mirrored, [width, height] - points, points)


def as_stored(findings: Findings, orientation: int, width: int, height: int) -> Findings:
    """Move from the upright image, of `width` by `height`, to the stored one. QuPath shows the stored one."""
    if orientation not in _STEPS:
        return findings
    undoing = {6: 8, 8: 6}.get(orientation, orientation)  # every other turn undoes itself
    stored_size = upright_size(width, height, orientation)
    return findings.moved(lambda points: turn_points(points, undoing, *stored_size))
