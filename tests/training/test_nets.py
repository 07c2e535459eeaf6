import json
import subprocess
import sys

import numpy as np
import pytest
import timm
import torch
import xgboost
from drawn import tissue
from safetensors.torch import save_file
from scipy.special import softmax
from torch import nn

from coverslip import CoverslipError
from coverslip.training import anchors
from coverslip.training.nets.classifier import ClassifierNet, Features
from coverslip.training.nets.fusion import Trees
from coverslip.training.nets.handcrafted import Handcrafted
from coverslip.training.nets.resnet13 import ResNet13
from coverslip.training.nets.resnets import resnet_body
from coverslip.training.nets.retinanet import ChannelAttention
from coverslip.training.recipes import load_recipe


def layers(network, kind=nn.Conv2d):
    return [layer for layer in network.modules() if isinstance(layer, kind)]


def size(network):
    return sum(weights.numel() for weights in network.parameters())


@pytest.mark.parametrize(
    ("name", "depths", "count"), [("resnext143", [3, 4, 36, 4], 143), ("resnext140", [3, 4, 36, 3], 140)]
)
def test_the_deepened_resnexts_have_the_layers_that_name_them(name, depths, count):
    body, _ = resnet_body(name, [], "relu", "random")
    stages = [body[f"layer{stage}"] for stage in range(1, 5)]
    assert [len(stage) for stage in stages] == depths
    assert {block.conv2.groups for stage in stages for block in stage} == {32}
    on_the_path = [
        name for name, layer in body.named_modules() if isinstance(layer, nn.Conv2d) and "downsample" not in name
    ]
    assert len(on_the_path) + 1 == count  # with the classifier's dense layer, as ResNets are counted


def test_a_deepened_network_starts_as_its_donor_and_the_card_says_which_blocks_are_filled(tmp_path):
    donor = timm.create_model("resnext50_32x4d", zero_init_last=False).eval()
    save_file(donor.state_dict(), tmp_path / "model.safetensors")
    body, details = resnet_body("resnext50", [3, 4, 8, 4], "relu", str(tmp_path))
    image = torch.rand(1, 3, 64, 64)
    assert torch.allclose(body.eval()(image)[-1], donor.forward_features(image), atol=1e-3)
    assert details["pretrained"]["stage 3"] == "the first 6 of 8 blocks"


def test_the_first_activation_is_a_setting():
    body, _ = resnet_body("resnet18", [1, 1, 1, 1], "softmax", "random")
    assert torch.allclose(body(torch.rand(1, 3, 64, 64))[0].sum(dim=1), torch.tensor(1.0))


def test_attention_on_a_worked_example():
    block = ChannelAttention(2, reduction=2)
    block.load_state_dict(
        {"squeeze.weight": torch.tensor([[0.5, -1.0]]), "excite.weight": torch.tensor([[1.0], [-2.0]])}
        | {"squeeze.bias": torch.zeros(1), "excite.bias": torch.zeros(2)}
    )
    features = torch.tensor([[[[1.0, 3.0]], [[0.0, 1.0]]]])
    # Pooled: 2 + 3 and .5 + 1. Dense: 2.5 - 1.5 = 1. Swish: .7311. Sigmoids of .7311 and -1.4621: .6750 and .1881.
    assert block(features).flatten().tolist() == pytest.approx([0.6750, 2.0251, 0, 0.1881], abs=1e-3)


def test_the_published_retinanet_and_what_its_separable_layers_save():
    recipe = load_recipe("retinanet-attention")
    published, plain = (recipe(settings).network(1, "random").pyramid for settings in ({}, {"separable": False}))
    assert [len(published.backbone.body[f"layer{stage}"]) for stage in range(1, 5)] == [3, 8, 36, 3]
    assert [size(block) for block in published.attention] == [0, 0, 2 * 2048 * 64 + 64 + 2048]
    saved = sum(9 * inputs * 256 - (9 * inputs + inputs * 256) for inputs in (2048, 256))
    assert size(plain) - size(published) == saved == 4_697_856
    assert recipe({}).zoom(1600, 1200) == 0.667 and recipe({}).zoom(4000, 1000) == 0.333


def test_the_rate_falls_at_each_plateau_and_training_then_stops():
    recipe = load_recipe("retinanet")({"patience": 2})
    rates = [recipe.rate(0.5, [0, 0, 0, 0.5, *[0.4] * waited]) for waited in (0, 1, 2, 4, 10, 12)]
    assert rates == pytest.approx([1, 1, 0.1, 0.01, 1e-5, 0]) and recipe.rate(0, []) < 0.1


@pytest.mark.parametrize("search", [anchors.by_evolution, anchors.by_kmeans])
def test_a_search_finds_the_anchors_that_the_boxes_were_made_from(search):
    made = anchors.Anchors((1.1, 1.45, 1.9), (1 / 3, 1, 3))
    sizes = made.sizes()[:2].reshape(-1, 2).repeat(5, axis=0)
    assert search(sizes).mean_best_overlap(sizes) > 0.95 > 0.8 > anchors.DEFAULT.mean_best_overlap(sizes)


