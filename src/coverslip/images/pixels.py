"""Brings every colour mode and bit depth to 8-bit RGB on white."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

_CAMERA_DEPTHS = (8, 10, 12, 14, 16)
_SIGN = 2**15  # what some instruments add to each value, or take from it
_TWELVE_BITS = 2**12


class UnsupportedError(Exception):
    """A sound file that cannot be used. The message gives the cause and the remedy."""


@dataclass(frozen=True)
class Levels:
    """The values that stand for black and for white."""

    black: float
    white: float

    @classmethod
    def of(cls, samples: np.ndarray) -> "Levels":
        """Cameras store 10, 12 or 14 bits in 16 without saying so.

        The brightest samples tell which, because a bright-field background is near the top of the range. A few hot
        pixels do not count.
        """
        if samples.dtype == np.uint8:
            return cls(0, 255)
        sample = np.nan_to_num(samples[::4, ::4].astype(np.float32))
        drawn = (sample == 65535) | (sample == 0)  # a scale bar or a caption, in the file's own white and black
        darkest, brightest = np.percentile(sample[~drawn] if drawn.mean() < 0.1 else sample, [0.1, 99.9]).tolist()
        if samples.dtype.kind in "fb" and brightest < 4:
            return cls(0, max(brightest, 1))
        black = 0
        if darkest >= _SIGN and brightest < _SIGN + _TWELVE_BITS:
            black = _SIGN
        elif darkest < -_TWELVE_BITS:
            black = -_SIGN
        span = brightest - black
        full = next((2.0**bits - 1 for bits in _CAMERA_DEPTHS if span < 2**bits), span)
        if 256 <= span < full / 2:  # underexposed, or of a depth in between
            full = span / 0.9
        elif not ((sample[~drawn] - black) % ((full + 1) / 256)).any():  # 8 bits that were only shifted
            full = 255 * (full + 1) / 256
        return cls(black, black + full)

    def to_8_bits(self, samples: np.ndarray) -> np.ndarray:
        if samples.dtype == np.uint8:
            return samples
        scaled = np.nan_to_num(samples.astype(np.float32), copy=False)
        scaled -= self.black
        scaled *= 255 / (self.white - self.black)
        return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)


def from_pillow(image: Image.Image) -> np.ndarray:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def colours_of(samples: np.ndarray) -> np.ndarray:
    """The grey or the RGB samples, without any that follow them."""
    samples = np.atleast_3d(samples)
    return samples[..., : 3 if samples.shape[2] >= 3 else 1]


def from_deep(samples: np.ndarray, has_alpha: bool = True, levels: Levels | None = None) -> np.ndarray:
    """Convert grey or RGB samples of any depth, channels last. Without `has_alpha`, a further sample is dropped."""
    colours = colours_of(samples)
    merged = (levels or Levels.of(colours)).to_8_bits(colours)
    alpha = np.atleast_3d(samples)[..., colours.shape[2] :][..., :1]
    if has_alpha and alpha.any():
        merged = np.concatenate([merged, Levels.of(alpha).to_8_bits(alpha)], axis=2)
    if merged.shape[2] == 3:
        return np.ascontiguousarray(merged)
    return from_pillow(Image.fromarray(merged[..., 0] if merged.shape[2] == 1 else merged))
