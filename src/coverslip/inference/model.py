"""Model folders."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from coverslip.assays.assay import Assay
from coverslip.core.errors import CoverslipError, mistakes_by_key
from coverslip.core.findings import Findings
from coverslip.files.reading import read_json
from coverslip.images.fingerprint import Fingerprint
from coverslip.images.photo import Header, Photo
from coverslip.images.prepare import prepare
from coverslip.inference.card import Card
from coverslip.inference.detector import Detector

GRAPH, CARD, WEIGHTS, SPLIT = "model.onnx", "card.json", "weights.safetensors", "split.json"
_BUNDLED = Path(__file__).parents[1] / "models"
_MAX_NETWORK_MEGAPIXELS = 200


@dataclass(frozen=True, eq=False)
class Model:
    folder: Path
    card: Card
    detector: Detector

    @property
    def assay(self) -> Assay:
        return self.card.assay

    def find(self, photo: Photo, scale: float | None = None) -> Findings:
        """Every object that the model suspects, whatever its score."""
        return self.detector(prepare(photo, self.card.preprocessing, scale))

    def passes(self, findings: Findings, min_score: float | None = None) -> np.ndarray:
        """Which findings count: those at their class's threshold, or at `min_score` if it is given."""
        if min_score is not None:
            return findings.scores >= min_score
        return findings.scores >= np.array([self.card.thresholds[name] for name in findings.classes])[findings.labels]

    def pixels_needed(self, header: Header, scale: float | None) -> float:
        """How many pixels of a photograph are worth decoding."""
        preprocessing = self.card.preprocessing
        if scale is None:
            return 4 * preprocessing.network_pixels  # with room for a surround to be cut away
        needed = header.width * header.height * min(preprocessing.zoom / scale, 1e6) ** 2
        if needed > _MAX_NETWORK_MEGAPIXELS * 1e6:
            raise CoverslipError(
                f"At a scale of {scale:g}, a {header.width}×{header.height} image is over the limit of "
                f"{_MAX_NETWORK_MEGAPIXELS} megapixels. The scale is this image's pixels per training pixel."
            )
        return max(4 * needed, 1)

    def scale_for(self, scale: float | None, mpp: float | None) -> float | None:
        """The one scale that a user's `scale` or `mpp` means."""
        if scale is not None and mpp is not None:
            raise CoverslipError("Give either --scale or --mpp, not both.")
        for option, value in ("--scale", scale), ("--mpp", mpp):
            if value is not None and not 0 < value < math.inf:
                raise CoverslipError(f"{option} must be a number above 0.")
        if mpp is None:
            return scale
        if self.card.preprocessing.mpp is None:
            raise CoverslipError(f'The model "{self.card.name}" does not know its own pixel size. Use --scale.')
        return self.card.preprocessing.mpp / mpp

    def split(self) -> dict[str, list[Fingerprint]]:
        """The fingerprints of the images in each split at training.

        `related` are the held-out ones that share a patient or a field with a training image.
        """
        try:
            stored = read_json(self.folder / SPLIT)
            return {
                split: [Fingerprint(checksum, bytes.fromhex(pattern) or None) for checksum, pattern in stored[split]]
                for split in ("train", "valid", "test", "related")
            }
        except (KeyError, TypeError, ValueError) as error:
            raise _damaged(self.folder, f"{SPLIT} is malformed") from error


def write_split(folder: Path, split: Mapping[str, Sequence[Fingerprint]]) -> None:
    """File names can name patients and models are passed around, so only fingerprints are stored."""
    stored = {name: [[p.checksum, (p.pattern or b"").hex()] for p in prints] for name, prints in split.items()}
    (folder / SPLIT).write_text(json.dumps(stored))


def bundled_models() -> dict[str, Path]:
    return {card.parent.name: card.parent for card in sorted(_BUNDLED.glob(f"*/{CARD}"))}


def read_card(folder: Path) -> Card:
    document = read_json(folder / CARD)
    if isinstance(document, dict) and isinstance(version := document.get("format"), int) and version > 1:
        raise CoverslipError(f"The model {folder} was made by a newer coverslip. Upgrade to open it.")
    try:
        return Card.model_validate(document)
    except ValidationError as error:
        raise _damaged(folder, f"in {CARD}, {mistakes_by_key(error)}") from error


def load_model(model: Model | str | Path) -> Model:
    """Open a bundled model by its name, or a model folder by its path. No code in it is run."""
    if isinstance(model, Model):
        return model
    bundled = bundled_models().get(model) if isinstance(model, str) else None
    if bundled and (Path(model) / CARD).is_file():
        raise CoverslipError(
            f'"{model}" is both a bundled model and a model folder here. Write ./{model} for the folder, '
            "or rename it to use the bundled one."
        )
    folder = bundled or Path(model)
    if not (folder / CARD).is_file():
        raise CoverslipError(
            f'There is no model "{model}". Give a folder with a {CARD}, as `coverslip train` writes it, '
            f"or one of: {', '.join(bundled_models())}."
        )
    from coverslip.inference.runtime import OnnxNetwork

    card = read_card(folder)
    try:
        graph = (folder / GRAPH).read_bytes()
    except OSError as error:
        raise _damaged(folder, f"{GRAPH}: {error.strerror}") from error
    if hashlib.sha256(graph).hexdigest() != card.sha256:
        raise _damaged(folder, f"{GRAPH} does not have the checksum in its card")
    try:
        network = OnnxNetwork(graph)
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise _damaged(folder, f"ONNX Runtime cannot load {GRAPH}") from error
    if network.classes != len(card.assay.classes):
        raise _damaged(folder, f"{GRAPH} and {CARD} have different numbers of classes")
    return Model(folder, card, Detector(network, card.assay.class_names, card.decoding))


def _damaged(folder: Path, cause: str) -> CoverslipError:
    return CoverslipError(f"The model {folder} is damaged: {cause}. Copy the whole folder again, or train it again.")
