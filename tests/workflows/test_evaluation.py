import json
import shutil

import numpy as np
import pytest
from drawn import save, write_discs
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


def test_the_bundled_model_has_its_published_accuracy(data, tmp_path):
    evaluation = coverslip.evaluate(data / "nasal", "nasal")
    metrics = evaluation.metrics
    four = [metrics["classes"][name]["ap50"] for name in ("epithelial", "neutrophil", "eosinophil", "muciparous")]
    assert metrics["any_cell"]["ap50"] == pytest.approx(0.82, abs=0.01)  # as docs/measurements.md publishes
    assert np.mean(four) == pytest.approx(0.71, abs=0.01)
    assert "The worst mistakes" in evaluation.save(tmp_path).read_text(encoding="utf-8")
