"""Draws fields that resemble a nasal smear. They show the product at work, and say nothing of its accuracy."""

import cv2
import numpy as np

FILE_PREFIX = "synthetic-"  # a case whose files all start so is marked in its report
_WIDTH, _HEIGHT = 1024, 768
_PATCH = 240
_GLASS = np.array([226, 228, 222], np.float32)
_MIX = {"epithelial": 0.42, "neutrophil": 0.2, "eosinophil": 0.31, "muciparous": 0.07}


def nasal_field(seed: int) -> np.ndarray:
    """A field of 1024×768, with "SYNTHETIC" written on it."""
    rng = np.random.default_rng(seed)
    density = np.zeros((_HEIGHT + _PATCH, _WIDTH + _PATCH, 3), np.float32)
    places: list[np.ndarray] = []
    for place in rng.integers(70, [_WIDTH - 70, _HEIGHT - 90], (int(rng.integers(8, 26)), 2)):
        if all(np.hypot(*(place - other)) > 125 for other in places):
            places.append(place)
            x, y = place
            density[y : y + _PATCH, x : x + _PATCH] += _cell(rng.choice(list(_MIX), p=list(_MIX.values())), rng)
    density = density[_PATCH // 2 : -_PATCH // 2, _PATCH // 2 : -_PATCH // 2]
    mucus = cv2.resize(rng.normal(0, 1, (6, 8)).astype(np.float32), (_WIDTH, _HEIGHT), interpolation=cv2.INTER_CUBIC)
    density = density + np.maximum(mucus, 0)[..., None] * _density((222, 219, 221))
    pixels = cv2.convertScaleAbs(_GLASS * np.exp(-cv2.GaussianBlur(density, (0, 0), 0.9)))
    cv2.putText(pixels, "SYNTHETIC", (14, _HEIGHT - 14), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (120, 120, 120), 2, cv2.LINE_AA)
    return pixels


def _cell(kind: str, rng: np.random.Generator) -> np.ndarray:
    """One cell's optical density, in the middle of a patch."""
    size, angle = rng.uniform(0.88, 1.12), rng.uniform(0, 2 * np.pi)
    y, x = (np.mgrid[:_PATCH, :_PATCH].astype(np.float32) - _PATCH / 2) / size
    x, y = x + 1.6 * _noise(30, rng), y + 1.6 * _noise(30, rng)
    along, across = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)

    def oval(length: float, width: float, forward: float = 0, aside: float = 0, edge: float = 2) -> np.ndarray:
        radius = np.hypot((along - forward) / length, (across - aside) / width)
        return np.clip((1 - radius) * min(length, width) / edge, 0, 1)

    chromatin = 1 + 0.13 * _noise(4, rng) + 0.08 * _noise(11, rng)
    if kind == "epithelial":
        nucleus = oval(rng.uniform(40, 48), rng.uniform(31, 37))
        layers = [(oval(60, 47, edge=14), (200, 196, 218)), (nucleus * chromatin, (150, 85, 205))]
    elif kind == "neutrophil":
        turns = np.linspace(0, rng.uniform(3.4, 4.4), 4)
        nucleus = np.max(
            [oval(rng.uniform(13, 18), rng.uniform(13, 18), 21 * np.cos(t), 21 * np.sin(t)) for t in turns], axis=0
        )
        layers = [(oval(47, 44, edge=8), (214, 203, 218)), (nucleus * chromatin, (135, 62, 185))]
    elif kind == "eosinophil":
        nucleus = np.maximum(oval(21, 17, 18, 20), oval(21, 18, 18, -19))
        granules = oval(56, 52, edge=5) * (1 - 0.8 * nucleus) * np.clip(0.85 + 0.45 * _noise(4, rng), 0, 2)
        layers = [(granules, (176, 122, 152)), (nucleus * chromatin, (150, 92, 195))]
    else:
        mucin = oval(78, 48, 14, edge=6) * (1 + 0.22 * _noise(9, rng))
        layers = [(mucin, (190, 172, 214)), (oval(19, 36, -58) * chromatin, (135, 72, 190))]
    return np.sum([amount[..., None] * _density(colour) for amount, colour in layers], axis=0) * rng.uniform(0.85, 1.2)


def _density(colour: tuple[int, int, int]) -> np.ndarray:
    return np.log(_GLASS / np.array(colour, np.float32))


def _noise(grain: int, rng: np.random.Generator) -> np.ndarray:
    coarse = rng.standard_normal((_PATCH // grain, _PATCH // grain), dtype=np.float32)
    return cv2.resize(coarse, (_PATCH, _PATCH), interpolation=cv2.INTER_CUBIC)
