"""Gathers training photographs of every specimen but one, for `--set other_specimens`.

python benchmarks/other_specimens.py DATA nasal OUT     # or pap, or sections
"""

import shutil
import sys
from pathlib import Path

import numpy as np

# Each specimen's folder, and how many of its photographs are taken.
SPECIMENS = {
    "nasal": ("nasal/train", 30),
    "pap": ("pap-cric/train", 30),
    "oral": ("oral/train", 24),
    "oral-fullsize": ("oral-fullsize", 3),
    "cores": ("oral-cores/train/images", 12),
    "colon": ("grading/train", 16),
    "blood": ("blood/JPEGImages", 12),
}
# Another lab's oral biopsy can differ from ours as much as another organ does, so no H&E section is taught as foreign.
SECTIONS = ("oral", "oral-fullsize", "cores", "colon")


def main(data: Path, own: str, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for name, (folder, count) in SPECIMENS.items():
        files = sorted(file for file in (data / folder).rglob("*") if file.suffix in (".jpg", ".png"))
        if name not in (SECTIONS if own == "sections" else [own]):
            for row in np.linspace(0, len(files) - 1, count).astype(int):
                shutil.copyfile(files[row], out / f"{name}-{row}{files[row].suffix}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
