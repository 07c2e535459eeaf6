"""Gathers what a format's reader finds into a dataset. Every format gets the same repairs and reports."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from coverslip.assays.assay import class_key
from coverslip.core import outlines
from coverslip.core.errors import UnreadableError
from coverslip.core.findings import Findings, Outline
from coverslip.datasets.dataset import ANY_CLASS, SPLITS, Dataset, Problem, Sample
from coverslip.datasets.finder import ImageFinder
from coverslip.datasets.folder import Folder
from coverslip.datasets.labels import UNNAMED, Label, repair, ring
from coverslip.images.orientation import turn_points
from coverslip.images.photo import Header, read_headers
from coverslip.images.slide import is_slide, open_slide

# What parsed JSON, XML or text raises when it does not have the shape that the format promises.
MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)
_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[0-9a-f]{32}")  # augmented copies of one photograph share the start


@dataclass
class _Entry:
    split: str | None
    group: str | None
    label: int | None
    rows: np.ndarray  # x0, y0, x1, y1, class
    outlines: list[Outline | None] = field(default_factory=list)
    ignored: list[Label] = field(default_factory=list)


class Collector:
    def __init__(self, folder: Folder) -> None:
        self.folder, self.images = folder, ImageFinder(folder)
        self.regions: dict[Path, list[Label]] = {}  # the parts of a slide in which everything is labelled
        self._problems: list[Problem] = []
        self._entries: dict[tuple[Path, str | None], _Entry] = {}
        self._headers: dict[Path, Header | None] = {}
        self._passed_over: set[Path] = set()
        self._by_key: dict[str, int] = {}
        self._by_spelling: dict[str, int] = {}
        self._named_in: dict[str, str] = {}
        self._left_out: Counter[int] = Counter()

    def problem(self, file: Path, message: str) -> None:
        self._problems.append(Problem(self.folder.name(file), message))

    def missing_image(self, source: Path, name: str) -> None:
        self.problem(source, f'The image "{name}" is missing, or several have its name. Its labels were left out.')

    def set_aside(self, masks: Iterable[Path]) -> None:
        """Treat these files as labels rather than as images."""
        self.folder = self.folder.without(masks)
        self.images = ImageFinder(self.folder)

    def pass_over(self, images: Iterable[Path]) -> None:
        """Do not report these images as unlabelled."""
        self._passed_over.update(images)

    def labelled_images(self) -> list[Path]:
        return [image for image, _ in self._entries]

    @contextmanager
    def reading(self, source: Path, what: str = "The file") -> Iterator[None]:
        """Report a broken file, or a broken part of one, and go on."""
        try:
            yield
        except UnreadableError as error:
            self._problems.append(Problem.unreadable(self.folder.name(source), error))
        except MALFORMED as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            self.problem(source, f"{what} is malformed ({cause}), and was left out.")

    def header(self, image: Path) -> Header | None:
        """None if the image cannot be read, which is then reported."""
        if image not in self._headers:
            self._headers[image] = None
            with self.reading(image):
                self._headers[image], *others = [_of_slide(image)] if is_slide(image) else read_headers(image)
                if others:
                    self.problem(image, f"It has {len(others) + 1} pages. Only the first is used with the labels.")
        return self._headers[image]

    def add(
        self,
        image: Path,
        source: Path,
        labels: Iterable[Label] = (),
        recorded_size: tuple[float, float] | None = None,
        split: str | None = None,
        group: str | None = None,
        whole_image: str | None = None,
    ) -> None:
        """Take in the labels that the file `source` gives for `image`. None at all make a negative image."""
        if not (header := self.header(image)):
            return
        split = split or self.folder.split_of(image)
        # An image that is listed with a split and without one is one image, of that split.
        if split is None:
            split = next((name for name in SPLITS if (image, name) in self._entries), None)
        elif (image, None) in self._entries:
            self._entries[image, split] = replace(self._entries.pop((image, None)), split=split)
        if not group and (copy := _ROBOFLOW_COPY.match(image.name)):
            group = copy[1]
        label = None if whole_image is None else self._class(whole_image, image)
        entry = self._entries.setdefault((image, split), _Entry(split, group, label, np.empty((0, 5))))

        rows = {(*row, _area(outline)) for row, outline in zip(entry.rows.tolist(), entry.outlines, strict=True)}
        added = []
        for raw in self._upright(list(labels), image, source, header, recorded_size):
            if raw.ignored:
                if place_to_ignore := repair(raw, header.width, header.height)[0]:
                    entry.ignored.append(place_to_ignore)
                continue
            kind = self._class(raw.name, source) if raw.name.strip() else None
            usable, fault = repair(raw, header.width, header.height)
            if kind is None:
                usable, fault = None, "has no class, and was left out"
            elif usable and (*usable.box, kind, _area(usable.outline)) in rows:
                usable, fault = None, "is given twice, and is used once"
            if fault:
                place = ", ".join(f"{value:g}" for value in raw.box or (usable.box if usable else ()))
                where = f" at {place}" if place else ""
                self.problem(source, f"The {raw.name.strip() or 'label'}{where} in {image.name} {fault}.")
            if usable:
                rows.add((*usable.box, kind, _area(usable.outline)))
                added.append((*usable.box, kind))
                entry.outlines.append(usable.outline)
            elif kind is not None:
                self._left_out[kind] += 1
        entry.rows = np.vstack([entry.rows, np.array(added, dtype=float).reshape(-1, 5)])

    def dataset(self, format_name: str) -> Dataset:
        for image in self.folder.images:
            if image not in self._headers and image not in self._passed_over and self.header(image):
                self.problem(image, "It has no usable labels, and was left out. An empty label marks a negative.")
        self._settle_unsplit()
        names = list(self._named_in)
        classes = tuple(sorted(names, key=class_key))
        rank = np.array([classes.index(name) for name in names], dtype=np.intp)
        samples = []
        for (image, _), entry in self._entries.items():
            header = self._headers[image]
            assert header
            findings = Findings.labelled(classes, entry.rows[:, :4], rank[entry.rows[:, 4].astype(int)], entry.outlines)
            label = None if entry.label is None else names[entry.label]
            sample = Sample(image, self.folder.name(image), header, findings, label, entry.split, entry.group)
            samples.append(replace(sample, ignored=_ignored_places(entry.ignored, classes)))
        left_out = Counter({names[kind]: count for kind, count in self._left_out.items()})
        return Dataset(self.folder.root, format_name, classes, samples, self._problems, left_out, self._named_in)

    def _settle_unsplit(self) -> None:
        """Where some images are held out by name, the others are for training."""
        splits = {entry.split for entry in self._entries.values()}
        for (image, _), entry in self._entries.items():
            if entry.split is None and len(splits) > 1:
                entry.split = "train"
                if "train" in splits:
                    self.problem(image, "It is in no split, unlike other images, and was taken as train.")

    def _class(self, spelling: str, source: Path) -> int:
        if spelling not in self._by_spelling:
            name = " ".join(re.sub(r"[\x00-\x1f]", " ", spelling).split()) or UNNAMED
            if class_key(name) not in self._by_key:
                self._by_key[class_key(name)] = len(self._by_key)
                self._named_in[name] = self.folder.name(source)
            self._by_spelling[spelling] = self._by_key[class_key(name)]
        return self._by_spelling[spelling]

    def _upright(
        self, labels: list[Label], image: Path, source: Path, header: Header, recorded: tuple[float, float] | None
    ) -> list[Label]:
        """Use the size that the labelling tool recorded to tell whether it applied the EXIF rotation."""
        size = header.width, header.height
        recorded = recorded if recorded and all(recorded) else None
        sideways = header.orientation >= 5 and header.width != header.height
        if sideways and recorded == size[::-1]:
            return [_turned(label, header) for label in labels]
        if recorded and recorded != size:
            self.problem(
                source,
                f"It gives {image.name} as {recorded[0]:g}×{recorded[1]:g}, but the image is {size[0]}×{size[1]}. "
                "The coordinates were taken as pixels of the image; see whether they fit.",
            )
        if labels and header.orientation != 1 and not (sideways and recorded == size):
            self.problem(
                source,
                f"It is ambiguous whether the labels were drawn before or after the EXIF rotation of {image.name}. "
                "They were taken as drawn on the upright image; see whether they fit.",
            )
        return labels


def _ignored_places(places: list[Label], classes: tuple[str, ...]) -> Findings:
    spelling = {class_key(name): name for name in classes}
    names = [spelling.get(class_key(place.name), place.name.strip() or ANY_CLASS) for place in places]
    own_classes = list(dict.fromkeys([*classes, ANY_CLASS, *names]))
    labels = [own_classes.index(name) for name in names]
    return Findings.labelled(own_classes, [p.box for p in places], labels, [p.outline for p in places])


def _of_slide(path: Path) -> Header:
    slide = open_slide(path)
    return Header(slide.width, slide.height, window=(0, 0, slide.width, slide.height), mpp=slide.mpp)


def _area(outline: Outline | None) -> float:
    return round(outlines.area(outline), 2) if outline else 0


def _turned(label: Label, header: Header) -> Label:
    def turn(points: np.ndarray) -> np.ndarray:
        return turn_points(points, header.orientation, header.width, header.height)

    outline = label.outline and [[turn(points) for points in part] for part in label.outline]
    return replace(label, box=tuple(np.sort(turn(ring(label.box)), axis=0).ravel()), outline=outline)
