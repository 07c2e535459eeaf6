import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
import tifffile
from drawn import agreement, discs_field, save, tissue, write
from pypdf import PdfReader
from scans import mosaic, write_slide

import coverslip
from coverslip.core import geometry
from coverslip.core.findings import Findings
from coverslip.images.photo import Photo
from coverslip.images.prepare import prepare
from coverslip.report.case import page as case_page


@pytest.fixture(scope="module")
def pixels(fields):
    """Four fields by five, with tissue in the first two rows."""
    return mosaic([*fields[:8], *[None] * 12], 4)


@pytest.fixture(scope="module")
def scan(pixels, tmp_path_factory):
    return write_slide(tmp_path_factory.mktemp("slides") / "S 17.tiff", pixels, mpp=0.2)


@pytest.fixture(scope="module")
def result(scan, model):
    return coverslip.analyze(scan, model, scale=1)


def found_in(result):
    return Findings.joined([field.findings for field in result.fields])


def with_pixel_size(model, mpp):
    preprocessing = model.card.preprocessing.model_copy(update={"mpp": mpp})
    return replace(model, card=model.card.model_copy(update={"preprocessing": preprocessing}))


def test_tiled_equals_untiled_with_nothing_doubled(result, pixels, model):
    view = prepare(Photo(pixels, *pixels.shape[1::-1]), model.card.preprocessing, 1)
    untiled = model.decide(model.detector.look(view.pixels).moved(view.to_photo))
    tiled = found_in(result)
    assert agreement(tiled, untiled[untiled.counted]) > 0.95 and len(tiled) == pytest.approx(
        untiled.counted.sum(), rel=0.05
    )
    assert not (np.triu(geometry.iou(tiled.boxes, tiled.boxes), 1) > 0.6).any()


def test_glass_is_no_field_and_the_report_says_how_fields_were_made(result, tmp_path):
    assert [field.region for field in result.fields] == [
        (x, y, x + 1024, y + 768) for y in (0, 768) for x in range(0, 4096, 1024)
    ]
    assert "divided into 4 × 5 fields of about 0.031 mm²" in result.save(tmp_path).read_text(encoding="utf-8")
    assert "counted in 8 fields" in " ".join(PdfReader(tmp_path / "report.pdf").pages[0].extract_text().split())


def test_the_page_shows_a_selection_and_the_tables_hold_all(result, tmp_path, monkeypatch):
    monkeypatch.setattr(case_page, "_SELECTION", replace(case_page._SELECTION, of_a_class=2))
    page, total = result.save(tmp_path).read_text(encoding="utf-8"), sum(result.counts.values())
    [entry] = json.loads((tmp_path / "result.json").read_text())["fields"]
    features = json.loads((tmp_path / "geojson" / "S 17.tiff.geojson").read_text())["features"]
    with (tmp_path / "findings.csv").open(encoding="utf-8-sig") as stream:
        assert len(list(csv.DictReader(stream))) == len(features) == len(entry["findings"]) == total
    assert 0 < page.count('href="#o') <= 2 * len(result.classes) < total
    assert features[-1]["geometry"]["coordinates"][0][0] == pytest.approx(entry["findings"][-1]["box"][:2], abs=0.1)
    stored = coverslip.load_result(tmp_path).fields
    assert [(f.region, f.findings.names) for f in stored] == [(f.region, f.findings.names) for f in result.fields]


def test_a_large_plain_image_with_a_scale_gives_what_its_scan_does(result, pixels, model, tmp_path):
    plain = coverslip.analyze(save(pixels, tmp_path / "large.bmp"), model, scale=1)
    assert (plain.counts, plain.summary) == (result.counts, result.summary)


def test_a_finer_scan_is_read_at_the_models_resolution(result, pixels, model, tmp_path):
    finer = write_slide(tmp_path / "finer.tiff", cv2.resize(pixels[:1536], None, fx=1.5, fy=1.5), mpp=0.2 / 1.5)
    found = found_in(coverslip.analyze(finer, with_pixel_size(model, 0.2)))
    assert agreement(found.moved(lambda points: points / 1.5), found_in(result)) > 0.9


def test_a_missing_pixel_size_is_never_guessed(scan, fields, model, tmp_path):
    with pytest.raises(coverslip.CoverslipError, match="--mpp"):
        coverslip.analyze(write_slide(tmp_path / "a.tiff", fields[0]), with_pixel_size(model, 0.2))
    with pytest.raises(coverslip.CoverslipError, match=r"is 0\.2 µm. Give --scale"):
        coverslip.analyze(scan, with_pixel_size(model, None))
    with pytest.raises(coverslip.CoverslipError, match="500,000 fields"):
        coverslip.analyze(scan, model, scale=0.001)


