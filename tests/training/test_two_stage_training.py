import json
import shutil
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from drawn import COLOURS, discs_field, save, write_discs

import coverslip
from coverslip.assays.storage import assay_for
from coverslip.core.findings import Findings
from coverslip.core.progress import silent
from coverslip.images.photo import read_photo
from coverslip.images.prepare import View
from coverslip.inference.card import Square
from coverslip.inference.two_stage import stained_shares
from coverslip.training import machine, scale_reading
from coverslip.training.checkpoint import Checkpoint
from coverslip.training.crops import Crop, Cropper, Cropping
from coverslip.training.export import as_network
from coverslip.training.loop import Budget, Trainer
from coverslip.training.nets.two_stage import FinderNet, Trunk
from coverslip.training.recipes import load_recipe
from coverslip.training.recipes.two_stage import Scaling
from coverslip.training.single_cells import read_single_cells
from coverslip.training.squares import Sampling, Spots, SquareCutter, mistakes_among
from coverslip.training.teacher import Teacher

CLASSES = tuple(COLOURS)
QUICK = {"crop": 96, "zoom": 0.5, "square": 48, "square_pixels": 48, "typer_steps": 0.3, "hue": 0, "fade": 0}
UNCHANGED = dict.fromkeys(("rotate", "scale", "stain", "lamp", "blur", "noise"), 0)


def labelled(boxes, labels=None):
    return Findings.labelled(CLASSES, boxes, labels or [0] * len(boxes))


def as_view(pixels):
    return View(pixels, np.zeros(2), np.ones(2), None)


@pytest.fixture(scope="module")
def folded(discs, train_once):
    return train_once(discs, "folded", recipe="two-stage", epochs=8, folds=2, settings=QUICK, mpp=1, mpp_estimated=True)


def test_with_folds_every_learnt_image_is_scored_once_and_the_model_counts_new_discs(folded, tmp_path):
    card = folded.card
    assert card.quality.folds == 2
    assert card.quality.images == card.data.images == len(folded.split()["train"])
    assert {name: quality.examples for name, quality in card.quality.classes.items()} == card.data.objects
    assert card.preprocessing.mpp_estimated
    assert card.quality.parts["all"].figures["ap50"] == card.quality.ap50
    scores = coverslip.evaluate(write_discs(tmp_path / "new", 4, first_seed=100), folded).metrics
    assert scores["overall"]["ap50"] > 0.8


def test_training_on_from_a_two_stage_model_keeps_what_it_knew(folded, tmp_path):
    more = write_discs(tmp_path / "more", 6, first_seed=200)
    taught = coverslip.train(more, tmp_path / "taught", start=folded, epochs=1, settings={"zoom": 0.5})
    assert taught.card.stages
    assert taught.card.quality.any_cell_ap50 > 0.7


@pytest.mark.parametrize("name", ["typer.onnx", "head.npz"])
def test_a_two_stage_model_without_one_of_its_files_is_refused(name, folded, tmp_path):
    folder = shutil.copytree(folded.folder, tmp_path / "copy")
    (folder / name).unlink()
    with pytest.raises(coverslip.CoverslipError, match=f"damaged: {name}"):
        coverslip.load_model(folder)


@pytest.mark.parametrize(("folds", "message"), [(1, "at least 2"), (9, "too few for 9 folds")])
def test_folds_that_cannot_be_made_are_refused(folds, message, tmp_path):
    with pytest.raises(coverslip.CoverslipError, match=message):
        coverslip.train(write_discs(tmp_path / "data", 5), tmp_path / "model", folds=folds)


def test_nothing_beyond_the_finders_reach_sways_it():
    torch.manual_seed(0)
    finder = FinderNet(Trunk("mobilenetv3_large_100", "random", 0), 2, 16).eval()
    reach = finder.reach()
    strip = torch.randint(0, 255, (1, 32, 640, 3), dtype=torch.uint8)
    changed = strip.clone()
    changed[:, :, 100 + reach :] = 0
    with torch.no_grad():
        before, after = (finder(image)[1].view(4, 80, 2) for image in (strip, changed))
    assert torch.equal(before[:, :12], after[:, :12])
    assert reach < 256


