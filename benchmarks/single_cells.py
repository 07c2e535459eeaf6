"""Gathers other labs' single Pap cells for `--set single_cells`, at CRIC's scale and under the assay's groups.

    python benchmarks/single_cells.py DATA OUT

Only collections with both normal and abnormal cells are taken. From one with abnormal cells alone, a network learns
that its look is abnormal.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

# Each collection's folder, the zoom that brings it to CRIC's scale, and its classes as groups.
HERLEV = {
    "normal superficial": "negative",
    "normal intermediate": "negative",
    "normal columnar": "negative",
    "light dysplastic": "low grade",
    "moderate dysplastic": "high grade",
    "severe dysplastic": "high grade",
    "carcinoma in situ": "high grade",
}
SIPAKMED = {  # its dyskeratotic cells have no one grade
    "Superficial-Intermediate": "negative",
    "Parabasal": "negative",
    "Metaplastic": "negative",
    "Koilocytotic": "low grade",
}
COLLECTIONS = [("pap-herlev", 0.7, HERLEV), ("pap-sipakmed/cells", 0.6, SIPAKMED)]


def brightened(pixels: np.ndarray) -> np.ndarray:
    """Fields are seen with white glass. A tight crop shows little glass, so it is only brought part of the way."""
    gains = (225 / np.percentile(pixels, 98, axis=(0, 1))).clip(0.9, 2) ** 0.6
    return (pixels * gains).clip(0, 255).astype(np.uint8)


def main(data: Path, out: Path) -> None:
    for number, (collection, zoom, groups) in enumerate(COLLECTIONS):
        for name, group in groups.items():
            (out / group).mkdir(parents=True, exist_ok=True)
            for row, file in enumerate(sorted((data / collection / name).iterdir())):
                pixels = cv2.resize(cv2.imread(str(file)), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
                cv2.imwrite(str(out / group / f"{number}-{name}-{row}.png"), brightened(pixels))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
