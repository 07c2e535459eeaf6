import csv

import pytest
import torch
from drawn import write_tissues

import coverslip
from coverslip.datasets.checks import checked
from coverslip.datasets.splits import in_folds
from coverslip.training.recipes import load_recipe

TINY = "centers:weights=random,crop=64,zoom=0.4"


def test_entries_share_one_split_and_a_second_call_trains_only_what_is_new(discs, tmp_path, run):
    done = run("compare", discs, TINY, f"{TINY},width=16", "--epochs", 1, "--seeds", 2, "--out", "out")
    models = sorted((tmp_path / "out" / "models").iterdir())
    assert (
        done.returncode == 0 and len(models) == 4 and len({(model / "split.json").read_text() for model in models}) == 1
    )
    assert "centers [1]  " in done.stdout and f"[1] {TINY},width=16\n" in done.stdout
    rows = list(csv.DictReader((tmp_path / "out" / "comparison.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert int(rows[0]["parameters"]) > int(rows[1]["parameters"]) and rows[0]["started from"] == "random weights"
    assert float(rows[0]["mAP50 low"]) <= float(rows[0]["mAP50"]) <= float(rows[0]["mAP50 high"])

    written = [(model / "model.onnx").stat().st_mtime_ns for model in models]
    again = coverslip.compare(discs, [TINY, "centers:backbone=<b>"], tmp_path / "out", epochs=1, seeds=2)
    assert [(model / "model.onnx").stat().st_mtime_ns for model in models] == written
    assert str(again.rows[0]["mAP50"]) == rows[0]["mAP50"] and list(again.failed) == ["centers:backbone=<b>"]
    assert "backbone=&lt;b&gt;" in again.page.read_text()


def test_an_entry_that_runs_out_of_memory_does_not_stop_the_others(discs, tmp_path, monkeypatch):
    def fail(*_):
        raise torch.OutOfMemoryError("Out of memory.")

    monkeypatch.setattr(load_recipe("ssd"), "network", fail)
    comparison = coverslip.compare(discs, ["ssd", TINY], tmp_path / "out", epochs=1)
    assert comparison.failed == {"ssd": "OutOfMemoryError: Out of memory."} and [
        row["entry"] for row in comparison.rows
    ] == [TINY]


def test_classifiers_are_compared_over_folds_several_at_once(tmp_path):
    entries = [
        "fusion:backbones=handcrafted,side=64,copies=0,hidden=8,4",
        "fusion:backbones=handcrafted,side=64,rounds=1",
    ]
    comparison = coverslip.compare(write_tissues(tmp_path / "data", 32), entries, tmp_path / "out", folds=2, jobs=2)
    folds = list(csv.DictReader((tmp_path / "out" / "folds.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["entry"], row["fold"], row["images"]) for row in folds] == [
        (e, n, "16") for e in entries for n in "12"
    ]
    mean_accuracy = (float(folds[0]["accuracy"]) + float(folds[1]["accuracy"])) / 2
    assert comparison.rows[0]["accuracy"] == pytest.approx(mean_accuracy, abs=1e-3)
    assert comparison.rows[0]["AUC"] > 0.9 and "Scored on 32 images" in comparison.page.read_text()
    assert comparison.telling and "Too few" not in comparison.page.read_text()


def test_a_lone_entry_on_one_magnification_is_not_called_best_and_trains_again_under_other_code(tmp_path, monkeypatch):
    def compare():
        entry = "fusion:backbones=handcrafted,side=64,copies=0,rounds=1"
        return coverslip.compare(data, [entry], tmp_path / "out", only={"Magnification": "400×"})

    data = write_tissues(tmp_path / "data", 32)
    first = compare()
    card = coverslip.load_model(tmp_path / "out" / first.rows[0]["model"]).card
    assert card.data.images + card.quality.images < 16
    assert first.rows[0]["AUC verdict"] == "" and "best" not in first._repr_html_()
    assert repr(first).startswith("Comparison(1 entry, AUC ")
    assert compare().rows[0]["model"] == first.rows[0]["model"]
    monkeypatch.setattr("coverslip.workflows.comparison.code_digest", lambda: "a later version")
    assert compare().rows[0]["model"] != first.rows[0]["model"]


def test_folds_test_each_image_once_and_never_part_a_patient(tmp_path):
    folds = in_folds(checked(coverslip.read_dataset(write_tissues(tmp_path, 40))), 4)
    assert sorted(s.file for fold in folds for s in fold.split("test")) == sorted(s.file for s in folds[0].samples)
    for fold in folds:
        assert len({(s.group, s.split) for s in fold.samples}) == 20 and fold.split("valid")


@pytest.mark.parametrize(
    ("entries", "options", "message"),
    [
        (["centers", "compact"], {}, 'no recipe "compact" for the task'),
        (["centers:zoom"], {}, "KEY=VALUE"),
        (["centers", "ssd:colour=1"], {}, "colour"),
        (["centers"], {"folds": 1}, "2 or more"),
        (["centers"], {"only": {"stain": "Giemsa"}}, 'no column "stain"'),
        (["centers"], {"only": {"group": "ann"}}, 'No image has the group "ann"'),
    ],
)
def test_a_mistake_is_refused_before_any_training(discs, tmp_path, entries, options, message):
    with pytest.raises(coverslip.CoverslipError, match=message):
        coverslip.compare(discs, entries, tmp_path / "out", **options)
    assert list(tmp_path.iterdir()) == []
