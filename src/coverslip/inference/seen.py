"""`split.json`: the images that a model has seen.

File names can name patients and models are passed around, so only fingerprints are stored. `related` are
the held-out images that share a patient or a field with a training image.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from coverslip.core.errors import CoverslipError
from coverslip.files.reading import read_json
from coverslip.images.fingerprint import Fingerprint

SPLIT = "split.json"


def read_split(folder: Path) -> dict[str, list[Fingerprint]]:
    try:
        stored = read_json(folder / SPLIT)
        return {
            split: [Fingerprint(checksum, bytes.fromhex(pattern) or None) for checksum, pattern in stored[split]]
            for split in ("train", "valid", "test", "related")
        }
    except (KeyError, TypeError, ValueError) as error:
        raise CoverslipError(f"{folder / SPLIT} is damaged. Copy the model's whole folder again.") from error


def write_split(folder: Path, split: Mapping[str, Sequence[Fingerprint]]) -> None:
    stored = {name: [[p.checksum, (p.pattern or b"").hex()] for p in prints] for name, prints in split.items()}
    (folder / SPLIT).write_text(json.dumps(stored))
