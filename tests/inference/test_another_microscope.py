"""The bundled models on real fields, changed as another microscope would show them."""

import shutil

import cv2
import numpy as np
import pytest
from drawn import save

import coverslip
from coverslip.cases.reviewed import ReviewedCase
from coverslip.core import geometry
from coverslip.images.photo import Photo, read_photo
from coverslip.images.prepare import View, prepare
from coverslip.images.stain import StainChange


def photographs(folder, count):
    return [read_photo(path).pixels for path in sorted(folder.glob("*.jpg"))[:count]]


def quarters_enlarged(fields):
    """Four photographs of each field, under twice the magnification."""
    halves = [half for pixels in fields for half in np.vsplit(pixels, 2)]
    return [cv2.resize(part, None, fx=2, fy=2) for half in halves for part in np.hsplit(half, 2)]


def written(fields, folder):
    for number, pixels in enumerate(fields):
        save(pixels, folder / f"{number}.jpg")
    return folder


def codes(result):
    return {note.code.value: note.values for note in result.notes}


def flags(result):
    return result.summary["screening"]["flagged"]["count"]


@pytest.fixture(scope="module")
def nasal(data):
    return photographs(data / "nasal" / "valid", 10)


@pytest.fixture(scope="module")
def plain(nasal):
    return coverslip.analyze(nasal, "nasal")


@pytest.fixture(scope="module")
def normal_slides(data):
    rows = [line.split(",") for line in (data / "pap-lbc" / "diagnoses.csv").read_text().splitlines()]
    return [data / "pap-lbc" / row[0] for row in rows if row[1] == "NILM"]


def test_nasal_reads_larger_cells_at_their_scale_and_by_their_area(nasal, plain):
    result = coverslip.analyze(quarters_enlarged(nasal), "nasal")
    assert "rescaled" not in codes(plain)
    assert codes(result)["rescaled"]["scale"] == pytest.approx(2, rel=0.2)
    assert sum(field.area for field in result.fields) == pytest.approx(10, rel=0.4)
    assert result.counts["neutrophil"] == pytest.approx(plain.counts["neutrophil"], rel=0.35)


def test_tiles_give_the_findings_of_one_pass(nasal):
    model = coverslip.load_model("nasal")
    strip = np.hstack(
        [prepare(Photo(pixels, *pixels.shape[1::-1]), model.card.preprocessing).pixels for pixels in nasal]
    )
    assert strip.shape[1] > 2 * model.detector.tiling[0]
    tiled = model.decide(model.detector(View(strip, np.zeros(2), np.ones(2), None)))
    whole = model.decide(model.detector.look(strip))
    sure = whole[whole.scores > 0.3]
    overlaps = geometry.iou(sure.boxes, tiled.boxes)
    assert overlaps.max(axis=1).min() > 0.97
    assert tiled.scores[overlaps.argmax(axis=1)] == pytest.approx(sure.scores, abs=0.02)
    assert tiled.counted.sum() == pytest.approx(whole.counted.sum(), abs=1)


def test_a_pale_stain_makes_no_eosinophils(nasal, plain):
    result = coverslip.analyze([StainChange(saturation=0.6)(pixels) for pixels in nasal], "nasal")
    assert len(result.counted_fields) == len(plain.counted_fields)
    assert result.counts["eosinophil"] <= plain.counts["eosinophil"] + 1
    assert result.counts["neutrophil"] == pytest.approx(plain.counts["neutrophil"], rel=0.3)


def test_pap_never_shrinks_large_cells_and_the_case_is_urgent(data):
    result = coverslip.analyze(quarters_enlarged(photographs(data / "pap-cric" / "valid", 2)), "pap")
    assert set(codes(result)) & {"off_scale", "rescaled"} == {"off_scale"}
    assert result.summary["priority"] >= 0.5


def test_an_unmeasured_stain_gets_no_grade_until_the_model_is_adapted(nasal, plain, tmp_path):
    case = written([StainChange(hue=100)(pixels) for pixels in nasal], tmp_path / "case")
    before = coverslip.analyze(case, "nasal")
    assert len(before.counted_fields) >= 9
    assert "unfamiliar_stain" in codes(before)
    assert before.summary["grades"]["neutrophil"]["grade"] == "not assessed"
    after = coverslip.analyze(case, coverslip.adapt(case, "nasal", tmp_path / "ours").model)
    assert "unfamiliar_stain" not in codes(after)
    assert after.model_sha256 != before.model_sha256
    assert after.counts["neutrophil"] == pytest.approx(plain.counts["neutrophil"], rel=0.3)


def test_normal_cases_lower_the_false_flags_of_another_labs_smears(normal_slides, run, tmp_path):
    done = run("adapt", *normal_slides[:3], "--model", "pap", "--normal", "--out", "ours")
    assert done.returncode == 0, done.stderr
    assert "Flags per field" in done.stdout
    assert "Sensitivity on this microscope is unmeasured" in done.stderr
    before = coverslip.analyze(normal_slides[4], "pap")
    after = coverslip.analyze(normal_slides[4], tmp_path / "ours")
    assert len(before.counted_fields) >= 9
    assert flags(after) < flags(before)
    assert "adapted" in codes(after)


def test_adapt_learns_from_corrections_in_fields_that_are_not_fully_reviewed(nasal, tmp_path):
    case = written(nasal[:8], tmp_path / "case")
    coverslip.analyze(case, "nasal").save(tmp_path / "report")
    reviewed = ReviewedCase.open(tmp_path / "report")
    hers = {"neutrophil": "lymphocyte", "epithelial": "epithelial"}
    changes = {
        f"object/{field.id}/{own_id}": {"label": hers[name]}
        for field in reviewed.stored.result.fields
        for own_id, name in zip(field.findings.ids, field.findings.names, strict=True)
        if name in hers
    }
    reviewed.edit(changes, 0)
    adaptation = coverslip.adapt(tmp_path / "report", "nasal", tmp_path / "ours")
    counts = coverslip.analyze(case, adaptation.model).counts
    assert counts["lymphocyte"] >= reviewed.stored.result.counts["lymphocyte"] + 5
    assert any("took cells away from neutrophil" in caution for caution in adaptation.cautions)
    assert any(row["what"] == "Reviewed as lymphocyte: agreed" for row in adaptation.rows)


def test_adapt_refuses_what_it_cannot_learn_from_and_writes_nothing(nasal, tmp_path):
    case = written(nasal[:4], tmp_path / "case")
    blank = written([np.full_like(nasal[0], 230)], tmp_path / "blank")
    mistakes = [
        (case, "pap", False, "another kind of specimen"),
        (case, "nasal", True, "flags nothing"),
        (blank, "nasal", False, "shows any cells"),
        ([], "nasal", False, "at least one case"),
    ]
    for given, model, normal, message in mistakes:
        with pytest.raises(coverslip.CoverslipError, match=message):
            coverslip.adapt(given, model, tmp_path / "ours", normal=normal)
    assert not (tmp_path / "ours").exists()


def test_a_model_without_its_check_of_the_specimen_is_refused(tmp_path):
    folder = shutil.copytree(coverslip.load_model("nasal").folder, tmp_path / "copy")
    (folder / "fitness.npz").unlink()
    with pytest.raises(coverslip.CoverslipError, match=r"fitness\.npz is missing"):
        coverslip.load_model(folder)
