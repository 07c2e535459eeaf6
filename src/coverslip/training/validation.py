"""What a network that finds objects makes of images that it has not learnt from."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.findings import Findings
from coverslip.core.progress import silent
from coverslip.datasets.dataset import Sample
from coverslip.files.parallel import each
from coverslip.images.prepare import View
from coverslip.inference.detector import Detector, likely
from coverslip.inference.network import Network
from coverslip.metrics.detection import as_cells, as_one
from coverslip.metrics.ignoring import without_excused
from coverslip.metrics.ranking import Ranking
from coverslip.training.material import Material

OVERLAPS = (0.35, 0.45, 0.6)  # the values of `Decoding.overlap` that are tried
_ENOUGH = 20  # examples of a class, for a figure of its own to mean something


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One image, and what a network that had not learnt from it found there, before any tuning."""

    sample: Sample
    found: dict[float, Findings]  # for each of `OVERLAPS`


def held_out(
    samples: Sequence[Sample], material: Material, assay: Assay, detector: Callable[[float], Detector]
) -> list[HeldOut]:
    """`detector` is given an overlap."""
    detectors = {overlap: detector(overlap) for overlap in OVERLAPS}

    def search(sample: Sample) -> HeldOut:
        view = material.view(sample)
        return HeldOut(sample, {overlap: found_in(sample, view, one, assay) for overlap, one in detectors.items()})

    return list(each(search, samples, "", silent))


def found_in(sample: Sample, view: View, detector: Detector, assay: Assay) -> Findings:
    """What lies in an ignored place bears on no figure, calibration or threshold."""
    return without_excused(detector(view), sample, assay.point_radius)


def figures(found: Sequence[Findings], samples: Sequence[Sample], assay: Assay) -> dict[str, float]:
    """AP50 for any cell, and its mean over the classes that are common enough to be steady."""
    truth = [sample.findings for sample in samples]

    def ap50(label: int, seen: Callable[[Findings], Findings] = lambda findings: findings) -> float:
        ranking = Ranking.of(label, list(map(seen, found)), list(map(seen, truth)), assay.point_radius)
        return float(np.nan_to_num(ranking.ap50()))

    examples = np.sum([labels.counts() for labels in truth], axis=0)
    common = np.flatnonzero(examples >= min(_ENOUGH, examples.max())).tolist()
    measured = {
        "any cell AP50": ap50(0, lambda findings: as_cells(findings, assay)),
        "common classes AP50": float(np.mean([ap50(label) for label in common])),
    }
    if assay.screening:
        measured[f"{assay.screening.name} AP50"] = ap50(0, lambda findings: as_one(findings, assay.flagged))
    return measured


def remembering(network: Network) -> Network:
    """The same network, run only once on each tile."""
    answers: dict[tuple[bytes, tuple[int, ...]], Sequence[np.ndarray]] = {}

    def run(images: np.ndarray) -> Sequence[np.ndarray]:
        if (key := (hashlib.sha256(images.tobytes()).digest(), images.shape)) not in answers:
            answers[key] = likely(network(images))
        return answers[key]

    return run
