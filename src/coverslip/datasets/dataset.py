"""What every label format is read into."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from coverslip.assays.assay import Assay, class_key
from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.core.findings import Findings
from coverslip.core.notebook import html_paragraphs, html_table
from coverslip.images.fingerprint import Fingerprint
from coverslip.images.photo import Header

SPLITS = ("train", "valid", "test")
REVIEWS = "reviews"  # the format of a folder of reviewed cases
ANY_CLASS = "*"  # the class of an ignored place whose file gives it none


@dataclass(frozen=True)
class Problem:
    file: str
    message: str
    unread: bool = False  # the whole file could not be read

    @classmethod
    def unreadable(cls, file: str, error: UnreadableError) -> Problem:
        return cls(file, f"It was left out: {error.reason}", unread=True)

    def to_json(self) -> dict[str, str]:
        return {"file": self.file, "message": self.message}


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """One image and its labels.

    `ignored` holds the places that are neither object nor background, such as VOC's `difficult` boxes. It has a list
    of classes of its own, so go by its `names`. An object of `findings` that lies in such a place still counts.
    """

    path: Path
    file: str  # relative to the dataset
    header: Header
    findings: Findings
    label: str | None = None  # the class of the whole image
    split: str | None = None
    group: str | None = None  # the patient or slide
    traits: Mapping[str, str] = field(default_factory=dict)  # such as its microscope, from groups.csv
    fingerprint: Fingerprint | None = None  # set by the checks, as is `picture`
    picture: int | None = None  # the same number for all copies of one picture
    ignored: Findings = field(default_factory=lambda: Findings.labelled([ANY_CLASS]))

    def __repr__(self) -> str:
        labels = repr(self.label) if self.label else f"objects={len(self.findings)}"
        return f"Sample({self.file!r}, {labels}, split={self.split!r})"

    def ignored_for(self, name: str) -> Findings:
        """The places that may hold an unmarked object of the class `name`."""
        return self.ignored[np.isin(self.ignored.names, [name, ANY_CLASS])]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    root: Path
    format: str
    classes: tuple[str, ...]
    samples: list[Sample]
    problems: list[Problem] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # labels that could not be used, by class
    named_in: dict[str, str] = field(default_factory=dict)  # a file that uses each class's name

    def __repr__(self) -> str:
        return f"Dataset({self.in_brief()})"

    def _repr_html_(self) -> str:
        return html_paragraphs([repr(self)]) + html_table(self.table())

    def in_brief(self) -> str:
        numbers = f"images={len(self.samples)}, classes={len(self.classes)}, problems={len(self.problems)}"
        return f"{self.root.resolve().name!r}, format={self.format!r}, {numbers}"

    def table(self) -> list[list[object]]:
        """A heading of the splits, the images in each, and then the usable labels of each class."""
        splits = {name or "no split": members for name in (*SPLITS, None) if (members := self.split(name))}
        counts = [self.counts(members) for members in splits.values()]
        by_class: list[list[object]] = [[name, *(of_split[name] for of_split in counts)] for name in self.classes]
        return [["", *splits], ["images", *map(len, splits.values())], *by_class]

    def split(self, name: str | None) -> list[Sample]:
        return [sample for sample in self.samples if sample.split == name]

    def counts(self, samples: Sequence[Sample] | None = None) -> dict[str, int]:
        """Usable labels of each class: objects, or images where whole images are labelled."""
        samples = self.samples if samples is None else samples
        objects = sum((sample.findings.counts() for sample in samples), np.zeros(len(self.classes), int))
        images = Counter(sample.label for sample in samples)
        return {name: int(objects[i]) + images[name] for i, name in enumerate(self.classes)}

    def require_labels(self) -> None:
        """Refuse a dataset that has neither objects nor classes of whole images."""
        if any(sample.label or len(sample.findings) for sample in self.samples):
            return
        cause = ""
        if self.problems:
            cause = f" {self.problems[0].file}: {self.problems[0].message}"
        elif any(len(sample.ignored) for sample in self.samples):
            cause = " All of its labels mark places to ignore, as COCO's iscrowd and VOC's difficult do."
        raise CoverslipError(f"{self.root} has no usable label.{cause} `coverslip check` lists every problem.")

    def require_objects(self) -> None:
        if any(sample.label for sample in self.samples):
            raise CoverslipError(
                f"{self.root} gives one class for each image, and no object labels. This needs boxes, points "
                'or outlines; whole-image classes suit an assay whose task is "classify".'
            )
        self.require_labels()

    def require_outlines(self) -> None:
        self.require_objects()
        if not any(sample.findings.outlines for sample in self.samples):
            raise CoverslipError(
                f"{self.root} has only boxes or points, and this task needs outlines. Give polygons or "
                'masks, or use an assay and a recipe whose task is "detect".'
            )

    def under(self, assay: Assay) -> Dataset:
        """The same labels in the assay's classes, found through its aliases."""
        for name in self.classes:
            if class_key(name) not in assay.spellings:
                raise CoverslipError(
                    f'{self.root / self.named_in.get(name, "")} names the class "{name}", which the assay '
                    f'"{assay.name}" does not have.\nAdd it to the assay\'s "ignore", or to the aliases of '
                    f"one of: {', '.join(assay.class_names)}."
                )
        used = {*self.classes, *(name for sample in self.samples for name in sample.ignored.classes)}
        names = {name: assay.spellings[class_key(name)] for name in used if class_key(name) in assay.spellings}
        return self.renamed(assay.class_names, names)

    def renamed(self, classes: Sequence[str], names: Mapping[str, str | None]) -> Dataset:
        """Move to another list of classes. Labels whose new name is None are dropped."""
        classes = tuple(classes)
        samples = [_renamed(s, classes, names) for s in self.samples if s.label is None or names[s.label]]
        left_out: Counter[str] = Counter()
        for name, count in self.left_out.items():
            if new := names.get(name):
                left_out[new] += count
        named_in = {new: file for name, file in self.named_in.items() if (new := names.get(name))}
        return replace(self, classes=classes, samples=samples, left_out=left_out, named_in=named_in)


def _renamed(sample: Sample, classes: tuple[str, ...], names: Mapping[str, str | None]) -> Sample:
    of_ignored = {name: names.get(name, ANY_CLASS) for name in sample.ignored.classes}
    return replace(
        sample,
        findings=sample.findings.renamed(classes, names),
        label=sample.label and names[sample.label],
        ignored=sample.ignored.renamed((*classes, ANY_CLASS), of_ignored),
    )


def joined(datasets: Sequence[Dataset]) -> Dataset:
    """Several datasets with the same classes as one. A group's name means the same in all of them."""
    if len(datasets) == 1:
        return datasets[0]
    return Dataset(
        Path(),
        "+".join(dict.fromkeys(d.format for d in datasets)),
        datasets[0].classes,
        [replace(s, file=(d.root / s.file).as_posix()) for d in datasets for s in d.samples],
        [replace(p, file=(d.root / p.file).as_posix()) for d in datasets for p in d.problems],
        sum((d.left_out for d in datasets), Counter()),
    )
