import shutil
from collections import Counter

import cv2
import numpy as np
import pytest
import tifffile
from drawn import agreement, exif, save, write

import coverslip
from coverslip.files.shipped import built_in_assays


def statuses(result):
    return {field.name: field.status for field in result.fields}


def test_counts_are_exactly_the_findings_of_the_ok_fields(case, model):
    document = coverslip.analyze(case, model).to_json()
    found = Counter(finding["label"] for field in document["fields"] for finding in field["findings"])
    assert found == +Counter(document["counts"]) and found.total() > 10
    assert list(document["counts"]) == list(model.assay.class_names)


def test_min_score_replaces_the_thresholds(case, model):
    low, high = (coverslip.analyze(case, model, min_score=score).fields[0].findings for score in (0, 0.7))
    assert len(high) == (low.scores >= 0.7).sum() < len(low)


def test_rotated_and_16_bit_copies_give_the_findings_of_the_plain_one(tmp_path, fields, model):
    save(fields[0], tmp_path / "plain.png")
    save(np.rot90(fields[0]), tmp_path / "phone.jpg", exif=exif(6))
    tifffile.imwrite(tmp_path / "camera.tif", fields[0].astype(np.uint16) * 16)
    plain, *others = (
        coverslip.analyze(tmp_path / n, model, min_score=0.1).fields[0]
        for n in ("plain.png", "phone.jpg", "camera.tif")
    )
    assert [agreement(plain.findings, other.findings) for other in others] == [1, 1]


def test_debris_and_an_earlier_report_are_not_fields(case, model):
    first = coverslip.analyze(case, model)
    first.save(case / "report")
    first.save(case)
    for name in "Thumbs.db", ".DS_Store", "._field-0.jpg", "notes.txt", "__MACOSX/field-0.jpg":
        write(case / name, "debris")
    again = coverslip.analyze(case, model)
    assert (statuses(again), again.counts, again.notes) == (statuses(first), first.counts, [])


def test_a_copy_and_a_refocused_shot_count_once(case, fields, model):
    alone = coverslip.analyze(case, model).counts
    shutil.copy(case / "field-0.jpg", case / "field-0 copy.jpg")
    save(np.roll(cv2.GaussianBlur(fields[2], (0, 0), 4), (25, 40), (0, 1)), case / "field-1b.jpg")
    result = coverslip.analyze(case, model)
    assert {name for name, status in statuses(result).items() if status == "duplicate"} == {
        "field-0 copy.jpg",
        "field-1b.jpg",
    }
    assert result.counts == alone and result.summary["fields_counted"] == 3


def test_every_page_of_a_stack_is_a_field_and_a_focus_series_counts_once(tmp_path, fields, model):
    pages = [cv2.GaussianBlur(fields[0], (0, 0), 6), fields[0], cv2.GaussianBlur(fields[0], (0, 0), 3), fields[1]]
    tifffile.imwrite(tmp_path / "stack.tif", np.stack(pages), photometric="rgb")
    result = coverslip.analyze(tmp_path / "stack.tif", model)
    assert [(f.page, f.status) for f in result.fields] == [(1, "duplicate"), (2, "ok"), (3, "duplicate"), (4, "ok")]


def test_sharp_fields_with_no_cells_count_as_fields_and_give_no_grade(tmp_path):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        glass = rng.normal(225, 2, (384, 512, 3)).astype(np.uint8)
        for speck in rng.integers(20, 360, (12, 2)).tolist():
            cv2.circle(glass, speck, 2, (170, 170, 170), -1)
        save(glass, tmp_path / f"{seed}.jpg")
    summary = coverslip.analyze(tmp_path, "nasal").summary
    assert (summary["fields_counted"], summary["grades"]["eosinophil"]["grade"]) == (10, None)


def test_a_folder_of_patients_is_not_taken_for_one_specimen(tmp_path, fields, model):
    save(fields[0], tmp_path / "ann" / "1.jpg")
    save(fields[1], tmp_path / "bob" / "1.jpg")
    with pytest.raises(coverslip.CoverslipError, match="several subfolders"):
        coverslip.analyze(tmp_path, model)
    assert list(statuses(coverslip.analyze(tmp_path, model, subfolders=True))) == ["ann/1.jpg", "bob/1.jpg"]


def test_a_lab_can_change_the_rules_without_training(case, model, tmp_path):
    rules = built_in_assays()["nasal"].read_text(encoding="utf-8").replace("min_fields = 10", "min_fields = 3")
    assert coverslip.analyze(case, model).summary["grading"]["withheld"]
    assert coverslip.analyze(case, model, assay=write(tmp_path / "ours.toml", rules)).summary["grading"]["provisional"]


def test_the_demo_is_marked_synthetic_and_stays_under_10_mb(tmp_path):
    result = coverslip.demo(tmp_path / "demo")
    page = tmp_path / "demo" / "report.html"
    assert result.to_json()["synthetic"] and "Synthetic case" in page.read_text(encoding="utf-8")
    assert not any("--keep-unfit" in caution for caution in result.summary.cautions)
    assert len(result.counted_fields) == 50 and page.stat().st_size < 10e6


def test_real_fields_are_counted_and_their_page_stays_under_10_mb_per_fifty(data, tmp_path):
    result = coverslip.analyze(data / "nasal" / "test", "nasal")
    assert len(result.counted_fields) >= 0.95 * len(result.fields)
    assert result.save(tmp_path).stat().st_size / len(result.fields) * 50 < 10e6


def test_grey_photographs_are_not_assessed_by_a_colour_model(tmp_path, fields, model):
    for number, pixels in enumerate(fields):
        save(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), tmp_path / f"{number}.jpg")
    summary = coverslip.analyze(tmp_path, model).summary
    assert {row["grade"] for row in summary["grades"].values()} == {"not assessed"}


def test_a_black_frame_is_no_field_and_a_case_of_them_says_so(tmp_path, model):
    save(np.full((768, 1024, 3), 4, np.uint8), tmp_path / "case" / "off.jpg")
    write(tmp_path / "case" / "other.gif", "GIF89a")
    result = coverslip.analyze(tmp_path / "case", model)
    assert statuses(result) == {"off.jpg": "excluded", "other.gif": "unreadable"}
    assert "No usable field" in result.save(tmp_path / "out").read_text(encoding="utf-8")


def test_one_patients_report_is_not_replaced_by_anothers(case, model, tmp_path):
    for _ in range(2):
        coverslip.analyze(case, model, info={"patient_id": "A"}).save(tmp_path / "out")
    with pytest.raises(coverslip.CoverslipError, match="report for patient_id A"):
        coverslip.analyze(case, model, info={"patient_id": "B"}).save(tmp_path / "out")
