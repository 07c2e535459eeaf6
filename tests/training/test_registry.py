"""Every recipe, at its smallest, on a few synthetic fields."""

import cv2
import numpy as np
import pytest
import torch
from drawn import COLOURS, discs_field, labelme_circles, save, texture, voc, write

import coverslip
from coverslip.core.findings import Findings
from coverslip.core.progress import silent
from coverslip.training import export
from coverslip.training.checkpoint import Checkpoint
from coverslip.training.crops import Crop
from coverslip.training.recipes import RECIPES, load_recipe
from coverslip.training.tasks import TASKS
from coverslip.workflows.scoring import score

PLAIN = {"flip": False, "quarter_turns": False, "rotate": 0, "scale": 0, "shear": 0}
PLAIN |= {"stain": 0, "lamp": 0, "jitter": 0, "blur": 0, "noise": 0}
RANDOM = PLAIN | {"weights": "random", "batch": 2}
FINDER = RANDOM | {"crop": 96, "zoom": 1, "paste": 0, "mosaic": 0, "rare": 0}
RESNET = FINDER | {"backbone": "resnet10t", "width": 16, "learning_rate": 3e-3}
SSD = FINDER | {"backbone": "resnet10t", "learning_rate": 3e-3, "backbone_rate": 1, "crop": 64, "zoom": 0.66}
MASK_RCNN = FINDER | {"width": 16, "regions": 16, "optimizer": "adam", "learning_rate": 2e-3}
CLASSIFIER = RANDOM | {"side": 64, "batch": 8, "shift": 0}
# The steps in which each recipe learns its fields by heart, and its settings.
SMALLEST = {
    "centers": (40, FINDER),
    "two-stage": (60, FINDER | {"weights": "hub", "batch": 4, "square": 48, "square_pixels": 48, "typer_steps": 0.3}),
    "retinanet": (60, RESNET),
    "retinanet-attention": (60, RESNET | {"kernel": "5", "attention": "c4,c5"}),
    "ssd": (60, SSD),
    # From random weights, all its queries give the same answer. It cannot tell small discs apart.
    "detr": (48, FINDER | {"weights": "hub", "backbone_rate": 0, "crop": 192, "zoom": 2}),
    "yolov8": (120, FINDER | {"learning_rate": 5e-3}),
    "outlines": (40, FINDER),
    "maskrcnn": (60, MASK_RCNN | {"backbone": "resnet18", "depths": "1,1,1,1"}),
    "maskrcnn-resnext143": (40, MASK_RCNN | {"depths": "1,1,1,1"}),
    "mapper": (40, PLAIN | {"batch": 2, "crop": 96, "hue": 0, "fade": 0}),
    "compact": (30, CLASSIFIER | {"weights": "hub"}),
    "cnn": (30, CLASSIFIER | {"backbone_rate": 1, "region": True}),
    "fusion": (1, {"weights": "random", "side": 64, "backbones": "resnet10t,handcrafted", "classifier": "xgboost"}),
    **{f"resnet13-{variant}": (60, CLASSIFIER | {"width": 8}) for variant in "abc"},
}
FIELDS = 8  # to learn from
BOXES = np.array([[x, y, x + 33, y + 33] for x in (6, 54) for y in (6, 54)])


def four_discs(seed):
    rng = np.random.default_rng(seed)
    pixels = texture(seed, (96, 96)) // 4 + 180
    names = rng.permutation(["red", "red", "blue", "blue"])
    boxes = BOXES + np.tile(rng.integers(-4, 5, (4, 2)), 2)
    for name, box in zip(names, boxes.tolist(), strict=True):
        cv2.circle(pixels, (box[0] + 16, box[1] + 16), 16, COLOURS[name], -1)
    return pixels, list(zip(names, boxes.tolist(), strict=True))


def with_boxes(folder, seed):
    pixels, objects = four_discs(seed)
    save(pixels, folder / f"{seed}.png")
    write(folder / f"{seed}.xml", voc(objects, (96, 96), f"{seed}.png"))


def with_outlines(folder, seed):
    pixels, objects = four_discs(seed)
    save(pixels, folder / f"{seed}.png")
    write(folder / f"{seed}.json", labelme_circles(objects, f"{seed}.png"))


