"""What a page may choose from when it has a case analysed."""

import functools
from pathlib import Path
from typing import Any

from coverslip.assays.storage import load_assay
from coverslip.cases.layout import Stamp, stamp
from coverslip.core.errors import CoverslipError
from coverslip.files.shipped import CARD
from coverslip.inference.storage import read_card
from coverslip.review.arrivals import MAX_PHOTOGRAPHS
from coverslip.review.guard import LARGE_SUFFIXES, MAX_PHOTOGRAPH_MB, MAX_SLIDE_MB
from coverslip.review.served_folder import ServedFolder

_LIMITS = {
    "megabytes": MAX_PHOTOGRAPH_MB,
    "photographs": MAX_PHOTOGRAPHS,
    "large_megabytes": MAX_SLIDE_MB,
    "large_suffixes": LARGE_SUFFIXES,
}


def offers(served: ServedFolder) -> dict[str, Any]:
    """`titles` name the specimen that each model and assay is for."""
    models = {name: folder / CARD for name, folder in served.models().items()}
    assays = served.assays()
    titles = {
        kind: {name: _title(path, stamp(path)) for name, path in files.items()}
        for kind, files in (("model", models), ("assay", assays))
    }
    return {"models": list(models), "assays": list(assays), "titles": titles, "limits": _LIMITS}


@functools.lru_cache(500)
def _title(path: Path, _: Stamp) -> str:
    try:
        assay = read_card(path.parent).assay if path.name == CARD else load_assay(path)
    except CoverslipError:  # whoever chooses it is told what is wrong
        return "Cannot be read"
    return assay.title or assay.name
