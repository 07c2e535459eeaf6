"""Synthetic sections for the tests: a violet ring and a green square on pink tissue, which ends in glass."""

import cv2
import numpy as np
from drawn import save

SIDE = 192
GLASS_FROM = 168  # the column
_COLOURS = np.array([(225, 160, 190), (95, 60, 150), (70, 150, 90)])


def section(seed, ring=None):
    """Its pixels, and its mask: 1 for the ring, which has a hole, and 2 for the square. `ring` is its middle."""
    rng = np.random.default_rng(seed)
    mask = np.zeros((SIDE, SIDE), np.uint8)
    x, y = ring or rng.integers((58, 58), (108, 76)).tolist()
    cv2.circle(mask, (x, y), 56, 1, -1)
    cv2.circle(mask, (x, y), 22, 0, -1)
    left = rng.integers(4, 110)
    mask[142:186, left : left + 50] = 2
    grain = cv2.GaussianBlur(rng.normal(0, 45, (SIDE, SIDE, 1)), (0, 0), 1)[..., None]
    pixels = _COLOURS[mask] + grain
    pixels[:, GLASS_FROM:] = 244
    return pixels.clip(0, 255).astype(np.uint8), mask


def write_sections(folder, count):
    for seed in range(count):
        pixels, mask = section(seed)
        split = ("train", "train", "valid", "test")[seed % 4]
        save(pixels, folder / split / "images" / f"{seed}.png")
        save(mask, folder / split / "masks" / f"{seed}.png")
    (folder / "_classes.csv").write_text("value,class\n0,background\n1,ring\n2,square\n")
    (folder.parent / "sections.toml").write_text(
        'name = "sections"\ntask = "regions"\nclasses = ["ring", "square"]\n[proof]\nmin_examples = 3\n'
    )
    return folder
