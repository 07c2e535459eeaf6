"""The second stage of a two-stage model: from the square around a cell to its embedding, and on to its scores."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from coverslip.images.illumination import GLASS
from coverslip.inference.card import Square
from coverslip.inference.graphs import damaged_model
from coverslip.inference.network import Network

TYPER = "typer.onnx"
HEAD = "head.npz"
_BATCH = 8  # squares at once. With more, the network's maps no longer fit the processor's cache.
_LEAST_CHANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Head:
    """A linear layer on an embedding. It gives a logit for each class, and last the logit of being an object at all."""

    weights: np.ndarray  # (classes + 1, embedding)
    bias: np.ndarray  # (classes + 1,)

    def logits(self, embeddings: np.ndarray) -> np.ndarray:
        return np.einsum("ne,ce->nc", embeddings, self.weights, dtype=float) + self.bias

    def scores(self, embeddings: np.ndarray) -> np.ndarray:
        """As `Findings.class_scores`: a row sums to the chance of being an object."""
        logits = self.logits(embeddings)
        odds = np.exp(logits[:, :-1] - logits[:, :-1].max(axis=1, keepdims=True))
        present = np.exp(-np.logaddexp(0, -logits[:, -1:]))
        return present * odds / odds.sum(axis=1, keepdims=True)

    def to_bytes(self) -> bytes:
        """The content of `HEAD`."""
        stream = io.BytesIO()
        np.savez(stream, allow_pickle=False, weights=np.float32(self.weights), bias=np.float32(self.bias))
        return stream.getvalue()

    @classmethod
    def read(cls, folder: Path, classes: int, embedding: int) -> Self:
        try:
            with np.load(folder / HEAD, allow_pickle=False) as stored:
                return cls(stored["weights"].reshape(classes + 1, embedding), stored["bias"].reshape(classes + 1))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise damaged_model(folder, f"{HEAD} is missing, or is another model's") from error


@dataclass(frozen=True, eq=False)
class Typer:
    network: Network
    head: Head
    square: Square

    def embed(self, pixels: np.ndarray, centers: np.ndarray, finder_scores: np.ndarray) -> np.ndarray:
        """One row per cell: the network's features, and then the finder's opinion as `finder_logits` gives it."""
        embeddings = np.empty((len(centers), self.head.weights.shape[1]), np.float32)
        features = embeddings.shape[1] - len(self.head.bias)
        embeddings[:, features:] = finder_logits(finder_scores)
        for start in range(0, len(centers), _BATCH):
            squares = [square_around(pixels, center, self.square) for center in centers[start : start + _BATCH]]
            embeddings[start : start + _BATCH, :features] = self.network(np.stack(squares))[0]
        return embeddings


def finder_logits(scores: np.ndarray) -> np.ndarray:
    """A finder's scores in the form of a head's logits."""
    present = scores.sum(axis=1, keepdims=True).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
    return np.log(np.hstack([np.maximum(scores / present, _LEAST_CHANCE), present / (1 - present)]))


def square_around(pixels: np.ndarray, center: np.ndarray, square: Square) -> np.ndarray:
    """Beyond the image's edge lies glass."""
    side = square.side
    height, width = pixels.shape[:2]
    left = min(max(round(center[0]), 0), width) - side // 2
    top = min(max(round(center[1]), 0), height) - side // 2
    inside = pixels[max(top, 0) : top + side, max(left, 0) : left + side]
    if inside.shape[:2] != (side, side):
        margins = max(-top, 0), max(top + side - height, 0), max(-left, 0), max(left + side - width, 0)
        inside = cv2.copyMakeBorder(inside, *margins, cv2.BORDER_CONSTANT, value=(GLASS,) * 3)
    return cv2.resize(inside, (square.pixels, square.pixels))  # bilinear, as in training
