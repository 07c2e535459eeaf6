"""How well "More like this" and the look-alikes after a correction agree with a dataset's labels.

    python benchmarks/look_alikes.py ../shared/data/nasal nasal [--split valid]

A split is taken as one case. Only findings that match a label are judged, since not every cell is labelled.
The intervals resample the fields of the examples.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np

import coverslip
from coverslip.assays.assay import class_key
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.images.photo import read_photo
from coverslip.inference.counting import worth_showing
from coverslip.metrics.matching import match_at_half
from coverslip.review.similarity import EmbeddingIndex

SHOWN = 6
FEWEST_EXAMPLES = 10


@dataclass(frozen=True)
class Cells:
    index: EmbeddingIndex
    found: Findings
    truth: np.ndarray  # each finding's labelled class, or -1

    def neighbours(self, row: int, only_alike: bool) -> np.ndarray:
        """Every finding's id is its row."""
        rows = [near.id for near in self.index.neighbours(self.index.vectors[[row]]) if near.alike or not only_alike]
        return np.array([other for other in rows if other != row], int)


def cells_of(dataset: str, model_name: str, split: str) -> Cells:
    model = coverslip.load_model(model_name)
    assay = model.assay
    fields = []
    truth = []
    for number, sample in enumerate(coverslip.read_dataset(dataset).split(split), 1):
        photo = read_photo(sample.path)
        found = model.decide(model.find(photo))
        found = found[worth_showing(found, assay)]
        labels = [assay.class_names.index(assay.spellings[class_key(name)]) for name in sample.findings.names]
        rows = np.arange(len(found)) + len(truth)
        truth += np.array([*labels, -1])[match_at_half(found, sample.findings, assay.point_radius)].tolist()
        found = replace(found, ids=rows)
        fields.append(Field(sample.file, photo.width, photo.height, found, id=number))
    return Cells(EmbeddingIndex.of(fields), Findings.joined([field.objects for field in fields]), np.array(truth))


def share(cells: Cells, shown: dict[int, np.ndarray]) -> str:
    """Of the labelled cells that are shown for each example, how many have the example's class."""
    tallies = np.zeros((cells.index.places[:, 0].max() + 1, 2))
    for row, others in shown.items():
        labels = cells.truth[others]
        tallies[cells.index.places[row, 0]] += (labels == cells.truth[row]).sum(), (labels >= 0).sum()
    tallies = tallies[tallies[:, 1] > 0]
    draws = tallies[np.random.default_rng(0).integers(len(tallies), size=(1000, len(tallies)))].sum(axis=1)
    low, high = np.percentile(draws[:, 0] / draws[:, 1], [2.5, 97.5])
    return f"{tallies[:, 0].sum() / tallies[:, 1].sum():.0%} ({low:.0%} to {high:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("model")
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    cells = cells_of(options.dataset, options.model, options.split)
    found = cells.found
    labelled = cells.truth >= 0

    print(f"More like this: of the first {SHOWN}, the share with the example's class; and that of all cells")
    for label, name in enumerate(found.classes):
        rows = np.flatnonzero(cells.truth == label).tolist()
        if len(rows) >= FEWEST_EXAMPLES:
            shown = {row: cells.neighbours(row, only_alike=False)[:SHOWN] for row in rows}
            print(f"  {name}, {len(rows)} cells: {share(cells, shown)}; {len(rows) / labelled.sum():.0%}")

    def taken_for_same(row: int, others: np.ndarray) -> np.ndarray:
        same = (found.labels[others] == found.labels[row]) & (found.counted[others] == found.counted[row])
        return others[same & (others != row)]

    print("Look-alikes: the share that needs the same correction; and that of all cells that were taken for the same")
    corrections = {
        "another class": labelled & (cells.truth != found.labels),
        "a candidate accepted": (cells.truth == found.labels) & ~found.counted,
    }
    for name, corrected in corrections.items():
        rows = np.flatnonzero(corrected).tolist()
        offered = {row: taken_for_same(row, cells.neighbours(row, only_alike=True))[:SHOWN] for row in rows}
        everything = {row: taken_for_same(row, found.ids) for row in rows}
        print(f"  {name}, {len(rows)} corrections: {share(cells, offered)}; {share(cells, everything)}")


if __name__ == "__main__":
    main()