def with_class(folder, seed):
    """The class has nothing to do with the picture, so only learning by heart can tell it."""
    save(texture(seed, (64, 64)), folder / "ab"[seed % 2] / f"{seed}.png")


WRITERS = {"detect": with_boxes, "segment": with_outlines, "classify": with_class, "regions": with_outlines}


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_learns_a_few_fields_by_heart_and_exports_what_it_learnt(name, tmp_path, monkeypatch):
    task = RECIPES[name].task
    steps, settings = SMALLEST[name]
    for seed in range(FIELDS + 2):
        WRITERS[task](tmp_path / "data" / ("train" if seed < FIELDS else "valid"), seed)
    networks = []
    exported = export.checked_graph
    monkeypatch.setattr(export, "checked_graph", lambda net, *more: networks.append(net) or exported(net, *more))
    monkeypatch.setattr(Checkpoint, "save", lambda *_: None)  # DETR's has 600 MB
    monkeypatch.setattr(load_recipe(name), "VALIDATIONS", 1, raising=False)
    epochs = max(1, steps * settings.get("batch", 1) // FIELDS)
    model = coverslip.train(tmp_path / "data", tmp_path / "model", recipe=name, epochs=epochs, settings=settings)

    learnt = coverslip.read_dataset(tmp_path / "data").under(model.assay).split("train")
    figures = score(model, learnt, silent).headline_figures()
    ranking_figure, *_ = figures.values()
    if name == "detr":  # in so few steps it learns where the discs are, but not their colours
        assert figures["any cell AP50"] > 0.95
    else:
        assert ranking_figure > (0.95 if task == "classify" else 0.7)  # by chance, AUC is .5
    _check_export(model, networks[0])
    if task in ("detect", "segment"):
        _check_ignored_places(load_recipe(name)(settings), networks[0])
    result = coverslip.analyze(learnt[0].path, model)
    assert result.save(tmp_path / "report").exists() and result.fields[0].reason is None


def _check_export(model, network):
    """On images of other sizes than it was exported with."""
    task = model.assay.task
    if task == "classify":
        images = [texture(20, (64, 64)), texture(21, (64, 64)), np.full((64, 64, 3), 240, np.uint8)]
    else:
        tile = None if task == "regions" else model.card.decoding.tile
        sizes = [(tile, tile)] * 3 if tile else [(160, 128), (64, 320), (96, 96)]
        images = [discs_field(7, sizes[0])[0], texture(1, sizes[1]), np.full((*sizes[2], 3), 240, np.uint8)]
    outputs = TASKS[task].outputs
    trained = _first(len(outputs.names), export.as_network(network))
    exported = _first(len(outputs.names), model.network)
    if task == "segment":  # on bare glass every place ties, so the two may choose different ones among equals
        glass = images.pop()[None]
        images[0] = images[0] // 2 + texture(2, sizes[0]) // 2
        assert exported(glass)[1].max() == pytest.approx(trained(glass)[1].max(), abs=0.01)
    for image in images:
        assert export.difference(exported, trained, outputs, [image]) < 0.02
    with pytest.raises(coverslip.CoverslipError, match="differs"):
        export.difference(exported, _shifted(trained), outputs, images)


def _check_ignored_places(recipe, network):
    """Three of four discs have no label. Finding them costs less if their places are ignored."""
    side = recipe.settings.crop
    pixels, objects = four_discs(0)
    pixels = cv2.resize(pixels, (side, side))
    boxes = np.array([box for _, box in objects]) * side / 96
    labelled = Findings.labelled(["blue", "red"], boxes[:1], [objects[0][0] == "red"])

    def loss(ignored):
        torch.manual_seed(0)
        crops = [Crop(pixels, labelled, np.ones(1, bool), ignored)] * 2
        with torch.no_grad():
            return sum(recipe.losses(network.train(), torch.from_numpy(np.stack([pixels] * 2)), crops).values())

    assert loss(boxes[1:]) < 0.95 * loss(boxes[:0])


def _first(count, network):
    """Without the further outputs of a two-stage finder."""
    return lambda batch: network(batch)[:count]


def _shifted(network):
    """The least likely class becomes the likeliest, however sure the network is."""
    return lambda batch: [output + 1e4 * np.eye(output.shape[-1])[output.argmin(axis=-1)] for output in network(batch)]
