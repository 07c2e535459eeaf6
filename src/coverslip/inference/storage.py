"""Model folders."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError, mistakes_by_key
from coverslip.files.output import check_destination
from coverslip.files.reading import read_json
from coverslip.files.shipped import CARD, built_in_assays, bundled_models
from coverslip.inference.card import Card
from coverslip.inference.graphs import damaged_model, open_graph
from coverslip.inference.model import Model
from coverslip.inference.profiles import FITNESS, read_profiles
from coverslip.inference.seen import SPLIT
from coverslip.inference.tasks import TASKS
from coverslip.inference.typer import HEAD, TYPER

GRAPH = "model.onnx"
WEIGHTS = "weights.safetensors"
ASSAY = "assay.toml"
CURVES = ("curves.csv", "curves.png")
MODEL_FILES = (GRAPH, TYPER, HEAD, CARD, WEIGHTS, SPLIT, FITNESS, ASSAY, *CURVES)


class _HasAssay(BaseModel):
    """As much of a card as tells which kind it is."""

    assay: Assay


def check_new_model(out: Path) -> None:
    """Refuse unless a model can be written to `out` without loss. Call before long work."""
    if (out / CARD).exists():
        raise CoverslipError(
            f"{out} already holds a model, which results may refer to. Delete it, or give another --out."
        )
    check_destination(out, MODEL_FILES)


def read_card(folder: Path) -> Card:
    document = read_json(folder / CARD)
    if isinstance(document, dict) and isinstance(version := document.get("format"), int) and version > 2:
        raise CoverslipError(f"The model {folder} was made by a newer coverslip. Upgrade to open it.")
    try:
        return TASKS[_HasAssay.model_validate(document).assay.task].card.model_validate(document)
    except ValidationError as error:
        raise damaged_model(folder, f"in {CARD}, {mistakes_by_key(error)}") from error


def load_model(model: Model | str | Path) -> Model:
    """Open a model once, to use it for many cases. No code in its folder is run.

    Args:
        model: A bundled model's name, or the path of a model's folder.

    Example:
        model = coverslip.load_model("nasal")
        print(model.card.quality.classes["eosinophil"].recall)
    """
    if isinstance(model, Model):
        return model
    bundled = bundled_models().get(model) if isinstance(model, str) else None
    if bundled and (Path(model) / CARD).is_file():
        raise CoverslipError(
            f'"{model}" is both a bundled model and a model folder here. Write ./{model} for the folder, '
            "or rename it to use the bundled one."
        )
    folder = bundled or Path(model)
    if not (folder / CARD).is_file() and str(model) in built_in_assays():
        raise CoverslipError(
            f'No model for the assay "{model}" comes with coverslip, as no labelled images of it were at hand. '
            f"Train one on your own:\n  coverslip check LABELLED_FOLDER\n"
            f"  coverslip train LABELLED_FOLDER --assay {model} --out my-{model}\n"
            f"Then give --model my-{model}. The manual's index, in README.md, leads to the steps for each assay."
        )
    if not (folder / CARD).is_file():
        raise CoverslipError(
            f'There is no model "{model}". Give a folder with a {CARD}, as `coverslip train` writes it, '
            f"or one of: {', '.join(bundled_models())}."
        )
    card = read_card(folder)
    network = open_graph(folder, GRAPH, card.sha256)
    if tuple(network.shapes) != card.outputs or network.shapes["scores"][-1] != len(card.assay.classes):
        raise damaged_model(folder, f"{GRAPH} and {CARD} have different tasks or numbers of classes")
    never_had_any = card.training.parameters is None and not (folder / FITNESS).exists()  # as 0.1.0 wrote it
    profiles = [] if never_had_any else read_profiles(folder)
    return TASKS[card.assay.task].model.opened(folder, card, network, profiles)
