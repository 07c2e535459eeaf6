import csv
import json

import pytest
from drawn import discs_field, save, voc, write, write_discs

import coverslip
from coverslip.workflows.teaching import outcome

QUICK = {"epochs": 1, "settings": {"crop": 64, "zoom": 0.5, "weights": "random"}}
ASSAY = """
name = "discs"
classes = [{ name = "red", aliases = ["rosso"] }, { name = "blue", aliases = ["blu"] }]
groupings.warm = { warm = ["red"] }
"""


def test_a_trained_model_finds_and_counts_unseen_synthetic_discs(trained, tmp_path):
    overall = coverslip.evaluate(write_discs(tmp_path, 20, first_seed=100), trained).metrics["overall"]
    assert overall["ap50"] > 0.9 and abs(overall["count_error"]) < 0.15


def test_the_folder_has_its_card_curves_and_an_assay_made_from_the_classes(trained):
    card = json.loads((trained.folder / "card.json").read_text())
    assert coverslip.load_assay(trained.folder / "assay.toml").class_names == ("blue", "red")
    assert (card["data"]["credit"], card["data"]["terms"], card["data"]["images"]) == ("Drawn.", "Any use.", 28)
    assert card["training"]["export_difference"] < 0.01
    assert len((trained.folder / "curves.csv").read_text().splitlines()) == 11
    assert [path.name for path in trained.folder.parent.iterdir()] == ["discs-model"]


def test_the_curves_show_each_loss_on_the_validation_split_too(trained):
    rows = list(csv.DictReader((trained.folder / "curves.csv").read_text().splitlines()))
    for name in "object", "box", "class":
        losses = [float(row[f"validation {name} loss"]) for row in rows]
        assert 0 < losses[-1] < losses[0]


def test_an_interrupted_run_resumes_to_the_same_model(discs, tmp_path):
    def interrupt(stage, fraction, remark):
        if stage == "Training" and fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        coverslip.train(discs, tmp_path / "resumed", progress=interrupt, **QUICK)
    assert not (tmp_path / "resumed").exists()
    with pytest.raises(coverslip.CoverslipError, match="unfinished run"):
        coverslip.train(discs, tmp_path / "resumed", seed=1, **QUICK)

    fractions = []
    resumed = coverslip.train(discs, tmp_path / "resumed", progress=lambda *step: fractions.append(step), **QUICK)
    assert min(fraction for stage, fraction, _ in fractions if stage == "Training") > 0.5
    assert resumed.card.sha256 == coverslip.train(discs, tmp_path / "whole", **QUICK).card.sha256


def test_datasets_join_through_aliases_and_a_grouping_drops_classes(discs, tmp_path):
    italian = write_discs(tmp_path / "italian", 10, first_seed=200, names={"red": "Rosso", "blue": "blu"})
    assay = write(tmp_path / "assay.toml", ASSAY)
    model = coverslip.train([discs, italian], tmp_path / "model", assay, grouping="warm", **QUICK)
    assert model.assay.class_names == ("warm",)
    assert sum(map(len, model.split().values())) == 50
    unseen = write_discs(tmp_path / "unseen", 4, first_seed=300)
    assert (
        coverslip.evaluate(unseen, model).metrics["overall"]["examples"]
        == coverslip.read_dataset(unseen).counts()["red"]
    )


def test_training_on_from_a_model_keeps_its_skill_and_its_memory_of_images(trained, tmp_path):
    more = write_discs(tmp_path / "more", 12, first_seed=400)
    tuned = coverslip.train(
        more, tmp_path / "tuned", start=trained.folder, epochs=1, settings={"learning_rate": 1e-4, "zoom": 0.7}
    )
    assert tuned.card.quality.ap50 > 0.8
    assert set(trained.split()["train"]) < set(tuned.split()["train"])
    assert tuned.card.data.terms == "Any use."


def test_points_can_be_learnt_and_are_scored_by_distance(tmp_path):
    rows = ["file,class,x,y"]
    for seed in range(30):
        pixels, objects = discs_field(seed)
        save(pixels, tmp_path / "points" / f"{seed}.jpg")
        rows += [f"{seed}.jpg,{name},{(b[0] + b[2]) / 2},{(b[1] + b[3]) / 2}" for name, b in objects]
    write(tmp_path / "points" / "cells.csv", "\n".join(rows))
    model = coverslip.train(tmp_path / "points", tmp_path / "model", epochs=6, settings={"crop": 96, "zoom": 0.7})
    assert coverslip.evaluate(tmp_path / "points", model).metrics["any_cell"]["ap50"] > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"assay": "nasal"}, 'names the class "blue"'),
        ({"settings": {"lerning_rate": 1}}, "lerning_rate"),
        ({"settings": {"weights": "nowhere"}}, "safetensors"),
        ({"recipe": "magic"}, "centers"),
        ({"minutes": 1, "epochs": 1}, "not both"),
        ({"minutes": 0}, "above 0"),
        ({"grouping": "none"}, "no grouping"),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_written(discs, tmp_path, options, message):
    with pytest.raises(coverslip.CoverslipError, match=message):
        coverslip.train(discs, tmp_path / "model", **options)
    assert list(tmp_path.iterdir()) == []


def test_a_finished_model_is_never_replaced(discs, trained):
    with pytest.raises(coverslip.CoverslipError, match="already holds a model"):
        coverslip.train(discs, trained.folder, **QUICK)


def test_a_patient_in_train_and_test_is_left_out_of_training_and_the_test_split_is_scored_whole(tmp_path):
    for folder, first in ("train", 0), ("valid", 10), ("test", 20):
        write_discs(tmp_path / "data" / folder, 4, first)
        patients = "".join(f"{n}.jpg,{'ann' if n in (0, 20) else n}\n" for n in range(first, first + 4))
        write(tmp_path / "data" / folder / "groups.csv", "file,group\n" + patients)
    write(tmp_path / "data" / "train" / "broken.jpg", "")
    write(tmp_path / "data" / "train" / "broken.xml", voc([("red", (1, 1, 30, 30))], filename="broken.jpg"))
    problems = []
    folders = [tmp_path / "data" / name for name in ("train", "valid", "test")]
    model = coverslip.train(folders, tmp_path / "model", on_problems=problems.extend, **QUICK)
    assert (model.card.data.images, model.card.quality.images) == (3, 4)
    assert problems[0].file.endswith("train/0.jpg") and "left out of training" in problems[0].message
    leaks, unreadable = outcome(model.folder)["cautions"]
    assert "sharing a patient" in leaks and "could not be read" in unreadable
    for dataset in tmp_path / "data", tmp_path / "data" / "test":
        metrics = coverslip.evaluate(dataset, model).metrics
        assert (metrics["images"], metrics["not_scored"]) == (4, [])


def test_training_is_refused_where_every_patient_is_also_held_out(tmp_path):
    for folder, first in ("train", 0), ("valid", 10):
        write_discs(tmp_path / "data" / folder, 2, first)
    write(tmp_path / "data" / "groups.csv", "file,group\n0.jpg,ann\n1.jpg,bob\n10.jpg,ann\n11.jpg,bob\n")
    with pytest.raises(coverslip.CoverslipError, match="2 of the images were left out for sharing a patient"):
        coverslip.train(tmp_path / "data", tmp_path / "model", **QUICK)
