"""`list`: what comes with coverslip."""

from coverslip.assays.storage import built_in_assays, load_assay
from coverslip.inference.storage import bundled_models, read_card
from coverslip.language.catalogue import TEMPLATE, built_in_languages
from coverslip.training.recipes import RECIPES


def catalogue() -> dict[str, dict[str, list[str]]]:
    """The built-in assays, models, recipes and languages, each by name with some lines about it.

    Example:
        print(list(coverslip.catalogue()["Models"]))
    """
    assays = {name: (load_assay(name), path) for name, path in built_in_assays().items()}
    cards = {name: read_card(folder) for name, folder in bundled_models().items()}
    return {
        "Assays": {
            name: [f"{assay.title} ({assay.task}): {', '.join(assay.class_names)}", str(path)]
            for name, (assay, path) in assays.items()
        },
        "Models": {
            name: [
                f"Assay {card.assay.name}, trained on {card.data.images} images. {card.data.credit}",
                card.data.terms,
            ]
            for name, card in cards.items()
        },
        "Recipes": {name: [f"{entry.summary} ({entry.task})"] for name, entry in RECIPES.items()},
        "Languages": {
            "built in": [", ".join(built_in_languages())],
            "template": [str(TEMPLATE)],
        },
    }
