import cv2
import numpy as np
import pytest
from scans import mosaic, write_slide

import coverslip

DUST = {"black": (30, 30, 30), "grey": (140, 140, 135), "brown": (120, 90, 60)}


def dusty(pixels, colour):
    """Two specks and a fibre in each field of the last two rows."""
    pixels = pixels.copy()
    rng = np.random.default_rng(0)
    for top in range(len(pixels) - 2 * 768, len(pixels), 768):
        for left in range(0, pixels.shape[1], 1024):
            first, second, start, end = (rng.integers(150, [870, 610], (4, 2)) + np.array([left, top])).tolist()
            cv2.circle(pixels, first, 14, colour, -1)
            cv2.circle(pixels, second, 30 if colour != DUST["brown"] else 10, colour, -1)
            cv2.line(pixels, start, end, colour, 4)
    return pixels


@pytest.fixture(scope="module")
def pixels(fields):
    return mosaic([*fields, *[None] * 8], 4)


@pytest.fixture(scope="module")
def clean(pixels, model, tmp_path_factory):
    return coverslip.analyze(write_slide(tmp_path_factory.mktemp("clean") / "a.tiff", pixels), model, scale=1)


@pytest.mark.parametrize("kind", DUST)
def test_dust_on_the_glass_changes_no_grade(kind, clean, pixels, model, tmp_path):
    result = coverslip.analyze(write_slide(tmp_path / "a.tiff", dusty(pixels, DUST[kind])), model, scale=1)
    assert sum(field.area for field in result.counted_fields) == 12
    grades = [{name: row["grade"] for name, row in r.summary["grades"].items()} for r in (clean, result)]
    assert grades[0] == grades[1]
    assert "4+" in grades[0].values()


def test_a_lone_cell_among_dust_is_a_field(fields, model, tmp_path):
    pixels = dusty(mosaic([fields[0], None, None], 1), DUST["black"])
    box = coverslip.analyze(write_slide(tmp_path / "a.tiff", pixels), model, scale=1).fields[0].findings.boxes[0]
    left, top, right, bottom = np.add(box, [-8, -8, 8, 8]).astype(int).clip(0)
    pixels[1536 + top : 1536 + bottom, left:right] = fields[0][top:bottom, left:right]
    result = coverslip.analyze(write_slide(tmp_path / "b.tiff", pixels), model, scale=1)
    assert [field.region[1] for field in result.fields if field.area] == [0, 1536]
