"""Describes a field by its sharpness, and by the mean of a network's features over its stained parts.

A two-stage model has features of its own, and so has a classifier since format 2. All other models share one small
ImageNet network.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from coverslip.images import quality
from coverslip.images.illumination import GLASS
from coverslip.images.resizing import resized
from coverslip.inference.network import Network
from coverslip.inference.two_stage import FEATURE_CELL, SHRINK

_LARGEST = 640  # side of the part of an image that is judged, in network pixels
_DESCRIBED_PIXELS = 256 * 192  # of one field
_CELL = 16  # pixels along one cell of the shared network's map
_LEAST_STAINED = 0.01  # share of a field. With less, there is nothing to tell focus or likeness by.


@dataclass(frozen=True, eq=False)
class Description:
    sharpness: float
    features: np.ndarray

    @classmethod
    def by_shared_network(cls, pixels: np.ndarray, field_pixels: float) -> Description | None:
        """`pixels` are as a model's network sees them, with `field_pixels` to a field. None if nearly empty."""
        pixels = busiest_part(pixels)
        stained = quality.stained(pixels)
        if stained.mean() < _LEAST_STAINED:
            return None
        zoom = min(1, np.sqrt(_DESCRIBED_PIXELS / field_pixels))
        cells = np.maximum(np.rint(np.array(pixels.shape[1::-1]) * zoom / _CELL), 2).astype(int)
        [[features]] = _shared_network()(resized(pixels, tuple(_CELL * cells))[None])
        return cls(quality.sharpness(pixels), _pooled(np.moveaxis(features, 0, 2), stained))

    @classmethod
    def of_squares(cls, pixels: np.ndarray, features: np.ndarray) -> Description | None:
        """`features` are a classifier's map of exactly these pixels. None if they are nearly empty."""
        stained = quality.stained(pixels)
        if stained.mean() < _LEAST_STAINED:
            return None
        return cls(quality.sharpness(busiest_part(pixels)), _pooled(features, stained))

    @classmethod
    def by_own_features(cls, pixels: np.ndarray, features: np.ndarray) -> Description | None:
        """`features` are the finder's map of `pixels`. None if they are nearly empty."""
        height, width = pixels.shape[:2]
        size = max(1, width // SHRINK), max(1, height // SHRINK)
        small = cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
        stained = quality.stained(small)
        if stained.mean() < _LEAST_STAINED:
            return None
        rows, columns = np.array(features.shape[:2]) * FEATURE_CELL // SHRINK  # the map goes on over the padding
        stained = np.pad(stained[:rows, :columns], [(0, max(0, rows - size[1])), (0, max(0, columns - size[0]))])
        return cls(quality.sharpness(busiest_part(small)), _pooled(features, stained))


def busiest_part(pixels: np.ndarray) -> np.ndarray:
    """Of an image that spans many fields, the most stained stretch."""
    height, width = pixels.shape[:2]
    if height * width <= 2 * _LARGEST**2:
        return pixels
    parts = (
        pixels[y : y + _LARGEST, x : x + _LARGEST]
        for y in range(0, height, _LARGEST)
        for x in range(0, width, _LARGEST)
    )
    return max(parts, key=lambda part: (GLASS - part[::4, ::4].astype(int)).sum())


def _pooled(features: np.ndarray, stained: np.ndarray) -> np.ndarray:
    """`features` are (rows, columns, channels)."""
    weights = cv2.resize(stained.astype(np.float32), features.shape[1::-1], interpolation=cv2.INTER_AREA)
    return np.einsum("yxc,yx->c", features, weights / max(weights.sum(), 1e-9))


@functools.cache
def _shared_network() -> Network:
    from coverslip.inference.runtime import OnnxNetwork

    return OnnxNetwork(Path(__file__).with_name("likeness.onnx").read_bytes())
