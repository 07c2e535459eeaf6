"""What the published detectors are taught, which a test of their export cannot see."""

import numpy as np
import pytest
import torch
from drawn import discs_field
from transformers import DetrForObjectDetection

from coverslip.core.findings import Findings
from coverslip.training import anchors
from coverslip.training.crops import Crop
from coverslip.training.recipes import load_recipe

PIXELS = discs_field(0, (128, 128))[0]
TINY = {"backbone": "resnet10t", "width": 16}


def piece(boxes=(), whole=True):
    found = Findings.labelled(("cell",), np.array(boxes, float).reshape(-1, 4), np.zeros(len(boxes), int))
    return Crop(PIXELS, found, np.full(len(boxes), whole))


def retinanet_losses(*pieces):
    """Of a network that gives each anchor unmoved, with an even chance."""
    recipe = load_recipe("retinanet")(TINY | {"scales": "1", "ratios": "1"})
    network = recipe.network(1, "random").eval()
    for weights in network.whole.head.parameters():
        weights.data.zero_()
    losses = recipe.losses(network, torch.from_numpy(np.stack([PIXELS] * len(pieces))), list(pieces))
    return {name: loss.item() for name, loss in losses.items()}


def test_a_retinanet_is_neither_taught_nor_punished_on_a_sliver():
    on_background = 0.75 * 0.5**2 * np.log(2) * (16**2 + 8**2 + 4**2 + 2**2 + 1)
    assert retinanet_losses(piece()) == pytest.approx({"class": on_background, "box": 0}, rel=1e-4)
    sliver = retinanet_losses(piece([[4, 4, 36, 36]], whole=False))
    assert sliver["box"] == 0 and 0.9 * on_background < sliver["class"] < 0.99 * on_background


def test_a_retinanets_losses_are_per_matched_anchor_of_the_batch():
    # One anchor fits, and its four neighbours are a quarter of a side off.
    cell = piece([[4, 4, 36, 36]])
    alone, with_empty = retinanet_losses(cell), retinanet_losses(cell, piece())
    assert alone["box"] == with_empty["box"] == pytest.approx(4 * (0.25 - 1 / 18) / 5)
    assert with_empty["class"] == pytest.approx(alone["class"] + retinanet_losses(piece())["class"] / 5)


def test_a_narrow_head_starts_with_the_gain_of_the_published_one():
    def tower(**settings):
        return load_recipe("retinanet")(TINY | settings).network(1, "random").whole.head.regression_head.conv[0][0]

    published, narrow = tower(width=256), tower(width=32, kernel=5)
    assert published.weight.std().item() == pytest.approx(0.01, rel=0.02)
    assert narrow.weight[0].norm().item() == pytest.approx(published.weight[0].norm().item(), rel=0.15)


def test_searched_anchors_lie_on_the_finest_grid_that_fits():
    sides = np.exp(np.random.default_rng(0).uniform(np.log(40), np.log(200), (300, 1))).repeat(2, axis=1)
    assert min(anchors.by_evolution(sides).scales) > 0.95 > 0.6 > min(anchors.by_evolution(sides / 3).scales)


def test_detr_starts_as_the_pretrained_network_and_trains_the_one_that_it_exports():
    network, images = load_recipe("detr")({}).network(2, "hub").eval(), torch.from_numpy(PIXELS)[None]
    coco = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50", use_safetensors=True)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
    with torch.no_grad():
        layers, theirs = network.by_layer(images), coco(((images / 255 - mean) / deviation).permute(0, 3, 1, 2))
        assert len(layers) == 6 and torch.allclose(layers[-1][1], theirs.pred_boxes, atol=1e-3)
        assert torch.allclose(layers[-1][0].softmax(2)[..., :-1], network(images)[1], atol=1e-4)
        outputs = []
        network.whole.model.decoder.layers[0].register_forward_hook(lambda *call: outputs.append(call[2]))
        first = network.by_layer(images)[0][0]
        assert torch.equal(
            first, network.whole.class_labels_classifier(network.whole.model.decoder.layernorm(outputs[0]))
        )


@pytest.mark.parametrize(("weights", "first_stage"), [("hub", None), ("random", 1e-5)])
def test_the_rates_of_detrs_layers(weights, first_stage):
    recipe = load_recipe("detr")({"weights": weights})
    network = recipe.network(2, "random")  # as `--from` builds it
    rates = {id(tensor): group["lr"] for group in recipe.parameter_groups(network) for tensor in group["params"]}
    stages = ["conv1", "layer1.0.conv1", "layer2.0.conv1"]
    names = [
        *(f"model.backbone.model.{stage}" for stage in stages),
        "bbox_predictor.layers.0",
        "class_labels_classifier",
    ]
    given = [rates.get(id(network.whole.get_parameter(f"{name}.weight"))) for name in names]
    assert given == pytest.approx([first_stage, first_stage, 1e-5, 1e-4, 1e-3])


@pytest.mark.parametrize("stride", [0, 4])
def test_a_retinanet_can_leave_its_finest_layers_as_they_are(stride):
    body = load_recipe("retinanet")(TINY | {"frozen_stride": stride}).network(1, "random").pyramid.backbone.body
    assert [body[f"layer{stage}"][0].conv1.weight.requires_grad for stage in (1, 2)] == [not stride, True]


def test_a_backbone_rate_of_zero_freezes_yolos_backbone_alone():
    recipe = load_recipe("yolov8")({"backbone_rate": 0})
    network = recipe.network(2, "random")
    recipe.optimizer(network)
    learning = [i for i, layer in enumerate(network.whole.model) if any(w.requires_grad for w in layer.parameters())]
    assert learning == [12, 15, 16, 18, 19, 21, 22]
