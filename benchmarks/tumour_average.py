"""Gives a tumour model the mean of its own weights and those of the model that it was trained on from.

Taught photographs of normal mucosa, a model marks less of them, but also loses on the cores. Half way, it has kept
its IoU on their validation split (Wortsman et al. 2022, "Robust fine-tuning of zero-shot models").

Usage: python benchmarks/tumour_average.py DATA/oral-cores FIRST_MODEL MODEL
"""

import hashlib
import sys
from pathlib import Path

import coverslip
from coverslip.images.photo import read_photo
from coverslip.inference.card import AreaQuality, Card
from coverslip.inference.region_model import view_of
from coverslip.inference.storage import CARD, GRAPH, MODEL_FILES, WEIGHTS, read_card
from coverslip.training import export
from coverslip.training.recipes.mapper import Mapper
from coverslip.training.tasks.regions import RegionTask


def write_card(card: Card, folder: Path) -> None:
    (folder / CARD).write_text(card.model_dump_json(indent=1), encoding="utf-8")


def main(cores: Path, first: Path, folder: Path) -> None:
    card = read_card(folder)
    old, new = (export.load_weights(model / WEIGHTS) for model in (first, folder))
    network = Mapper(card.training.settings).network(1, "random").eval()
    network.load_state_dict({name: (old[name].float() + new[name].float()) / 2 for name in new})
    probe = view_of(read_photo(min((cores / "valid" / "images").iterdir())), card.preprocessing, None).pixels
    graph, difference = export.checked_graph(network, RegionTask.outputs, 1, [probe], any_size=True)
    (folder / GRAPH).write_bytes(graph)
    export.save_weights(network.state_dict(), folder / WEIGHTS)
    for path in folder.iterdir():
        if path.name not in MODEL_FILES:  # they are about the weights that were replaced
            path.unlink()

    training = {
        "export_difference": round(difference, 5),
        "details": {"weights": "the mean of its own and its parent's"},
    }
    training = card.training.model_copy(update=training)
    card = card.model_copy(update={"sha256": hashlib.sha256(graph).hexdigest(), "training": training})
    write_card(card, folder)
    measured = coverslip.evaluate(cores, folder, split="valid").metrics["classes"]["tumour"]
    tumour = AreaQuality(**{key: measured[key] for key in AreaQuality.model_fields})
    quality = card.quality.model_copy(update={"classes": {"tumour": tumour}, "iou": tumour.iou})
    write_card(card.model_copy(update={"quality": quality}), folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
