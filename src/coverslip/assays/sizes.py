"""The sizes of the objects in a case, and the share of its tissue that they cover."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.core.measures import covered_area, diameters

_FEWEST_FIELDS = 5  # for an interval by bootstrap over fields
_RESAMPLES = 1000
# A review sums the case again at each edit, which changes one field of many.
_measured: WeakKeyDictionary[Findings, tuple[np.ndarray, float]] = WeakKeyDictionary()


def summarize_sizes(fields: Sequence[Field]) -> dict[str, Any]:
    """Of counted fields. Lengths are in microns only if every field's pixel size is known."""
    known = bool(fields) and all(field.mpp for field in fields)
    units = np.array([field.mpp if known else 1 for field in fields], float)
    measured = [_diameters_and_area(field.findings) for field in fields]
    across = np.concatenate([[], *(lengths * unit for (lengths, _), unit in zip(measured, units, strict=True))])
    covered = np.array([area for _, area in measured]) * units**2
    tissue = np.maximum(np.array([field.tissue or 0 for field in fields]) * units**2, covered)
    total, interval = float(tissue.sum()), None
    if total and len(fields) >= _FEWEST_FIELDS:
        drawn = np.random.default_rng(0).multinomial(len(fields), [1 / len(fields)] * len(fields), _RESAMPLES)
        interval = (
            np.percentile(100 * (drawn @ covered) / np.maximum(drawn @ tissue, 1e-9), [2.5, 97.5]).round(1).tolist()
        )
    spread = (
        dict(zip(("smallest", "median", "largest"), np.percentile(across, [0, 50, 100]).round(1).tolist(), strict=True))
        if len(across)
        else None
    )
    return {
        "count": len(across),
        "per_field": round(len(across) / len(fields), 2) if fields else None,
        "unit": "µm" if known else "pixels",
        "diameter": spread,
        "tissue_area": round(total),
        "tissue_percent": round(100 * float(covered.sum()) / total, 1) if total else None,
        "tissue_interval": interval,
        "per_mm2": round(len(across) / total * 1e6, 2) if known and total else None,
    }


def _diameters_and_area(findings: Findings) -> tuple[np.ndarray, float]:
    if findings not in _measured:
        _measured[findings] = diameters(findings), covered_area(findings)
    return _measured[findings]
