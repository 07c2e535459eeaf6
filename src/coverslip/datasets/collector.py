"""Gathers what a format's reader finds into a dataset. Every format gets the same repairs and reports."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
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
from coverslip.datasets.labels import IGNORE, UNNAMED, Label, Role, repair, with_role
from coverslip.datasets.placing import Canvas, DrawnOn, UnplaceableError, placed
from coverslip.datasets.shapes import has_area, outside_of
from coverslip.images.photo import Header, read_headers
from coverslip.images.slide import is_slide, open_slide

# What parsed JSON, XML or text raises when it does not have the shape that the format promises.
MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)
TAGS = "tags"  # the option that reads the classes of whole images, from files that also have objects
_ROBOFLOW_COPY = re.compile(r"(.+)\.rf\.[0-9a-f]{32}")  # augmented copies of one photograph share the start


@dataclass
class _Entry:
    source: Path
    split: str | None
    group: str | None
    rows: np.ndarray = field(default_factory=lambda: np.empty((0, 5)))  # x0, y0, x1, y1, class
    outlines: list[Outline | None] = field(default_factory=list)
    ignored: list[Label] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)


class Collector:
    def __init__(self, folder: Folder, option: str = "", marks_areas: bool = False) -> None:
        self.folder = folder
        self.images = ImageFinder(folder)
        self.option = option  # what follows the colon in --format
        self.marks_areas = marks_areas  # whether the labels are known to be areas of tissue, and not objects
        self.regions: dict[Path, list[Label]] = {}  # the parts of an image in which everything is labelled
        self._problems: list[Problem] = []
        self._entries: dict[tuple[Path, str | None], _Entry] = {}
        self._headers: dict[Path, Header | None] = {}
        self._passed_over: set[Path] = set()
        self._with_broken_label: set[Path] = set()
        self._by_key: dict[str, int] = {}
        self._by_spelling: dict[str, int] = {}
        self._named_in: dict[str, str] = {}
        self._left_out: Counter[int] = Counter()

    def problem(self, file: Path, message: str) -> None:
        self._problems.append(Problem(self.folder.name(file), message))

    def missing_image(self, source: Path, name: str) -> None:
        self.problem(source, f'The image "{name}" is missing, or several have its name. Its labels were left out.')

    def pass_over(self, images: Iterable[Path]) -> None:
        """Leave these images out of the dataset, whatever is added for them, and do not report them."""
        self._passed_over.update(images)

    def labelled_images(self) -> list[Path]:
        return [image for image, _ in self._entries]

    @contextmanager
    def reading(self, source: Path, what: str = "The file", label_of: Path | None = None) -> Iterator[None]:
        """Report a broken file, or a broken part of one, and go on.

        If the part is a label of the image `label_of`, that image can no longer pass for a negative.
        """
        try:
            yield
        except UnreadableError as error:
            self._problems.append(Problem.unreadable(self.folder.name(source), error))
        except MALFORMED as error:
            self.problem(source, f"{what} is malformed ({cause_of(error)}), and was left out.")
            if label_of:
                self._with_broken_label.add(label_of)

    def header(self, image: Path) -> Header | None:
        """None if the image cannot be read, which is then reported."""
        if image not in self._headers:
            self._headers[image] = None
            with self.reading(image):
                headers = [_header_of_slide(image)] if is_slide(image) else read_headers(image)
                self._headers[image] = headers[0]
                if len(headers) > 1:
                    self.problem(image, f"It has {len(headers)} pages. Only the first is used with the labels.")
        return self._headers[image]

    def add(
        self,
        image: Path,
        source: Path,
        labels: Iterable[Label] = (),
        canvas: Canvas | None = None,
        *,
        split: str | None = None,
        group: str | None = None,
        tags: Sequence[str] = (),
    ) -> None:
        """Take in the labels that the file `source` gives for `image`. None at all make a negative image.

        `tags` are classes of the whole image. They count in a dataset that has no objects.
        """
        if not (header := self.header(image)):
            return
        labels = [] if self.option == TAGS else [with_role(label) for label in labels]
        canvas = canvas or Canvas()
        if self.option in tuple(DrawnOn):
            canvas = replace(canvas, drawn_on=DrawnOn(self.option))
        try:
            labels = placed(labels, canvas, header)
        except UnplaceableError as error:
            self.problem(source, f"{image.name} and its labels were left out: {error}.")
            self.pass_over([image])
            objects = (label for label in labels if label.role is Role.OBJECT)
            self._left_out.update(self._class(label.name, source) for label in objects)
            return
        entry = self._entry(image, source, split, group)
        entry.tags += [tag for tag in tags if tag.strip()]
        self._add_objects(entry, [label for label in labels if label.role is Role.OBJECT], image, source, header)
        for label in labels:
            is_unclassed = label.role is Role.OBJECT and not label.name.strip()  # something is there
            if label.role is Role.OBJECT and not is_unclassed:
                continue
            usable, _ = repair(label, header.width, header.height)
            if usable and usable.role is not Role.REGION:
                entry.ignored.append(usable)
            elif usable and has_area(usable):
                self.regions.setdefault(image, []).append(usable)

    def dataset(self, format_name: str) -> Dataset:
        for image in self.folder.images:
            if image not in self._headers and image not in self._passed_over and self.header(image):
                self.problem(image, "It has no usable labels, and was left out. An empty label marks a negative.")
        for (image, _), entry in self._entries.items():
            if image in self._with_broken_label and not (len(entry.rows) or entry.tags or image in self._passed_over):
                self.problem(image, "None of its objects could be read, so it was left out. It is no negative.")
                self.pass_over([image])
        whole_image_classes = self._classes_from_tags()
        self._entries = {key: entry for key, entry in self._entries.items() if key[0] not in self._passed_over}
        self._settle_unsplit()
        names = list(self._named_in)
        classes = tuple(sorted(names, key=class_key))
        rank = np.array([classes.index(name) for name in names], dtype=np.intp)
        samples = []
        for key, entry in self._entries.items():
            image = key[0]
            header = self._headers[image]
            assert header
            if image in self.regions and not header.window:
                entry.ignored += outside_of(self.regions[image], (0, 0, header.width, header.height))
            labels = rank[entry.rows[:, 4].astype(int)]
            sample = Sample(
                image,
                self.folder.name(image),
                header,
                Findings.labelled(classes, entry.rows[:, :4], labels, entry.outlines),
                names[whole_image_classes[key]] if key in whole_image_classes else None,
                entry.split,
                entry.group,
                ignored=ignored_places(entry.ignored, classes),
            )
            samples.append(sample)
        left_out = Counter({names[kind]: count for kind, count in self._left_out.items()})
        return Dataset(self.folder.root, format_name, classes, samples, self._problems, left_out, self._named_in)

    def _entry(self, image: Path, source: Path, split: str | None, group: str | None) -> _Entry:
        split = split or self.folder.split_of(image)
        # An image that is listed with a split and without one is one image, of that split.
        if split is None:
            split = next((name for name in SPLITS if (image, name) in self._entries), None)
        elif (image, None) in self._entries:
            self._entries[image, split] = replace(self._entries.pop((image, None)), split=split)
        if not group and (copy := _ROBOFLOW_COPY.match(image.name)):
            group = copy[1]
        return self._entries.setdefault((image, split), _Entry(source, split, group))

    def _add_objects(self, entry: _Entry, labels: list[Label], image: Path, source: Path, header: Header) -> None:
        known = {(*row, _area(outline)) for row, outline in zip(entry.rows.tolist(), entry.outlines, strict=True)}
        rows = []
        for label in labels:
            kind = self._class(label.name, source) if label.name.strip() else None
            usable, fault = repair(label, header.width, header.height)
            identity = usable and (*usable.box, kind, _area(usable.outline))
            if kind is None:
                fault = "has no class, so its place is ignored"
            elif identity in known:
                fault = "is given twice, and is used once"
                self._left_out[kind] += 1
            elif usable and identity:
                known.add(identity)
                rows.append((*usable.box, kind))
                entry.outlines.append(usable.outline)
            else:
                self._left_out[kind] += 1
            if fault:
                place = ", ".join(f"{value:g}" for value in label.box or (usable.box if usable else ()))
                where = f" at {place}" if place else ""
                self.problem(source, f"The {label.name.strip() or 'label'}{where} in {image.name} {fault}.")
        entry.rows = np.vstack([entry.rows, np.array(rows, dtype=float).reshape(-1, 5)])

    def _classes_from_tags(self) -> dict[tuple[Path, str | None], int]:
        tagged = [entry for entry in self._entries.values() if entry.tags]
        if not tagged and self.option != TAGS:
            return {}
        if self._named_in:
            message = f"Classes of whole images are not used beside objects. --format :{TAGS} reads them instead."
            self.problem(tagged[0].source, message)
            return {}
        classes = {}
        for key, entry in self._entries.items():
            image = key[0]
            distinct = list({class_key(tag): tag for tag in entry.tags}.values())
            if len(distinct) == 1 and distinct != [IGNORE]:
                classes[key] = self._class(distinct[0], entry.source)
                continue
            self.pass_over([image])
            if IGNORE not in distinct:
                given = f"several classes ({', '.join(distinct)})" if distinct else "no class"
                self.problem(entry.source, f"It gives {image.name} {given}, so that image was left out.")
        return classes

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
            name = " ".join(re.sub(r"[\x00-\x1f]", " ", unicodedata.normalize("NFC", spelling)).split()) or UNNAMED
            if class_key(name) not in self._by_key:
                self._by_key[class_key(name)] = len(self._by_key)
                self._named_in[name] = self.folder.name(source)
            self._by_spelling[spelling] = self._by_key[class_key(name)]
        return self._by_spelling[spelling]


def cause_of(error: Exception) -> str:
    """Words one of the errors `MALFORMED`."""
    return f"{error} is missing" if isinstance(error, KeyError) else str(error)


def ignored_places(places: Sequence[Label], classes: Sequence[str]) -> Findings:
    """A starred class, such as QuPath's Ignore*, stands for any class, unless it is one of `classes` with a star."""
    spellings = {class_key(name): name for name in classes}
    names = []
    for place in places:
        other = ANY_CLASS if "*" in place.name else place.name.strip() or ANY_CLASS
        names.append(spellings.get(class_key(place.name).removesuffix("*"), other))
    own_classes = list(dict.fromkeys([*classes, ANY_CLASS, *names]))
    labels = [own_classes.index(name) for name in names]
    return Findings.labelled(own_classes, [place.box for place in places], labels, [place.outline for place in places])


def _header_of_slide(path: Path) -> Header:
    slide = open_slide(path)
    return Header(slide.width, slide.height, window=(0, 0, slide.width, slide.height), mpp=slide.mpp)


def _area(outline: Outline | None) -> float:
    return round(outlines.area(outline), 2) if outline else 0
