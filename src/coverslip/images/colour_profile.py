"""Embedded colour profiles. Phones save in Display P3, and scanners in a space of their own; models learn in sRGB."""

import functools
import io
from typing import Any

import numpy as np
from PIL import Image


def in_srgb(pixels: np.ndarray, profile: bytes | None) -> np.ndarray:
    """8-bit RGB in sRGB. It stays as it is where the profile is absent, broken, or not one of RGB."""
    transform = _transform(profile) if profile else None
    if transform is None:
        return pixels
    return np.array(transform.apply(Image.fromarray(pixels)))


@functools.lru_cache(8)
def _transform(profile: bytes) -> Any:
    from PIL import ImageCms

    try:
        # Without its cache of the last pixel, threads can share a transform.
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), ImageCms.createProfile("sRGB"), "RGB", "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
    colours = (np.indices((6, 6, 6)).T.reshape(1, -1, 3) * 51).astype(np.uint8)
    change = np.asarray(transform.apply(Image.fromarray(colours)), int) - colours
    return transform if np.abs(change).max() > 1 else None  # most profiles are sRGB under some name
