import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.images.tiles import tiles
from coverslip.inference.merging import across_seams, owned


@given(st.integers(0, 2**32), st.integers(100, 1500), st.integers(100, 1500), st.sampled_from([256, 320, 768]))
def test_each_object_is_kept_once_though_tiles_place_it_a_little_apart(seed, width, height, side):
    rng = np.random.default_rng(seed)
    grid = np.stack(np.meshgrid(np.arange(30, width, 70), np.arange(30, height, 70)), axis=2).reshape(-1, 2)
    centers = grid + rng.uniform(-10, 10, grid.shape)

    def seen_by(tile):
        inside = ((centers >= tile.box[:2]) & (centers <= np.add(tile.box[2:], 10))).all(axis=1)
        boxes = geometry.around(centers + rng.uniform(-3, 3, centers.shape), np.array([44, 44]))
        return Findings(("cell",), boxes, np.zeros(len(boxes), int), np.arange(len(boxes)))[inside]

    parts = ((tile, owned(tile, seen_by(tile))) for tile in tiles(width, height, side, 96))
    assert sorted(Findings.joined(list(across_seams(parts, 0.45))).scores) == list(range(len(centers)))
