import numpy as np
import pytest
from drawn import discs_field, texture, tissue, write_discs, write_outlined_discs, write_tissues

import coverslip
from coverslip.training import export
from coverslip.training.recipes import RECIPES
from coverslip.training.tasks import TASKS

RANDOM = {"weights": "random", "batch": 4}
FINDER = RANDOM | {"crop": 96, "zoom": 0.5}
RESNET = FINDER | {"backbone": "resnet10t", "width": 16}
MASK_RCNN = FINDER | {"width": 8, "regions": 16}
SMALLEST = {
    "centers": FINDER,
    "two-stage": FINDER | {"square": 48, "square_pixels": 48},
    "retinanet": RESNET,
    "retinanet-attention": RESNET | {"kernel": "5", "attention": "c4,c5"},
    "ssd": FINDER | {"backbone": "resnet10t"},
    "detr": FINDER | {"weights": "hub"},  # from random weights, all its queries give the same answer
    "yolov8": FINDER,
    "outlines": FINDER,
    "maskrcnn": MASK_RCNN | {"backbone": "resnet18", "depths": "1,1,1,1"},
    "maskrcnn-resnext143": MASK_RCNN | {"depths": "1,1,2,1"},
    "compact": RANDOM | {"side": 64},
    "cnn": RANDOM | {"side": 64, "region": True},
    "fusion": {"weights": "random", "side": 64, "backbones": "resnet10t,handcrafted", "classifier": "xgboost"},
    **{f"resnet13-{variant}": {"side": 64, "width": 8} for variant in "abc"},
}
DATA = {"detect": write_discs, "segment": write_outlined_discs, "classify": write_tissues}


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_trains_exports_matches_torch_and_gives_a_report(name, tmp_path, monkeypatch):
    task, networks, exported = RECIPES[name].task, [], export.checked_graph
    monkeypatch.setattr(export, "checked_graph", lambda net, *a, **k: networks.append(net) or exported(net, *a, **k))
    data = DATA[task](tmp_path / "data", 12 if task == "classify" else 5)
    model = coverslip.train(data, tmp_path / "model", recipe=name, epochs=2, settings=SMALLEST[name])
    assert model.assay.task == task and model.card.training.parameters > 5000

    if task == "classify":
        images = [tissue(1, False, (64, 64)), tissue(2, True, (64, 64)), np.full((64, 64, 3), 240, np.uint8)]
    else:
        tile = model.card.decoding.tile
        sizes = [(tile, tile)] * 3 if tile else [(160, 128), (64, 320), (96, 96)]
        images = [discs_field(7, sizes[0])[0], texture(1, sizes[1]), np.full((*sizes[2], 3), 240, np.uint8)]
    outputs = TASKS[task].outputs
    trained = _first(len(outputs.names), export.as_network(networks[0]))
    exported_network = _first(len(outputs.names), model.network)
    if task == "segment":  # on bare glass every place ties, so the two may choose different ones among equals
        glass, images[0] = images.pop()[None], images[0] // 2 + texture(2, sizes[0]) // 2
        assert model.network(glass)[1].max() == pytest.approx(trained(glass)[1].max(), abs=0.01)
    for image in images:
        assert export.difference(exported_network, trained, outputs, [image]) < 0.02
    with pytest.raises(coverslip.CoverslipError, match="differs"):
        export.difference(exported_network, _shifted(trained), outputs, images)

    result = coverslip.analyze(next(data.rglob("1*.??g")), model)
    assert result.save(tmp_path / "report").exists() and result.fields[0].status == "ok"


def _first(count, network):
    """Without the further outputs of a two-stage finder."""
    return lambda batch: network(batch)[:count]


def _shifted(network):
    """One class's scores moved, which a softmax does not undo."""
    return lambda batch: [output + 5 * np.eye(output.shape[-1])[0] for output in network(batch)]