def test_an_unfit_slide_gives_no_grade_and_bare_glass_no_field(scan, tmp_path):
    unlike = coverslip.analyze(scan, "nasal", scale=1)
    assert unlike.summary["mostly_unfit"] and not any(unlike.counts.values())
    glass = write_slide(tmp_path / "glass.tiff", np.full((900, 900, 3), 235, np.uint8))
    for name in "pap", "oscc":
        page = coverslip.analyze(glass, name, scale=1).save(tmp_path / name).read_text(encoding="utf-8")
        assert "No usable field" in page and "No tissue was found" in page


def test_a_damaged_part_is_unreadable_and_the_rest_is_counted(pixels, model, tmp_path):
    path = write_slide(tmp_path / "a.tiff", pixels)
    with tifffile.TiffFile(path) as file, path.open("r+b") as stream:
        stream.seek(file.pages[0].dataoffsets[0])
        stream.write(bytes(64))
    result = coverslip.analyze(path, model, scale=1)
    assert result.fields[0].status == "unreadable" and len(result.counted_fields[-1].findings)
    assert "could not be read" in result.save(tmp_path / "out").read_text(encoding="utf-8")


def feature(name, x0, y0, x1, y1):
    ring = [[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]]
    properties = {"objectType": "annotation"} | ({"classification": {"name": str(name)}} if name else {})
    return {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}, "properties": properties}


def annotated(path, seed, finer=1, region="Region*"):
    """Only the left of the slide is labelled, and a region says so."""
    pixels, objects = discs_field(seed, (640, 320))
    write_slide(path, cv2.resize(pixels, None, fx=finer, fy=finer), mpp=0.5 / finer)
    labels = [(name, box) for name, box in objects if box[0] + box[2] <= 640] + [(region, (0, 0, 320, 320))]
    write(path.with_suffix(".geojson"), [feature(name, *(finer * edge for edge in box)) for name, box in labels])
    return objects


def test_only_a_slides_regions_are_taught_and_all_at_one_pixel_size(tmp_path):
    objects = annotated(tmp_path / "a.tiff", 0, finer=2, region=None)
    annotated(tmp_path / "b.tiff", 1)
    dataset = coverslip.read_dataset(tmp_path)
    assert dataset.classes == ("blue", "red") and not dataset.problems
    assert [(s.header.width, s.header.mpp, s.group) for s in dataset.samples] == [
        (320, 0.5, "a.tiff"),
        (320, 0.5, "b.tiff"),
    ]
    assert {box for _, box in objects if box[2] <= 320} <= set(map(tuple, dataset.samples[0].findings.boxes.tolist()))
    assert coverslip.convert(tmp_path, "coco", tmp_path.with_name("converted")).images == 2


def test_a_model_trained_on_slides_knows_its_pixel_size_and_reads_a_finer_one(tmp_path, trained):
    for seed in range(4):
        annotated(tmp_path / "data" / f"{seed}.tiff", seed)
    with pytest.raises(coverslip.CoverslipError, match="pixel sizes disagree"):
        coverslip.train(tmp_path / "data", tmp_path / "model", start=trained, mpp=0.25)
    model = coverslip.train(tmp_path / "data", tmp_path / "model", start=trained, epochs=3, settings={"zoom": 0.7})
    assert model.card.preprocessing.mpp == 0.5
    objects = annotated(tmp_path / "new" / "a.tiff", 9, finer=2)
    result = coverslip.analyze(tmp_path / "new" / "a.tiff", model, keep_unfit=True)
    assert sum(result.counts.values()) == pytest.approx(len(objects), rel=0.1)
    assert coverslip.evaluate(tmp_path / "new", model).metrics["overall"]["ap50"] > 0.85


def test_a_classifier_learns_from_areas_of_slides_and_maps_one(tmp_path):
    for seed in range(4):
        halves = np.hstack([tissue(seed, False, (384, 384)), tissue(seed + 9, True, (384, 384))])
        path = write_slide(tmp_path / "data" / f"{seed}.tiff", halves, mpp=1)
        write(path.with_suffix(".geojson"), [feature("normal", 0, 0, 384, 384), feature("oscc", 384, 0, 768, 384)])
    model = coverslip.train(tmp_path / "data", tmp_path / "model", "oscc", epochs=3, settings={"side": 64})
    rows = mosaic([tissue(20 + i, i == 3, (768, 384)) for i in range(4)], 2)
    result = coverslip.analyze(write_slide(tmp_path / "case.tiff", rows, mpp=1), model, keep_unfit=True)
    assert max(result.fields, key=lambda field: field.probabilities["oscc"]).region == (768, 384, 1536, 768)
    assert result.save(tmp_path / "out").read_text(encoding="utf-8").count('<section id="judged') == 1 + 4
    assert len(json.loads((tmp_path / "out" / "geojson" / "case.tiff.geojson").read_text())["features"]) == 4