def test_mean_best_overlap_on_a_worked_example():
    assert anchors.Anchors([1], [1]).mean_best_overlap(np.array([[32.0, 32], [16, 32]])) == 0.75


@pytest.mark.parametrize(
    ("variant", "blocks", "kernels", "norms"),
    [("a", 3, [1, 3, 1, 1], 13), ("b", 4, [3, 3, 1], 13), ("c", 3, [1, 3, 1, 1], 0)],
)
def test_resnet13_is_as_described(variant, blocks, kernels, norms):
    network = ResNet13(variant, 32)
    assert (len(layers(network)), len(layers(network, nn.BatchNorm2d))) == (13, norms)
    assert [[layer.kernel_size[0] for layer in layers(block)] for block in network.blocks] == [kernels] * blocks


@pytest.mark.parametrize("classes", [2, 3])
def test_trees_in_torch_answer_as_xgboost_does(classes):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 6)).astype(np.float32)
    data = xgboost.DMatrix(values, (values[:, :classes] + rng.normal(size=(300, classes))).argmax(axis=1))
    booster = xgboost.train(
        {"objective": "multi:softprob", "num_class": classes, "base_score": 0.5, "max_depth": 4}, data, 12
    )
    ours = softmax(Trees(booster, classes, 4)(torch.from_numpy(values)).numpy(), axis=1)
    assert ours == pytest.approx(booster.predict(data), abs=1e-5)


def test_handcrafted_features_of_stripes():
    stripes = torch.zeros(1, 64, 64, 3, dtype=torch.uint8)
    stripes[:, :, ::2] = 255
    histograms, patterns, texture = Handcrafted()(stripes).mean(dim=(2, 3))[0].split([48, 10, 16])
    assert histograms.view(3, 16)[:, [0, 15]].tolist() == [[0.5, 0.5]] * 3
    assert patterns[[8, 9]].tolist() == pytest.approx([0.5, 0.5], abs=0.02)  # nothing darker; and not uniform
    assert texture[:4].tolist() == pytest.approx([225, 0, 225, 225], rel=0.02)  # contrast, which is 0 along a stripe


@pytest.mark.parametrize("name", ["mobilenetv3_small_050", "vit_tiny_patch16_224"])
def test_a_map_turns_with_its_square(name):
    network = ClassifierNet(Features(name, "random", 96), 2, 0, views=4).eval()
    square = torch.from_numpy(tissue(0, True))[None]
    (logits, maps, _), (turned_logits, turned, _) = network(square), network(square.transpose(1, 2))
    assert torch.allclose(turned, maps.transpose(2, 3), atol=1e-6) and torch.allclose(logits, turned_logits, atol=1e-6)


YOLO = """
import json, sys
connections = []
sys.addaudithook(lambda event, args: event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname",
    "socket.sendto") and connections.append(event))
import torch, coverslip
from coverslip.training.recipes import load_recipe
torch.save({"model": load_recipe("yolov8")({"model": "yolov5n"}).network(80, "random").whole}, "coco.pt")
settings = {"model": "yolov5n", "weights": "coco.pt", "crop": 64, "zoom": 0.5}
card = coverslip.train(sys.argv[1], "model", recipe="yolov8", epochs=1, settings=settings).card
print(json.dumps([connections, card.data.terms, card.training.started_from]))
"""


def test_yolo_starts_from_a_named_file_opens_no_connection_and_carries_its_terms(discs, tmp_path):
    done = subprocess.run([sys.executable, "-c", YOLO, discs], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    connections, terms, origin = json.loads(done.stdout)
    assert (connections, "AGPL" in terms, origin) == ([], True, "pretrained weights")


class Planted:
    def __reduce__(self):
        return open, ("planted", "w")


@pytest.mark.parametrize(
    ("weights", "message"), [("", "downloads nothing"), ("yolov8n.pt", "downloads nothing"), ("bad.pt", "safely")]
)
def test_yolo_neither_downloads_weights_nor_runs_code_from_them(weights, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.save({"model": Planted()}, "bad.pt")
    with pytest.raises(CoverslipError, match=message):
        load_recipe("yolov8")({}).network(2, weights)
    assert [path.name for path in tmp_path.iterdir()] == ["bad.pt"]


def test_a_classifiers_finest_layers_stay_as_they_are_when_frozen():
    network = ClassifierNet(Features("mobilenetv3_small_050", "random", 64, frozen_stride=4), 2, 0).train()
    body = network.backbone.body
    before = body.bn1.running_mean.clone()
    network.logits(torch.full((2, 48, 48, 3), 200)).sum().backward()
    assert body.conv_stem.weight.grad is None and torch.equal(body.bn1.running_mean, before)
    assert body.blocks[-1][0].conv.weight.grad is not None
