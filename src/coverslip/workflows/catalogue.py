"""`list`: what comes with coverslip. Its own files need no checking, which would take most of the time."""

import json
import tomllib
from pathlib import Path

from coverslip.files.shipped import CARD, built_in_assays, bundled_models
from coverslip.language.catalogue import TEMPLATE, built_in_languages
from coverslip.training.recipes import RECIPES


def catalogue() -> dict[str, dict[str, list[str]]]:
    """The built-in assays, models, recipes and languages, each by name with some lines about it.

    Example:
        print(list(coverslip.catalogue()["Models"]))
    """
    return {
        "Assays": {name: _about_assay(path) for name, path in built_in_assays().items()},
        "Models": {name: _about_model(folder) for name, folder in bundled_models().items()},
        "Recipes": {name: [f"{entry.summary} ({entry.task})"] for name, entry in RECIPES.items()},
        "Languages": {
            "built in": [", ".join(built_in_languages())],
            "template": [str(TEMPLATE)],
        },
    }


def _about_assay(path: Path) -> list[str]:
    assay = tomllib.loads(path.read_text(encoding="utf-8"))
    classes = ", ".join(entry["name"] for entry in assay["classes"])
    return [f"{assay['title']} ({assay['task']}): {classes}", str(path)]


def _about_model(folder: Path) -> list[str]:
    card = json.loads((folder / CARD).read_bytes())
    data = card["data"]
    return [f"Assay {card['assay']['name']}, trained on {data['images']} images. {data['credit']}", data["terms"]]
