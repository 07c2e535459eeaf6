"""A Pap model on another lab's liquid-based smears: as it comes, and after `adapt --normal` on five slides.

    python benchmarks/other_lab.py ../shared/data/pap-lbc [MODEL] [--development]

The slides are dealt into two halves. The five come from the first, and the second gives the published figures.
With --development, the rest of the first half is scored in its place. Choose settings only by that.
"""

import argparse
import csv
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import coverslip

ADAPTED_ON = 5  # normal slides
RESAMPLES = 1000


@dataclass(frozen=True)
class Slide:
    normal: bool
    counted: list[bool]  # for each field
    flags: list[int]
    priority: float
    notes: list[str]

    @classmethod
    def of(cls, folder: Path, diagnosis: str, model: coverslip.Model) -> "Slide":
        result = coverslip.analyze(folder, model)
        fields = [field for field in result.fields if field.status != "duplicate"]
        return cls(
            normal=diagnosis == "NILM",
            counted=[field.status == "ok" for field in fields],
            flags=[int(field.findings.are(model.assay.flagged).sum()) for field in fields],
            priority=result.summary["priority"],
            notes=[note.code.value for note in result.notes],
        )


def priority_auc(slides: list[Slide]) -> float:
    return float(roc_auc_score([not slide.normal for slide in slides], [slide.priority for slide in slides]))


FIGURES: dict[str, Callable[[list[Slide]], float]] = {
    "fields counted": lambda slides: np.mean([counted for slide in slides for counted in slide.counted]),
    "flags per normal field": lambda slides: np.mean([n for slide in slides if slide.normal for n in slide.flags]),
    "abnormal slides' fields with a flag": lambda slides: np.mean(
        [n > 0 for slide in slides if not slide.normal for n in slide.flags]
    ),
    "AUC of the priority": priority_auc,
}


def report(data: Path, diagnoses: dict[str, str], model: coverslip.Model) -> None:
    slides = [Slide.of(data / name, diagnosis, model) for name, diagnosis in diagnoses.items()]
    for diagnosis, slide in zip(diagnoses.values(), slides, strict=True):
        print(f"  {diagnosis}: priority {slide.priority}, flags {slide.flags}, {' '.join(slide.notes)}")
    rng = np.random.default_rng(0)
    kinds = [[slide for slide in slides if slide.normal == normal] for normal in (True, False)]
    resamples = [[slide for kind in kinds for slide in rng.choice(kind, len(kind))] for _ in range(RESAMPLES)]
    for name, figure in FIGURES.items():
        low, high = np.percentile([figure(resample) for resample in resamples], [2.5, 97.5])
        print(f"{name}: {figure(slides):.2f} ({low:.2f} to {high:.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", nargs="?", default="pap")
    parser.add_argument("--development", action="store_true")
    options = parser.parse_args()

    with (options.data / "diagnoses.csv").open(encoding="utf-8") as table:
        rows = sorted((row["diagnosis"], row["case"]) for row in csv.DictReader(table))
    five = [case for diagnosis, case in rows[::2] if diagnosis == "NILM"][:ADAPTED_ON]
    half = rows[::2] if options.development else rows[1::2]
    scored = {case: diagnosis for diagnosis, case in half if case not in five}

    print("As it comes")
    report(options.data, scored, coverslip.load_model(options.model))
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        cases = [options.data / case for case in five]
        adaptation = coverslip.adapt(cases, options.model, Path(folder) / "adapted", normal=True)
        print(f"Adapted in {time.perf_counter() - started:.1f} s: {adaptation}")
        report(options.data, scored, adaptation.model)


if __name__ == "__main__":
    main()
