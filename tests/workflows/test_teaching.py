"""Training on from a model, on synthetic discs."""

from dataclasses import replace

import pytest
from drawn import COLOURS, discs_field, save, voc, write, write_discs

import coverslip
from coverslip.assays.rules import ALL_FLAGS
from coverslip.metrics.tasks.base import Recall, Recalls
from coverslip.report.study.training import against_tables
from coverslip.workflows import evidence
from coverslip.workflows.teaching import outcome

GENTLE = {"epochs": 1, "settings": {"learning_rate": 1e-4, "zoom": 0.7}}


@pytest.fixture(scope="module")
def parent(trained):
    """As if it had been measured on a hundred of each class, and knew its pixel size."""
    card = trained.card
    classes = {name: quality.model_copy(update={"examples": 100}) for name, quality in card.quality.classes.items()}
    quality = card.quality.model_copy(update={"classes": classes})
    preprocessing = card.preprocessing.model_copy(update={"mpp": 0.5})
    return replace(trained, card=card.model_copy(update={"quality": quality, "preprocessing": preprocessing}))


def write_red_discs(folder, seeds, size=(224, 160)):
    for seed in seeds:
        pixels, objects = discs_field(seed, size)
        pixels[(pixels == COLOURS["blue"]).all(axis=2)] = COLOURS["red"]
        save(pixels, folder / f"{seed}.jpg")
        write(folder / f"{seed}.xml", voc([("red", box) for _, box in objects], size))


def status_of(name, model, folder):
    field = save(discs_field(999)[0], folder / "field.png")
    return coverslip.analyze(field, model, keep_unfit=True).summary["classes"][name]["status"]


def test_a_class_that_only_the_tuning_fields_lack_keeps_its_evidence_and_the_model_its_pixel_size(parent, tmp_path):
    write_discs(tmp_path / "data" / "train", 6, first_seed=400)
    write_red_discs(tmp_path / "data" / "valid", range(410, 416))
    coverslip.train(tmp_path / "data", tmp_path / "model", start=parent, **GENTLE)
    model = coverslip.load_model(tmp_path / "model")
    assert model.card.quality.inherited == ["blue"] and status_of("blue", model, tmp_path) == "assessed"
    assert outcome(model.folder)["against"]["no_longer_assessed"] == []
    assert model.card.preprocessing.mpp == 0.5


def test_a_class_that_no_field_holds_is_named_as_lost_and_so_is_the_pixel_size_of_other_images(parent, tmp_path):
    write_red_discs(tmp_path / "data" / "train", range(400, 404), size=(256, 192))
    write_red_discs(tmp_path / "data" / "valid", range(410, 416), size=(256, 192))
    model = coverslip.train(tmp_path / "data", tmp_path / "model", start=parent, **GENTLE)
    shown = outcome(model.folder)
    assert status_of("blue", model, tmp_path) == "not assessed" and model.card.preprocessing.mpp is None
    assert '"not assessed" for blue' in shown["cautions"][0] and "--mpp" in shown["cautions"][1]
    _, by_class = against_tables(shown["against"])
    assert by_class[1] == ["blue", 0, "–", "– (not assessed)"]


@pytest.mark.parametrize(
    ("examples", "old", "new", "new_held_out", "kept"),
    [
        (10, 0.8, 0.8, 1, True),
        (4, 1, 1, 1, False),  # too few to tell by
        (10, 0.9, 0.6, 1, False),  # it has begun to forget
        (10, 0.2, 1, 1, False),  # the parent's figures do not hold for this lab
        (10, 0.8, 1, 0, False),  # it finds only those that it learnt from
    ],
)
def test_evidence_is_kept_only_where_both_models_find_the_labs_own_examples(examples, old, new, new_held_out, kept):
    def recalls(count, share):
        return Recalls({"eosinophil": Recall(count, share)})

    labelled = recalls(examples, old), recalls(examples, new)
    held_out = recalls(1, 1), recalls(1, new_held_out)
    names = evidence.Names(["eosinophil"], [])
    assert bool(evidence.borne_out(names, coverslip.load_assay("nasal").proof, labelled, held_out)) == kept


def test_a_screening_model_that_was_tuned_on_normal_smears_loses_its_flags_unless_it_keeps_the_parents():
    parent = coverslip.load_model("pap").card
    unseen = {"examples": 0, "recall": None, "recall_in_group": None, "false_flags_per_field": 0.25}

    def on_normal_smears(flagging):
        groups = {name: quality.model_copy(update=unseen) for name, quality in flagging.groups.items()}
        return flagging.model_copy(update={"groups": groups, "overall": flagging.overall.model_copy(update=unseen)})

    card = parent.model_copy(update={"flagging": [on_normal_smears(entry) for entry in parent.flagging]})
    lost = evidence.unmeasured(card, parent)
    assert ALL_FLAGS in lost.flags and {"abnormal", "low grade"} <= set(lost.listed(card))
    restored = evidence.with_evidence_of(parent, card, lost)
    assert evidence.assessed(restored) == evidence.assessed(parent)
    assert restored.flagging_for(card.assay).overall.false_flags_per_field == 0.25
