"""Brings every colour mode and bit depth to 8-bit RGB on white."""

import numpy as np
from PIL import Image

_CAMERA_DEPTHS = (8, 10, 12, 14, 16)


def from_pillow(image: Image.Image) -> np.ndarray:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def from_deep(samples: np.ndarray) -> np.ndarray:
    """Convert grey or RGB samples of any depth, with or without alpha, channels last.

    Cameras store 10, 12 or 14 bits in 16 without saying so. The brightest samples tell which,
    because a bright-field background is near the top of the range; a few hot pixels do not count.
    """
    samples = np.nan_to_num(np.atleast_3d(samples))
    colours = 3 if samples.shape[2] >= 3 else 1
    eight_bit = [_to_8_bits(samples[..., :colours])]
    if samples.shape[2] > colours and samples[..., colours].any():
        eight_bit.append(_to_8_bits(samples[..., colours : colours + 1]))
    merged = np.concatenate(eight_bit, axis=2)
    return from_pillow(Image.fromarray(merged[..., 0] if merged.shape[2] == 1 else merged))


def _to_8_bits(samples: np.ndarray) -> np.ndarray:
    if samples.dtype == np.uint8:
        return samples
    sample = samples[::4, ::4].astype(np.float32)
    marked = sample == 65535  # a scale bar or a caption, drawn in the file's own white
    brightest = float(np.percentile(sample[~marked] if marked.mean() < 0.1 else sample, 99.9))
    if samples.dtype.kind in "fb" and brightest < 4:
        full = max(brightest, 1)
    else:
        full = next((2.0**bits - 1 for bits in _CAMERA_DEPTHS if brightest < 2**bits), brightest)
        if 256 <= brightest < full / 2:  # underexposed, or of a depth in between
            full = brightest / 0.9
    scaled = samples.astype(np.float32)
    scaled *= 255 / full
    return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
