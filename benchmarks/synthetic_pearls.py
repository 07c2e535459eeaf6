"""Draws synthetic H&E-like fields with keratin pearls, and with vessels that resemble them, labelled as LabelImg would.

    python benchmarks/synthetic_pearls.py OUT

OUT/with-negatives and OUT/pearls-only have the same valid and test splits. Only the first has training fields
without a pearl, and those hold most of the vessels. They show that the keratin path works, and nothing of its
accuracy on tissue.
"""

import shutil
import sys
from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT = 800, 600
SPLITS = {"train": (70, 30), "valid": (15, 5), "test": (30, 30)}  # fields with pearls, and without
GLASS, STROMA, NUCLEUS, KERATIN, BLOOD = (
    (240, 238, 240),
    (226, 160, 196),
    (92, 52, 140),
    (238, 118, 158),
    (214, 70, 104),
)


def noise(rng: np.random.Generator, grain: int) -> np.ndarray:
    coarse = rng.standard_normal((HEIGHT // grain + 2, WIDTH // grain + 2), dtype=np.float32)
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def field(seed: int, with_pearls: bool) -> tuple[np.ndarray, list[tuple[int, int, int, int]]]:
    rng = np.random.default_rng(seed)
    pixels = (np.array(STROMA) + (9 * noise(rng, 5) + 10 * noise(rng, 60))[..., None]).astype(np.float32)
    nests = noise(rng, 120)
    for x, y in rng.integers(0, [WIDTH, HEIGHT], (5000, 2)).tolist():
        if nests[y, x] > rng.normal(0, 0.7):
            cv2.ellipse(pixels, (x, y), (3, 2), rng.uniform(0, 180), 0, 360, NUCLEUS, -1)
    pixels[noise(rng, 300) > 1.1] = GLASS

    vessels = int(rng.random() < 0.03) if with_pearls else rng.integers(2, 7)
    pearls, taken, boxes = rng.integers(1, 7) * with_pearls, [], []
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    for is_pearl in [True] * pearls + [False] * vessels:
        radius = np.exp(rng.uniform(np.log(13), np.log(85)))
        middle = rng.uniform(1.3 * radius, np.array([WIDTH, HEIGHT]) - 1.3 * radius)
        if any(np.hypot(*(middle - other)) < 1.3 * (radius + reach) for other, reach in taken):
            continue
        taken.append((middle, radius))
        angle, squash = rng.uniform(0, np.pi), rng.uniform(0.8, 1.25)
        x, y = (axis - at + 0.06 * radius * noise(rng, 40) for axis, at in zip((columns, rows), middle, strict=True))
        out = np.hypot(
            (x * np.cos(angle) + y * np.sin(angle)) * squash, (y * np.cos(angle) - x * np.sin(angle)) / squash
        )
        out, inside = out / radius, out < radius
        layers = np.sin(out * rng.uniform(0.6, 1) * radius + 0.8 * noise(rng, 12))
        pixels[inside] = (np.array(KERATIN) + (20 * layers + 25 * (1 - out))[..., None] * [0.4, 1, 0.8])[inside]
        if is_pearl:
            left, top, width, height = cv2.boundingRect(inside.astype(np.uint8))
            boxes.append((left, top, left + width, top + height))
        else:  # the same layered wall, round a lumen with red cells
            lumen = out < rng.uniform(0.25, 0.5)
            pixels[lumen] = np.where(noise(rng, 3)[lumen, None] > -0.3, BLOOD, GLASS)
    pixels = cv2.convertScaleAbs(cv2.GaussianBlur(pixels, (0, 0), 0.8) * rng.uniform(0.92, 1.03, 3))
    cv2.putText(pixels, "SYNTHETIC", (10, HEIGHT - 10), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (90, 90, 90), 1, cv2.LINE_AA)
    return pixels, boxes


def write(path: Path, seed: int, with_pearls: bool) -> None:
    pixels, boxes = field(seed, with_pearls)
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path.with_suffix(".jpg")), pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])
    corners = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>"
    boxes = [(x0 + 1, y0 + 1, x1, y1) for x0, y0, x1, y1 in boxes]  # VOC counts pixels from 1
    objects = "".join(f"<object><name>pearl</name><bndbox>{corners.format(*box)}</bndbox></object>" for box in boxes)
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    path.with_suffix(".xml").write_text(f"<annotation><filename>{path.name}.jpg</filename>{size}{objects}</annotation>")


def main(out: Path) -> None:
    whole = out / "with-negatives"
    plan = [(split, kind) for split, counts in SPLITS.items() for kind in (0, 1) for _ in range(counts[kind])]
    for seed, (split, negative) in enumerate(plan):
        write(whole / split / f"synthetic-{'none' if negative else 'pearls'}-{seed}", seed, not negative)
    shutil.copytree(whole, out / "pearls-only")
    for file in (out / "pearls-only" / "train").glob("synthetic-none-*"):
        file.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