def test_a_magnified_piece_knows_its_scale_and_its_mirrored_discs_are_labelled():
    pixels = np.full((100, 100, 3), 240, np.uint8)
    pixels[20:44, 30:54] = 0
    settings = Cropping(**UNCHANGED, crop=128, magnify=1, paste=0, rare=1)
    cropper = Cropper([labelled([[30, 20, 54, 44]])], lambda _: as_view(pixels), np.array([1e4]), settings, (), 1)
    crops = [cropper(np.random.default_rng(seed)) for seed in range(20)]
    for crop in crops:
        boxed = np.prod(crop.found.boxes[:, 2:] - crop.found.boxes[:, :2], axis=1)
        assert boxed.max() ** 0.5 == pytest.approx(24 * np.exp(crop.log_scale), rel=0.02)
        assert (crop.pixels[..., 0] < 120).sum() == pytest.approx(boxed.sum(), rel=0.2)
    assert max(len(crop.found) for crop in crops) >= 4


def test_a_find_in_an_ignored_place_is_not_punished():
    recipe = load_recipe("centers")({"backbone": "resnet10t"})
    network = recipe.network(2, "random")
    pixels = np.zeros((64, 64, 3), np.uint8)

    def loss(ignored):
        crop = Crop(pixels, labelled([]), np.zeros(0, bool), np.reshape(ignored, (-1, 4)))
        return recipe.losses(network, torch.zeros(2, 64, 64, 3), [crop] * 2)["object"].item()

    assert loss([]) > loss([0, 0, 32, 64]) > loss([0, 0, 64, 64]) == 0


def test_a_finders_mistakes_leave_out_labelled_cells_and_likely_unlabelled_ones():
    boxes = np.array([[0, 0, 20, 20], [50, 0, 70, 20], [100, 0, 120, 20]], float)
    found = Findings.predicted(CLASSES, boxes, np.array([[0.2, 0.1], [0.2, 0.1], [0.5, 0.4]]))
    mistakes = mistakes_among(found, np.array([[2.0, 2, 22, 22]]), unlabelled_from=0.5)
    assert mistakes.boxes.tolist() == [[50, 0, 70, 20]]


def test_single_cells_stand_in_only_for_their_own_class(tmp_path):
    save(np.full((60, 60, 3), COLOURS["blue"], np.uint8), tmp_path / "Blue" / "1.png")
    save(np.full((50, 60, 3), COLOURS["red"], np.uint8), tmp_path / "red" / "2.png")
    singles = read_single_cells(tmp_path, assay_for("discs", CLASSES, "detect"), 1)
    cells = Spots.of([labelled([[10, 10, 30, 30], [60, 60, 80, 80]], [0, 1])])
    glass = np.full((100, 100, 3), 240, np.uint8)
    settings = Sampling(**UNCHANGED, background=0, borrowed=1)
    cutter = SquareCutter(
        cells, Spots.of([labelled([])]), singles, lambda _: glass, 2, Square(side=48, pixels=48), settings
    )
    examples = [cutter(np.random.default_rng(seed)) for seed in range(12)]
    assert {(example.classes.argmax(), example.pixels[24, 24].argmax()) for example in examples} == {
        (0, 0),
        (1, 2),
    }
    with pytest.raises(coverslip.CoverslipError, match="named for a class"):
        read_single_cells(tmp_path, assay_for("discs", ["red", "green"], "detect"), 1)


def test_the_calibration_of_the_scale_takes_out_a_steady_bias():
    true = np.tile(np.log([0.5, 1, 2]), 5)
    line = scale_reading.calibration(list(zip(true, 0.8 * true + 0.1, strict=True)))
    assert line.slope * (0.8 * np.log(2) + 0.1) + line.offset == pytest.approx(np.log(2), abs=0.001)
    assert scale_reading.calibration([(value, 0.1) for value in true]) is None


