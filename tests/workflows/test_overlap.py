from dataclasses import replace

import cv2
import numpy as np
import pytest
from camera import Camera, lone_cell, smear
from drawn import save
from scans import mosaic

import coverslip
from coverslip.assays.storage import load_assay
from coverslip.core.field import Field, Reason
from coverslip.core.findings import Findings
from coverslip.images.photo import Photo, read_photo
from coverslip.images.prepare import prepare
from coverslip.images.sketch import SKETCH, Sketch
from coverslip.inference.overlaps import Overlaps

FAULTS = {"noise": 2, "defocus": 1, "exposure": 0.2, "vignetting": 0.1, "twist": 0.5}


def shot(folder, strip, lefts):
    camera = Camera(**FAULTS)
    for number, left in enumerate(lefts):
        save(camera.shoot(strip, left)[0], folder / f"{number:02}.jpg")
    return folder


def cells(result):
    return sum(result.counts[name] for name in result.rules.assay.whole.classes)


def test_two_real_fields_shot_eleven_times_give_the_counts_of_two(data, tmp_path):
    """Over three pairs, since in one pair a tenth is only two or three cells."""
    real = [read_photo(path).pixels for path in sorted((data / "nasal" / "valid").glob("*.jpg"))[:6]]
    lefts = np.random.default_rng(0).permutation(11) * 102.4
    cells_apart = 0
    cells_swept = 0
    for first in 0, 2, 4:
        strip = mosaic(real[first : first + 2], 2)
        apart = coverslip.analyze(shot(tmp_path / f"apart-{first}", strip, [0, 1024]), "nasal", keep_unfit=True)
        swept = coverslip.analyze(shot(tmp_path / f"swept-{first}", strip, lefts), "nasal", keep_unfit=True)
        cells_apart += cells(apart)
        cells_swept += cells(swept)
        assert sum(field.area for field in swept.counted_fields) == pytest.approx(2, abs=0.05)
        assert all(row["grade"] in (None, "not assessed") for row in swept.summary["grades"].values())
    assert cells_apart >= 45
    assert cells_swept == pytest.approx(cells_apart, rel=0.1)


def test_different_centred_cells_are_all_counted(model, tmp_path):
    for seed in range(4):
        save(lone_cell(seed), tmp_path / f"{seed}.jpg")
    assert [field.status for field in coverslip.analyze(tmp_path, model).fields] == ["ok"] * 4


def gathered(assay, photographs):
    """Each is its pixels, and what its field has. They are added one at a time, and asked for after each."""
    overlaps = Overlaps(assay)
    for pixels, content in photographs:
        field = Field("a.jpg", 384, 288, Findings.labelled(assay.class_names))
        overlaps.add(replace(field, **content), Sketch.of(prepare(Photo(pixels, 384, 288), SKETCH)))
        fields = overlaps.fields()
    return fields


@pytest.mark.parametrize(("name", "reason"), [("negative", Reason.REPEAT), ("HSIL", None)])
def test_a_softer_shot_is_a_repeat_with_its_findings_unless_it_alone_flags_a_cell(name, reason):
    assay = load_assay("pap")
    sharp = smear((384, 288))
    first, second = (
        {"objects": Findings.labelled(assay.class_names, [[90, 90, 110, 110]], [assay.class_names.index(label)])}
        for label in ("negative", name)
    )
    fields = gathered(assay, [(sharp, first), (cv2.GaussianBlur(sharp, (0, 0), 1), second)])
    assert (fields[1].reason, fields[1].objects.names) == (reason, [name])
    assert [label for field in fields for label in field.findings.names] == [name]
    assert sum(field.area for field in fields if field.reason is None) == pytest.approx(1, abs=0.01)


def test_a_positive_field_is_never_the_repeat_of_a_normal_one():
    sharp = smear((384, 288))
    shots = [(sharp, {"label": "normal"}), (cv2.GaussianBlur(sharp, (0, 0), 1), {"label": "oscc"})]
    assert [field.repeat_of for field in gathered(load_assay("oscc"), shots)] == [2, None]


def test_small_steps_do_not_chain_into_one_repeat():
    strip = smear((768, 288))
    fields = gathered(load_assay("nasal"), [(strip[:, left : left + 384].copy(), {}) for left in range(0, 385, 16)])
    assert sum(field.area for field in fields if field.reason is None) == pytest.approx(2, abs=0.1)
