"""The task `regions` and `--regions`, on synthetic sections."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import reports
import shapely
from drawn import save
from pypdf import PdfReader
from scans import write_slide
from tissue import GLASS_FROM, SIDE, section

import coverslip
from coverslip.assays.assay import Sizes
from coverslip.assays.storage import assay_for
from coverslip.cases.reviewed import ReviewedCase
from coverslip.cases.stored import StoredCase
from coverslip.core.errors import CoverslipError
from coverslip.core.overlap import Overlap
from coverslip.core.regions import Regions
from coverslip.datasets.tasks import task_suiting
from coverslip.workflows.analysis import judge_for
from coverslip.workflows.mending import mend

MM2 = 2**2 / 1e6  # of one pixel


def square(left, top, side):
    return [[left, top], [left + side, top], [left + side, top + side], [left, top + side]]


def first_page(folder):
    return " ".join(PdfReader(folder / "report.pdf").pages[0].extract_text().split())


def edit(folder, changes):
    case = ReviewedCase.open(folder)
    case.edit(changes, case.catch_up().revision)
    return coverslip.load_result(folder)


@pytest.fixture
def photos(tmp_path):
    for seed in 100, 101:
        save(section(seed, ring=(80, 66))[0], tmp_path / "photos" / f"{seed}.png")
    return tmp_path / "photos"


@pytest.fixture
def counter():
    """An assay of objects, which no model finds."""
    return assay_for("dots", ["dot"])


def test_evaluation_gives_iou_and_dice_with_intervals(mapper, sections, tmp_path):
    evaluation = coverslip.evaluate(sections, mapper)
    for row in evaluation.metrics["classes"].values():
        assert 0.75 < row["intervals"]["iou"][0] <= row["iou"] <= row["intervals"]["iou"][1]
        assert row["dice"] == pytest.approx(2 * row["iou"] / (1 + row["iou"]), abs=1e-3)
    assert "Dice" in evaluation.save(tmp_path / "evaluation").read_text()


def test_a_case_gets_outlines_with_holes_their_areas_and_shares(mapper, photos, tmp_path):
    out = coverslip.analyze(photos, mapper).save(tmp_path / "report").parent
    stored = json.loads((out / "result.json").read_text())
    ring = (section(100, ring=(80, 66))[1] == 1).sum()
    entry = stored["fields"][0]["regions"][0]
    shape = shapely.geometry.shape(entry["geometry"])
    assert (entry["label"], entry["geometry"]["type"]) == ("ring", "MultiPolygon")
    assert entry["area"] == round(shape.area) == pytest.approx(ring, rel=0.15)
    assert shape.contains(shapely.Point(80, 26))
    assert not shape.contains(shapely.Point(80, 66))
    figures = stored["summary"]["regions"]["ring"]
    assert figures["area_mm2"] == pytest.approx(2 * ring * MM2, rel=0.15)
    assert figures["tissue_percent"] == pytest.approx(100 * ring / (SIDE * GLASS_FROM), rel=0.15)
    assert f"Ring: {figures['tissue_percent']}%" in first_page(out)
    features = json.loads((out / "geojson" / "100.png.geojson").read_text())["features"]
    rings = [feature for feature in features if feature["properties"]["classification"]["name"] == "ring"]
    assert sum(shapely.geometry.shape(feature["geometry"]).area for feature in rings) == pytest.approx(shape.area)
    assert coverslip.load_result(out).summary["regions"] == stored["summary"]["regions"]


def test_a_slide_at_another_pixel_size_has_the_same_areas_and_no_seams(mapper, tmp_path):
    pixels, mask = section(100)
    pixels = np.pad(np.tile(pixels, (2, 2, 1)), [(90, 90), (90, 90), (0, 0)], constant_values=244)
    slide = write_slide(tmp_path / "scan.tif", pixels.repeat(2, axis=0).repeat(2, axis=1), mpp=1)
    result = coverslip.analyze(slide, replace(mapper, profiles=[]))
    assert len(result.fields) == 9
    assert result.summary["regions"]["ring"]["area_mm2"] == pytest.approx(4 * (mask == 1).sum() * MM2, rel=0.15)
    [whole] = json.loads((result.save(tmp_path / "report").parent / "result.json").read_text())["fields"]
    parts = [part for part in shapely.geometry.shape(whole["regions"][0]["geometry"]).geoms if part.area > 2000]
    assert [len(part.interiors) for part in parts] == [1] * 4


def test_a_density_is_of_the_objects_in_the_region_and_follows_the_review(mapper, counter, photos, tmp_path):
    out = coverslip.analyze(photos, None, assay=counter, regions=mapper, mpp=2).save(tmp_path / "report").parent
    result = edit(
        out,
        {
            "class/dot": {"confirmed": True},
            "object/1/0": {"label": "dot", "box": [10, 10, 20, 20]},
            "object/1/1": {"label": "dot", "box": [120, 120, 130, 130]},
            "region/1/1": {"label": None, "polygon": square(-5, -5, 300)},
            "region/1/2": {"label": "ring", "polygon": square(0, 0, 100)},
            "field/2": {"included": False},
        },
    )
    figures = result.summary["regions"]["ring"]
    assert figures["area_mm2"] == 0.04
    assert figures["objects"] == {"dot": {"count": 1, "per_mm2": 25}}
    assert "Dot: per mm² of ring 25" in first_page(result.save(tmp_path / "corrected").parent)
    [row] = coverslip.export(out, tmp_path / "table.csv").rows
    assert (row["ring mm2"], row["dot per mm2 of ring"]) == (0.04, 25)


def test_a_map_of_another_specimen_has_no_figures_until_a_reviewer_vouches_for_it(mapper, counter, case, tmp_path):
    out = coverslip.analyze(case, None, assay=counter, regions=mapper).save(tmp_path / "report").parent
    figures = coverslip.load_result(out).summary["regions"]["ring"]
    assert (figures["status"], figures["tissue_percent"]) == ("not assessed", None)
    assert "The area of ring is not assessed" in first_page(out)
    assert edit(out, {"class/ring": {"confirmed": True}}).summary["regions"]["ring"]["status"] == "assessed"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"region/9/1": {"label": None, "point": [1, 1]}}, "has no map"),
        ({"region/1/1": {"label": "moon", "polygon": square(0, 0, 9)}}, "no class"),
        ({"region/1/1": {"label": "ring", "polygon": square(900, 0, 9)}}, "no area"),
        ({"region/1/1": {"label": "ring", "point": [1, 1]}}, "no area"),
        ({"region/1/1": {"label": None, "point": [float("nan"), 1]}}, "malformed"),
    ],
)
def test_a_senseless_change_to_a_map_is_refused(mapper, photos, tmp_path, change, words):
    out = coverslip.analyze(photos, mapper).save(tmp_path / "report").parent
    with pytest.raises(CoverslipError, match=words):
        edit(out, change)


def test_only_a_model_of_regions_adds_a_map_and_only_to_a_case_without_one(mapper, photos):
    with pytest.raises(CoverslipError, match="makes no map"):
        coverslip.analyze(photos, "nasal", regions="pap")
    with pytest.raises(CoverslipError, match="Leave out --regions"):
        coverslip.analyze(photos, mapper, regions=mapper)


def test_what_was_drawn_on_a_slide_s_map_holds_when_it_is_divided_otherwise(mapper, tmp_path):
    slide = write_slide(tmp_path / "scan.tif", np.tile(section(100)[0], (2, 2, 1)), mpp=2)
    out = coverslip.analyze(slide, mapper, keep_unfit=True).save(tmp_path / "report").parent
    strokes = [{"label": None, "polygon": square(0, 0, 384)}, {"label": "ring", "polygon": square(60, 150, 100)}]
    edit(out, {f"region/{field}/{n}": stroke for field in range(1, 5) for n, stroke in enumerate(strokes, 1)})
    mend(StoredCase.open(out), judge_for(mapper, None, None, 0.66, None, None, True))
    fields = coverslip.load_result(out).fields
    assert len(fields) > 4
    assert sum(field.regions.areas["ring"] for field in fields) == pytest.approx(100**2)


def test_a_place_that_two_photographs_show_is_measured_once(mapper, photos):
    result = coverslip.analyze(photos, mapper)
    fields = []
    for field, left in zip(result.fields, (0, 100), strict=True):
        outline = square(0, 0, SIDE)
        overlap = Overlap(mosaic=1, matrix=((1, 0, left), (0, 1, 0)), outline=outline, area_alone=1, share=0.76)
        regions = Regions.empty(["ring", "square"], field.box).painted(square(60 - left, 0, 160), "ring")
        fields.append(replace(field, overlap=overlap, regions=regions))
    assert result.rules.summary(fields)["regions"]["ring"]["area_mm2"] == pytest.approx(160**2 * MM2, rel=0.02)


def test_a_batch_lists_each_case_s_areas(mapper, photos, tmp_path):
    (tmp_path / "cases").mkdir()
    photos.rename(tmp_path / "cases" / "one")
    coverslip.batch(tmp_path / "cases", mapper.folder, tmp_path / "reports")
    [row] = csv.DictReader((tmp_path / "reports" / "cases.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (
        float(row["ring mm2"]) == coverslip.load_result(tmp_path / "reports/one").summary["regions"]["ring"]["area_mm2"]
    )


def test_a_map_drawn_from_nothing_becomes_a_label(mapper, photos, tmp_path):
    out = coverslip.analyze(photos, None, assay=mapper.assay).save(tmp_path / "cases" / "one").parent
    edit(out, {"region/1/1": {"label": "square", "polygon": square(10, 20, 30)}, "field/1": {"reviewed": True}})
    [sample] = coverslip.read_dataset(tmp_path / "cases").samples
    assert (sample.findings.names, sample.findings.boxes.tolist()) == (["square"], [[10, 20, 40, 50]])


def test_masks_converted_to_qupath_s_areas_give_the_same_scores(mapper, sections, tmp_path):
    coverslip.convert(sections, "geojson", tmp_path / "areas")
    scores = [coverslip.evaluate(folder, mapper).metrics["headline"] for folder in (sections, tmp_path / "areas")]
    assert scores[0] == scores[1]


def test_a_qupath_area_is_a_label_whatever_cells_were_detected_in_it(mapper, tmp_path):
    def feature(kind, name, corners):
        properties = {"objectType": kind, "classification": {"name": name}}
        geometry = {"type": "Polygon", "coordinates": [[*corners, corners[0]]]}
        return {"type": "Feature", "geometry": geometry, "properties": properties}

    save(section(0)[0], tmp_path / "a.png")
    cells = [feature("cell", "lymphocyte", square(x, 20, 5)) for x in (20, 40, 60)]
    (tmp_path / "a.geojson").write_text(json.dumps([feature("annotation", "Ring", square(0, 0, 150)), *cells]))
    assert coverslip.check(tmp_path, assay=mapper.assay).to_json()["classes"] == {"ring": 1, "square": 0}


def test_sprawling_masks_mean_regions_and_masks_of_cells_do_not(data):
    assert task_suiting(coverslip.read_dataset(data / "oral-cores" / "valid").samples) == "regions"
    assert task_suiting(coverslip.read_dataset(data / "pap-nuclei" / "valid").samples) == "segment"


def test_pearls_and_their_map_have_one_area_of_tissue(data):
    cores = sorted((data / "oral-cores" / "valid" / "images").iterdir())[:2]
    summary = coverslip.analyze(cores, "keratin", mpp=2.2).summary
    assert summary["sizes"]["tissue_area"] / 1e6 == pytest.approx(summary.regions.tissue, abs=1e-5)


def test_a_region_that_is_drawn_over_glass_ends_with_the_tissue(mapper, photos, counter, tmp_path):
    sized = counter.model_copy(update={"sizes": Sizes(noun="dot")})
    out = coverslip.analyze(photos, None, assay=sized, regions=mapper).save(tmp_path / "report").parent
    field = edit(out, {"region/1/1": {"label": "ring", "polygon": square(0, 0, SIDE)}}).fields[0]
    assert field.regions.areas["ring"] == pytest.approx(GLASS_FROM * SIDE, rel=0.02)
    assert field.tissue == field.regions.tissue == pytest.approx(GLASS_FROM * SIDE, rel=0.02)


def test_a_signed_first_page_says_that_a_map_was_not_seen_and_leaves_it_out_under_her_own_words(mapper, photos):
    result = coverslip.analyze(photos, mapper)
    unseen = "did not look closely at the software's map of 1 field"
    words = reports.first_page(reports.revised(result, "outlined", reviewed=[1]))[0]
    assert unseen in words and "Area of ring" in words
    words = reports.first_page(reports.revised(result, "other", "Normal tissue", reviewed=[1]))[0]
    assert unseen not in words and "Area of ring" not in words
    assert "Area of ring" in reports.first_page(reports.revised(result, "other", "A ring", reviewed=[1, 2]))[0]


def test_a_small_slide_has_its_map_on_a_signed_first_page_and_no_heat_map(mapper, tmp_path):
    result = coverslip.analyze(write_slide(tmp_path / "scan.tif", section(100)[0], mpp=2), mapper, keep_unfit=True)
    words, pictures = reports.first_page(result)
    assert len(pictures) == 1 and "The darker" not in words
    assert not reports.first_page(reports.revised(result, "outlined"))[1]
    [signed] = reports.first_page(reports.revised(result, "outlined", reviewed=[1]))[1]
    assert signed.jpeg == pictures[0].jpeg != result.scan.overview