def test_learning_the_scale_changes_no_finding_and_tells_large_discs_from_small(tmp_path):
    torch.manual_seed(0)
    recipe = Scaling(QUICK | {"scale_from": "tissue", "batch": 4})
    finder = recipe.network(2, "hub")
    pixels = discs_field(1, (256, 256))[0]
    settings = Cropping(**UNCHANGED, crop=96, paste=0, rare=0)
    cropper = Cropper([labelled([[0, 0, 9, 9]])], lambda _: as_view(pixels), np.array([1e4]), settings, (), 1)
    examples = SimpleNamespace(example=cropper.magnified, examples_per_epoch=4, validate=lambda _: {})

    def answers(scale):
        image = scale_reading.magnified(pixels, scale)
        _, scores, log_scales, _ = as_network(finder.eval())(image[None])
        return scores, np.average(log_scales[0], weights=stained_shares(image, 8).ravel())

    before = answers(1)[0]
    trainer = Trainer(recipe, finder, examples, 0, torch.device("cpu"))
    trainer.run(Budget(steps=60), Checkpoint(tmp_path / "model", ""), silent)
    assert np.array_equal(answers(1)[0], before)
    assert answers(2)[1] - answers(0.5)[1] > 0.7


def test_the_losses_in_bfloat16_are_close_to_those_in_float32():
    recipe = load_recipe("two-stage")({"magnify": 0.3})
    finder = recipe.network(2, "random").finder
    pixels, objects = discs_field(1, (64, 64))
    crop = Crop(pixels, labelled([box for _, box in objects]), np.ones(len(objects), bool), log_scale=0.3)
    images = machine.as_batch(np.stack([pixels, pixels[::-1]]), torch.device("cpu"))
    exact = recipe.losses(finder, images, [crop] * 2)
    with torch.autocast("cpu", torch.bfloat16):
        rough = recipe.losses(finder, images, [crop] * 2)
    sum(rough.values()).backward()
    assert {name: loss.item() for name, loss in rough.items()} == pytest.approx(
        {name: loss.item() for name, loss in exact.items()}, rel=0.3
    )


def test_the_teacher_sees_cells_of_one_colour_as_alike():
    squares = [np.full((48, 48, 3), 240, np.uint8) for _ in range(4)]
    for square, colour, radius in zip(squares, ["red", "red", "blue", "blue"], [14, 15, 14, 15], strict=True):
        cv2.circle(square, (24, 24), radius, COLOURS[colour], -1)
    rows = Teacher("facebook/dinov2-small", torch.device("cpu")).targets(squares, 16)
    apart = np.linalg.norm(rows[:, None] - rows, axis=2)
    assert rows.shape == (4, 16)
    assert apart[0, 1] < apart[0, 3]


def test_a_format_1_model_keeps_its_findings_and_can_be_trained_on(trained, discs, tmp_path):
    folder = shutil.copytree(trained.folder, tmp_path / "old")
    card = json.loads((folder / "card.json").read_text())
    del card["stages"], card["quality"]["folds"], card["preprocessing"]["mpp_estimated"]
    for setting in "fade", "hue", "sharpen", "magnify", "unlabelled_from":
        del card["training"]["settings"][setting]
    (folder / "card.json").write_text(json.dumps(card | {"format": 1}))
    photo = read_photo(discs / "0.jpg")
    assert coverslip.load_model(folder).find(photo).class_scores == pytest.approx(trained.find(photo).class_scores)
    more = write_discs(tmp_path / "more", 6, first_seed=200)
    taught = coverslip.train(more, tmp_path / "taught", start=folder, epochs=1, settings={"zoom": 0.7})
    assert (taught.card.format, taught.card.training.recipe) == (2, "centers")
    assert taught.card.quality.any_cell_ap50 > 0.7
