"""A simulated camera on a microscope, which photographs parts of a larger picture."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass
class Camera:
    """Each fault is the most that a photograph may have of it."""

    size: tuple[int, int] = (1024, 768)
    noise: float = 0  # grey levels
    defocus: float = 0  # the blur's sigma, in thousandths of the width
    exposure: float = 0  # share by which it may be darker
    vignetting: float = 0  # share that the corners lose
    twist: float = 0  # degrees
    dust: int = 0  # specks on the camera
    ring: bool = False
    seed: int = 0

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)
        width, height = self.size
        y, x = np.mgrid[:height, :width].astype(np.float32)
        radius = np.hypot(x - width / 2, y - height / 2)
        specks = np.ones((height, width), np.float32)
        for place in self.rng.integers(0, self.size, (self.dust, 2)).tolist():
            axes = self.rng.integers(width // 300 + 1, width // 90, 2).tolist()
            cv2.ellipse(specks, place, axes, self.rng.uniform(0, 180), 0, 360, self.rng.uniform(0.4, 0.8), -1)
        self.light = (1 - self.vignetting * (radius / radius.max()) ** 2) * cv2.GaussianBlur(specks, (0, 0), 1.5)
        if self.ring:
            self.light *= np.clip((0.49 * height - radius) / 4, 0.03, 1)

    def shoot(self, smear, left=0, top=0):
        """The photograph, and the 2 by 3 matrix from its pixels to the smear's."""
        width, height = self.size
        to_smear = cv2.getRotationMatrix2D((width / 2, height / 2), self.rng.uniform(-1, 1) * self.twist, 1)
        to_smear[:, 2] += left, top
        glass = np.percentile(smear[::16, ::16], 90, axis=(0, 1)).tolist()
        pixels = cv2.warpAffine(smear, to_smear, self.size, flags=cv2.WARP_INVERSE_MAP | 1, borderValue=glass)
        if self.defocus:
            pixels = cv2.GaussianBlur(pixels, (0, 0), 0.1 + self.rng.uniform(0, self.defocus) * width / 1000)
        light = self.light * np.float32(1 - self.rng.uniform(0, self.exposure))
        light = cv2.multiply(pixels, cv2.merge([light] * 3), dtype=cv2.CV_32F)
        grain = self.noise * self.rng.standard_normal((height, width), np.float32)
        return cv2.add(light, cv2.merge([grain] * 3), dtype=cv2.CV_8U), to_smear


def sweep(size, columns, rows, step):
    """The corners of photographs in rows and back, `step` of a side apart."""
    corners = []
    for row in range(rows):
        for column in range(columns)[:: -1 if row % 2 else 1]:
            corners.append((column * step * size[0], row * step * size[1]))
    return corners


def smear(size, seed=0):
    """Synthetic: blotches of stain, unlike each other."""
    rng = np.random.default_rng(seed)
    clumps, grain = (_noise(size, grain, rng) for grain in (26, 7))
    return _stained(np.clip(clumps + 0.2, 0, 1) * (1 + 0.3 * grain))


def lone_cell(seed, size=(640, 480)):
    """Synthetic: a round cell in the middle of clean glass. Seeds differ only in its chromatin."""
    y, x = np.mgrid[: size[1], : size[0]]
    disc = np.clip((30 - np.hypot(x - size[0] / 2, y - size[1] / 2)) / 2, 0, 1)
    return _stained(disc * (1 + 0.3 * _noise(size, 8, np.random.default_rng(seed))))


def _noise(size, grain, rng):
    coarse = rng.standard_normal((size[1] // grain, size[0] // grain), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def _stained(amount):
    return (228 * np.exp(-amount[..., None] * [0.45, 0.9, 0.2])).clip(0, 255).astype(np.uint8)


def filmed(camera, smear, stops, rate=20, rest=0.5, move=0.3):
    """The frames of a slide that rests at each of `stops`. Between them it moves, and the picture is smeared."""
    for start, end in zip(stops, [*stops[1:], None], strict=True):
        resting = [camera.shoot(smear, *start)[0] for _ in range(2)]
        yield from (resting[number % 2] for number in range(round(rest * rate)))
        steps = round(move * rate) if end else 0
        for step in range(1, steps):
            shares = (1 - np.cos(np.pi * (step + np.array([0, 0.3])) / steps)) / 2
            place, later = np.add(start, np.outer(shares, np.subtract(end, start)))
            yield cv2.blur(camera.shoot(smear, *place)[0], np.abs(later - place).astype(int) + 1)


def write_video(path, frames, rate=20, codec="mp4v"):
    writer = None
    for frame in frames:
        writer = writer or cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), rate, frame.shape[1::-1])
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()
    return path


def fake_camera(path, frames):
    """Chromium's arguments for a camera that shows these frames, 30 a second, over and over. `path` ends in .mjpeg."""
    with path.open("wb") as stream:
        for frame in frames:
            stream.write(cv2.imencode(".jpg", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))[1].tobytes())
    fake = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    return [*fake, f"--use-file-for-fake-video-capture={path}", "--disable-background-networking", "--disable-gpu"]
