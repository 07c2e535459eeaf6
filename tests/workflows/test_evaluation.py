import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from drawn import discs_field, save, tissue, voc, write, write_discs
from PIL import Image

import coverslip


def test_a_dataset_without_splits_is_scored_on_the_models_own_test_split(discs, trained, tmp_path):
    evaluation = coverslip.evaluate(discs, trained)
    evaluation.save(tmp_path)
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert {s.fingerprint for s in evaluation.scores.samples} == set(trained.split()["test"])
    assert metrics["images"] + len(metrics["not_scored"]) == 40
    assert coverslip.evaluate(discs, trained, split="val").metrics["images"] == len(trained.split()["valid"])


def test_a_training_image_is_recognised_renamed_and_flipped(discs, trained, tmp_path):
    write_discs(tmp_path, 3, first_seed=100)
    seen = coverslip.evaluate(discs, trained).metrics["not_scored"][0]["file"]
    save(np.fliplr(np.asarray(Image.open(discs / seen))), tmp_path / "new.png")
    shutil.copy((discs / seen).with_suffix(".xml"), tmp_path / "new.xml")
    metrics = coverslip.evaluate(tmp_path, trained).metrics
    assert (metrics["images"], [entry["file"] for entry in metrics["not_scored"]]) == (3, ["new.png"])


def test_the_bundled_model_refuses_its_own_training_split(data):
    with pytest.raises(coverslip.CoverslipError, match="has not seen"):
        coverslip.evaluate(data / "nasal" / "train", "nasal")


def test_nasal_has_its_published_accuracy(data, tmp_path):
    evaluation = coverslip.evaluate(data / "nasal", "nasal")
    metrics = evaluation.metrics
    four = [metrics["classes"][name]["ap50"] for name in ("epithelial", "neutrophil", "eosinophil", "muciparous")]
    assert metrics["any_cell"]["ap50"] == pytest.approx(0.80, abs=0.01)  # as docs/measurements.md publishes
    assert np.mean(four) == pytest.approx(0.70, abs=0.01)
    assert "The worst mistakes" in evaluation.save(tmp_path).read_text(encoding="utf-8")


def test_pap_has_its_published_accuracy(data):
    metrics = coverslip.evaluate(data / "pap-cric", "pap").metrics
    flags = metrics["screening"]["overall"]
    assert (metrics["images"], flags["examples"]) == (32, 171)
    assert [metrics["any_cell"]["ap50"], flags["ap50"], flags["recall"]] == pytest.approx([0.88, 0.79, 0.82], abs=0.01)
    assert flags["false_flags_per_field"] == pytest.approx(3.1, abs=0.1)


def test_oscc_has_its_published_accuracy_on_the_whole_test_split(data):
    metrics = coverslip.evaluate(data / "oral", "oscc").metrics
    assert (metrics["images"], metrics["overall"]["called_negative"]) == (198, 0)
    assert metrics["overall"]["auc"] == pytest.approx(0.90, abs=0.01)
    assert metrics["decisions"]["matrix"][0] == pytest.approx([4, 22, 16], abs=2)


def test_a_finished_model_forces_out_the_other_images_of_its_patients_and_their_labels_are_named(
    discs, trained, tmp_path
):
    seen = coverslip.evaluate(discs, trained).metrics["not_scored"][0]["file"]
    for name in seen, seen.replace(".jpg", ".xml"):
        shutil.copy(discs / name, tmp_path / name)
    write_discs(tmp_path, 3, first_seed=100)
    write(tmp_path / "groups.csv", f"file,group\n{seen},ann\n100.jpg,ann\n101.jpg,bob\n102.jpg,cy\n")
    evaluation = coverslip.evaluate(tmp_path, trained)
    metrics = evaluation.metrics
    assert {entry["file"]: entry["code"] for entry in metrics["not_scored"]} == {
        seen: "seen",
        "100.jpg": "same_patient",
    }
    assert (metrics["images"], metrics["with_known_patients"]["images"]) == (2, 3)
    red = [[name for name, _ in discs_field(seed)[1]].count("red") for seed in (int(seen[:-4]), 100, 101, 102)]
    assert f"{sum(red[:2])} of {sum(red)} red" in evaluation.cautions[0]
    assert "too few patients or slides (2)" in evaluation.cautions[-1]


def test_fields_that_an_analysis_would_leave_out_are_scored_and_named(trained, tmp_path):
    data = write_discs(tmp_path / "data", 3, first_seed=100)
    save(discs_field(100)[0] // 12, data / "100.jpg")
    save(cv2.GaussianBlur(discs_field(101)[0], (0, 0), 5), data / "101.jpg")
    evaluation = coverslip.evaluate(data, trained)
    metrics = evaluation.metrics
    left_out = {field.file: field.reason for field in coverslip.analyze(data, trained).fields if field.reason}
    assert {entry["file"]: entry["code"] for entry in metrics["unfit"]} == left_out
    assert left_out == {"100.jpg": "dark", "101.jpg": "blurred"}
    assert (metrics["images"], metrics["without_unfit"]["images"]) == (3, 1)
    page = evaluation.save(tmp_path / "out").read_text(encoding="utf-8")
    assert "would have left out 2 of these images" in page and "No patient is named for 3 of the images" in page


def test_a_patient_whose_fields_are_all_odd_is_unfit_though_one_odd_field_of_another_is_not(trained, tmp_path):
    model = replace(trained, profiles=[replace(profile, leeway=np.inf) for profile in trained.profiles])
    write_discs(tmp_path / "ann", 6, first_seed=100)
    write_discs(tmp_path / "bob", 1, first_seed=106)
    for seed, name in enumerate(["ann/100.jpg", "bob/106.jpg"]):
        save(tissue(seed, True, (224, 160)), tmp_path / name)
    rows = [f"{path.name},{path.parent.name}" for path in tmp_path.glob("*/*.jpg")]
    write(tmp_path / "groups.csv", "\n".join(["file,group", *rows]))
    assert coverslip.evaluate(tmp_path, model).metrics["unfit"] == [{"file": "bob/106.jpg", "code": "other_specimen"}]
    assert [len(coverslip.analyze(tmp_path / name, model).counted_fields) for name in ("ann", "bob")] == [6, 0]


def test_a_finding_on_a_difficult_box_is_not_false(trained, tmp_path):
    pixels, objects = discs_field(100)
    save(pixels, tmp_path / "a.jpg")
    write(tmp_path / "a.xml", voc(objects, (224, 160)).replace("</name>", "</name><difficult>1</difficult>", 2))
    metrics = coverslip.evaluate(tmp_path, trained).metrics
    overall = metrics["overall"]
    assert (metrics["ignored_places"], overall["examples"], overall["precision"]) == (2, len(objects) - 2, 1)
