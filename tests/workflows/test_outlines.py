"""Outlines in five classes from end to end, on synthetic cells saved as SIPaKMeD saves its own."""

import csv
import json

import cv2
import numpy as np
import pytest
from drawn import discs_field, save, write
from pypdf import PdfReader
from scans import mosaic, write_slide

import coverslip

KINDS = {
    "Superficial-Intermediate": (230, 150, 60),
    "Parabasal": (60, 170, 90),
    "Metaplastic": (60, 90, 200),
    "Koilocytotic": (170, 70, 190),
    "Dyskeratotic": (200, 40, 40),
}


def cells(seed, colour):
    pixels, rings = np.full((160, 224, 3), 232, np.uint8), []
    for turn, (_, box) in enumerate(discs_field(seed)[1]):
        middle = ((box[0] + box[2]) // 2, (box[1] + box[3]) // 2)
        ring = cv2.ellipse2Poly(middle, (18, 11), 50 * turn, 0, 360, 15)[:-1]
        cv2.fillPoly(pixels, [ring], colour)
        rings.append(ring + 0.5)
    return pixels, rings


@pytest.fixture(scope="module")
def sipakmed(tmp_path_factory):
    root = tmp_path_factory.mktemp("sipakmed")
    for kind, (name, colour) in enumerate(KINDS.items()):
        for number in range(1, 13):
            pixels, rings = cells(100 * kind + number, colour)
            folder = root / f"im_{name}" / f"im_{name}"
            save(pixels, folder / f"{number:03}.bmp")
            save(pixels[:40, :40], folder / "CROPPED" / f"{number:03}_01.bmp")
            for cell, ring in enumerate(rings, 1):
                write(folder / f"{number:03}_cyt{cell:02}.dat", "\n".join(f"{x},{y}" for x, y in ring))
    return root


@pytest.fixture(scope="module")
def outliner(sipakmed, train_once):
    return train_once(sipakmed, "outliner", "pap-sipakmed", epochs=7, mpp=0.5, settings={"crop": 96, "stain": 0.3})


@pytest.fixture
def smear(tmp_path):
    for seed, name in enumerate(["Parabasal", "Metaplastic", "Dyskeratotic"], 900):
        save(cells(seed, KINDS[name])[0], tmp_path / "smear" / f"{name}.png")
    return tmp_path / "smear"


def test_it_is_scored_by_outline_in_five_classes_or_in_three(outliner, sipakmed, tmp_path):
    five, three = (coverslip.evaluate(sipakmed, outliner, grouping=grouping) for grouping in (None, "cancer"))
    assert five.metrics["overall"]["ap50"] > 0.85 and len(five.metrics["classes"]) == 5
    assert three.metrics["overall"]["ap50"] > 0.85 and list(three.metrics["classes"]) == [
        "normal",
        "pre-cancer",
        "cancer",
    ]
    assert "between outlines" in three.save(tmp_path / "evaluation").read_text()


def test_outlines_on_a_slide_are_whole_and_measured_in_microns(outliner, tmp_path):
    drawn = [cells(seed, KINDS["Dyskeratotic"]) for seed in range(900, 920)]
    slide = write_slide(tmp_path / "a.tiff", mosaic([pixels for pixels, _ in drawn], 5), mpp=0.5)
    result = coverslip.analyze(slide, outliner, keep_unfit=True)
    areas = [found["area_um2"] for found in result.to_json()["fields"][0]["findings"]]
    assert len(areas) == pytest.approx(sum(len(rings) for _, rings in drawn), rel=0.05)
    assert np.percentile(areas, [5, 95]) == pytest.approx(np.pi * 18.5 * 11.5 / 4, rel=0.25)
    assert "<svg" in result.save(tmp_path / "out").read_text(encoding="utf-8")


def test_it_trains_in_three_classes(sipakmed, smear, tmp_path):
    model = coverslip.train(
        sipakmed, tmp_path / "three", "pap-sipakmed", grouping="cancer", epochs=1, settings={"crop": 64, "zoom": 0.4}
    )
    assert list(coverslip.analyze(smear, model).summary["screening"]["groups"]) == ["normal", "pre-cancer", "cancer"]


def test_outlines_and_their_sizes_reach_every_file(outliner, smear, tmp_path):
    out = coverslip.analyze(smear, outliner).save(tmp_path / "report").parent
    found = [entry for field in json.loads((out / "result.json").read_text())["fields"] for entry in field["findings"]]
    drawn = np.pi * 18 * 11
    assert np.median([entry["area_um2"] for entry in found]) == pytest.approx(drawn / 4, rel=0.15)
    assert np.median([entry["roundness"] for entry in found]) == pytest.approx(0.915, abs=0.05)
    assert np.median([cv2.contourArea(np.float32(entry["polygon"])) for entry in found]) == pytest.approx(
        drawn, rel=0.15
    )
    again = coverslip.read_dataset(write(smear / "coco.json", (out / "findings.coco.json").read_text()).parent)
    assert sum(len(sample.findings.outlines) for sample in again.samples) == len(found)
    feature = json.loads((out / "geojson" / "Parabasal.png.geojson").read_text())["features"][0]
    assert len(feature["geometry"]["coordinates"][0]) > 8 and "perimeter_um" in feature["properties"]["measurements"]
    assert (out / "report.html").read_text().count(' outlined"') >= len(found)


@pytest.mark.parametrize(
    ("grouping", "flagged"), [(None, ["dyskeratotic"]), ("cancer", ["dyskeratotic", "metaplastic"])]
)
def test_the_flagged_cells_are_listed_worst_first_by_either_grouping(outliner, smear, tmp_path, grouping, flagged):
    result = coverslip.analyze(smear, outliner, grouping=grouping)
    out = result.save(tmp_path / "report").parent
    rows = list(csv.DictReader((out / "flagged.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert list(dict.fromkeys(row["label"] for row in rows if float(row["suspicion"]) > 0.5)) == flagged
    assert len(rows) == result.summary["screening"]["flagged"]["count"]
    centers = np.array([ring.mean(axis=0) for ring in cells(902, (0, 0, 0))[1]])
    assert np.abs(centers - [int(rows[0]["center_x"]), int(rows[0]["center_y"])]).max(axis=1).min() < 3
    assert f"{rows[0]['center_x']}, {rows[0]['center_y']}" in PdfReader(out / "report.pdf").pages[0].extract_text()


def test_microns_are_given_only_where_the_pixel_size_is_known(outliner, tmp_path):
    finer = save(cv2.resize(cells(900, KINDS["Parabasal"])[0], None, fx=2, fy=2), tmp_path / "finer.png")
    unknown, known = (
        coverslip.analyze(finer, outliner, mpp=mpp, keep_unfit=True).to_json()["fields"][0]["findings"]
        for mpp in (None, 0.25)
    )
    assert "area_um2" not in unknown[0] and known[0]["area_um2"] == pytest.approx(known[0]["area"] / 16, abs=0.01)


def test_boxes_alone_cannot_teach_outlines(discs, tmp_path):
    with pytest.raises(coverslip.CoverslipError, match="needs outlines"):
        coverslip.train(discs, tmp_path / "model", recipe="outlines")
