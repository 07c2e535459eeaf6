"""Runs a model over a slide. Its pieces can be read in any order, and on any machine."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from coverslip.assays.decisions import suspicion
from coverslip.core import geometry
from coverslip.core.errors import CoverslipError, UnreadableError
from coverslip.core.findings import Findings
from coverslip.core.progress import Progress, silent
from coverslip.core.result import NO_COLOUR, Field, Scan
from coverslip.files.parallel import each
from coverslip.files.reading import printable
from coverslip.images.illumination import balance_white, has_colour, is_dark, whitened
from coverslip.images.photo import Photo
from coverslip.images.prepare import View, network_size
from coverslip.images.slide import Slide, fingerprint
from coverslip.images.survey import Survey
from coverslip.images.tiles import Tile, tiles
from coverslip.images.tissue import tissue_area
from coverslip.inference.fitness import BLANK, DARK, unfit_because
from coverslip.inference.merging import across_seams, owned
from coverslip.inference.model import FieldModel, ObjectModel
from coverslip.inference.readings import Reader

MAX_FIELDS = 500_000
PICTURED = 24  # classified fields of each kind that keep their map
_FIELD_WITHOUT_MODEL = 2048, 1536
_LEAST_STAINED = 150  # network pixels: less than half of the smallest cell that a model is made for
_LEAST_TISSUE = 0.02  # of a field that is to be classified


def at_scale_of(slide: Slide, reader: Reader) -> Reader:
    """The reader, with the scale and pixel size that hold for this slide. Neither is ever guessed."""
    mpp = reader.mpp or slide.mpp
    if reader.model is None:
        return replace(reader, mpp=mpp)
    name, own = reader.model.card.name, reader.model.card.preprocessing.mpp
    if reader.scale:
        return replace(reader, mpp=mpp or (own and own / reader.scale))
    if own and mpp:
        return replace(reader, scale=own / mpp, mpp=mpp)
    if own:
        raise CoverslipError(
            f"{slide.path} does not say how large its pixels are. Give its microns per pixel with --mpp."
        )
    here = f"A pixel of this slide is {mpp:.3g} µm." if mpp else "The slide does not give its own (--mpp) either."
    raise CoverslipError(
        f'The model "{name}" does not know its pixel size, which {slide.path} must be read at. {here} '
        "Give --scale: a cell's width in this slide's pixels, divided by its width in the model's training images."
    )


def surveyed(slide: Slide, reader: Reader, progress: Progress) -> Survey:
    """`reader` is at the slide's scale."""
    across, down = np.array([slide.width, slide.height]) / _field_size(reader)
    if across * down > MAX_FIELDS:
        raise CoverslipError(
            f"At a scale of {reader.scale or 1:.3g}, {slide.path} is over the limit of {MAX_FIELDS:,} fields. "
            "Check --scale or --mpp."
        )
    if isinstance(reader.model, FieldModel):  # a classifier must see all of each field at once
        return Survey.of(slide, math.ceil(across), math.ceil(down), _zoom(reader), progress)
    columns = max(1, round(across))
    return Survey.of(slide, columns, max(1, round(across * down / columns)), _zoom(reader), progress)


def scanner_for(survey: Survey, reader: Reader) -> Scanner:
    kind = _Searching if isinstance(reader.model, ObjectModel) else _Classifying if reader.model else _Unlabelled
    return kind(survey, reader)


@dataclass(frozen=True, eq=False)
class Scanner(ABC):
    survey: Survey
    reader: Reader

    @abstractmethod
    def pieces(self) -> Sequence[Any]:
        """All that must be read. Bare glass is not among it."""

    @abstractmethod
    def read(self, piece: Any) -> Any: ...

    def fields(self, readings: Iterable[Any]) -> list[Field]:
        """From what `read` gave for each of the pieces, in their order."""
        slide = self.survey.slide
        nothing = replace(self._field(0), region=(0, 0, slide.width, slide.height), status="excluded", unfit=True)
        return self._gathered(readings) or [replace(nothing, notes=["No tissue was found on it."])]

    @property
    def scan(self) -> Scan:
        survey, slide = self.survey, self.survey.slide
        rows, columns = survey.stained.shape
        return Scan(fingerprint(slide.path), columns, rows, self.reader.scale, self.reader.mpp, survey.overview)

    @abstractmethod
    def _gathered(self, readings: Iterable[Any]) -> list[Field]: ...

    def _field(self, number: int) -> Field:
        slide, nothing = self.survey.slide, Findings.labelled(self.reader.classes)
        field = Field(printable(slide.path.name), slide.width, slide.height, "ok", nothing, nothing)
        no_class: dict[str, float] | None = {} if self.reader.assay.task == "classify" else None
        return replace(field, region=self.survey.region(number), mpp=self.reader.mpp, probabilities=no_class)

    def _unreadable(self, number: int, error: UnreadableError) -> Field:
        return replace(self._field(number), status="unreadable", notes=[error.sentence])


class _Searching(Scanner):
    """The network sees large tiles, which overlap. Each object then goes to the field that holds its centre."""

    def pieces(self) -> Sequence[Tile]:
        columns = self.survey.stained.shape[1]

        def has_tissue(tile: Tile) -> bool:
            first, last = self.survey.numbers_at(np.reshape(tile.core, (2, 2)) / self._zooms).tolist()
            part = self.survey.stained[first // columns : last // columns + 1, first % columns : last % columns + 1]
            return bool(part.max() >= _LEAST_STAINED)

        return list(filter(has_tissue, tiles(*self._size, *self._model.detector.tiling)))

    def read(self, piece: Tile) -> tuple[Tile, Findings, dict[int, Field]]:
        """The tile's objects in the network's coordinates, and the fields whose middle it owns, still without any."""
        x0, y0, x1, y1 = piece.box
        numbers = self._with_tissue[piece.owns(self._middles)].tolist()
        try:
            raw = self.survey.slide.read(
                np.divide(piece.box, np.tile(self._zooms, 2)).tolist(), (x1 - x0, y1 - y0), self.survey.glass.tolist()
            )
        except UnreadableError as error:
            nothing = Findings.predicted(self.reader.classes, np.empty((0, 4)), np.empty((0, len(self.reader.classes))))
            return piece, nothing, {number: self._unreadable(number, error) for number in self._touched(piece)}
        found = owned(piece, self._model.detector.look(whitened(raw, self.survey.glass)).shifted(x0, y0))
        decided, counts = self._model.decide(found, self.reader.assay, self.reader.min_score)
        judged = {number: self._judged(number, raw, piece) for number in numbers}
        return piece, found[counts | self.reader.worth_showing(decided, counts)], judged

    def _judged(self, number: int, raw: np.ndarray, tile: Tile) -> Field:
        """By as much of the field as lies in the tile, which is its middle and at least a quarter of it."""
        field, trained = self._field(number), self._model.card.preprocessing
        edges = np.multiply(field.box, np.tile(self._zooms, 2)) - np.tile(tile.box[:2], 2)
        x0, y0, x1, y1 = edges.round().clip(0).astype(int).tolist()
        part = np.ascontiguousarray(raw[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)])
        reason = (
            DARK if is_dark(part) else unfit_because(balance_white(part), trained.network_pixels, self._model.profiles)
        )
        notes = [reason] if reason else [NO_COLOUR] if trained.colour and not has_colour(part) else []
        return replace(field, unfit=bool(reason), notes=notes, tissue=self._tissue(number))

    def _tissue(self, number: int) -> float | None:
        """A share of the tissue needs all of the field, so it is read again, coarsely."""
        if not self.reader.assay.sizes:
            return None
        box = np.array(self.survey.region(number))
        size = np.maximum((box[2:] - box[:2]) * self._zooms / 2, 1).astype(int)
        try:
            pixels = self.survey.slide.read(box.tolist(), (size[0], size[1]), self.survey.glass.tolist())
        except UnreadableError:  # the tile that holds the fault marks this field as unreadable
            return 0
        return tissue_area(View(whitened(pixels, self.survey.glass), box[:2], size / (box[2:] - box[:2]), None))

    def _gathered(self, readings: Iterable[tuple[Tile, Findings, dict[int, Field]]]) -> list[Field]:
        fields: dict[int, Field] = {}
        objects = defaultdict(list)

        def noted() -> Iterable[tuple[Tile, Findings]]:
            for tile, found, judged in readings:
                fields.update({n: f for n, f in judged.items() if n not in fields or f.status == "unreadable"})
                yield tile, found

        for seen in across_seams(noted(), self._model.card.decoding.overlap):
            found = seen.moved(lambda points: points / self._zooms)
            numbers = self.survey.numbers_at(found.centers)
            for number in np.unique(numbers).tolist():
                objects[number].append(found[numbers == number])
        filled = (self._filled(n, fields.get(n), objects.pop(n, [])) for n in sorted(fields.keys() | objects.keys()))
        return [field for field in filled if field]

    def _filled(self, number: int, field: Field | None, parts: list[Findings]) -> Field | None:
        """None for glass. What looked like glass is a field after all if the model counts something there."""
        glass = field is None or BLANK in field.notes
        if field is None or glass:
            field = replace(self._field(number), tissue=0 if self.reader.assay.sizes else None)
        if parts:
            found = Findings.joined(parts)
            found, counts = self._model.decide(found.surest_first(), self.reader.assay, self.reader.min_score)
            counts &= field.status == "ok"
            field = replace(field, findings=found[counts], candidates=found[~counts])
        if not len(field.findings):
            field = replace(field, notes=[note for note in field.notes if note != NO_COLOUR])
        return None if glass and not len(field.findings) else self.reader.set_aside(field)

    def _touched(self, tile: Tile) -> list[int]:
        inside = (self._regions[:, :2] < tile.core[2:]) & (self._regions[:, 2:] > tile.core[:2])
        return self._with_tissue[inside.all(axis=1)].tolist()

    @property
    def _model(self) -> ObjectModel:
        assert isinstance(self.reader.model, ObjectModel)
        return self.reader.model

    @cached_property
    def _size(self) -> tuple[int, int]:
        return network_size(np.array([self.survey.slide.width, self.survey.slide.height]), _zoom(self.reader))

    @cached_property
    def _zooms(self) -> np.ndarray:
        return np.divide(self._size, [self.survey.slide.width, self.survey.slide.height])

    @cached_property
    def _with_tissue(self) -> np.ndarray:
        return np.flatnonzero(self.survey.stained >= _LEAST_STAINED)

    @cached_property
    def _regions(self) -> np.ndarray:
        """Of the fields with tissue, in the network's coordinates."""
        rows, columns = np.unravel_index(self._with_tissue, self.survey.stained.shape)
        xs, ys = self.survey.xs * self._zooms[0], self.survey.ys * self._zooms[1]
        return np.column_stack([xs[columns], ys[rows], xs[columns + 1], ys[rows + 1]])

    @cached_property
    def _middles(self) -> np.ndarray:
        return geometry.centers(self._regions)


class _Classifying(Scanner):
    """Each field is classified as a photograph of it would be. Neighbours overlap a little, to cover the slide."""

    def pieces(self) -> Sequence[int]:
        least = _LEAST_TISSUE * _field_size(self.reader).prod() * _zoom(self.reader) ** 2
        return np.flatnonzero(self.survey.stained >= min(least, max(self.survey.stained.max(), 1))).tolist()

    def read(self, piece: int, pictured: bool = False) -> tuple[int, Field]:
        slide = self.survey.slide
        whole = np.array([slide.width, slide.height])
        extent = np.minimum(_field_size(self.reader), whole)
        middle = geometry.centers(np.array([self.survey.region(piece)])).clip(extent / 2, whole - extent / 2)
        x0, y0, x1, y1 = geometry.around(middle, extent)[0].round().astype(int).tolist()
        field = replace(self._field(piece), region=(x0, y0, x1, y1))
        width, height = np.maximum(extent * _zoom(self.reader), 1).round().astype(int).tolist()
        try:
            pixels = slide.read(field.box, (width, height), self.survey.glass.tolist())
        except UnreadableError as error:
            return piece, self._unreadable(piece, error)
        assert isinstance(self.reader.model, FieldModel)
        photo = Photo(pixels, width, height)
        return piece, replace(self.reader, scale=None).classified(field, photo, self.reader.model, pictured)[0]

    def _gathered(self, readings: Iterable[tuple[int, Field]]) -> list[Field]:
        fields = {number: field for number, field in readings if BLANK not in field.notes}
        ranked = sorted(fields, key=lambda number: -suspicion(self.reader.assay, fields[number].probabilities or {}))
        chosen = [
            number
            for status in ("ok", "excluded")
            for number in [n for n in ranked if fields[n].status == status][:PICTURED]
        ]
        for number, pictured in each(lambda number: self.read(number, True), chosen, "", silent):
            fields[number] = replace(fields[number], maps=pictured.maps)
        return list(fields.values())


class _Unlabelled(Scanner):
    """With no model, the fields are only laid out for a reviewer."""

    def pieces(self) -> Sequence[int]:
        return np.flatnonzero(self.survey.stained >= _LEAST_STAINED).tolist()

    def read(self, piece: int) -> Field:
        tissue = self.survey.stained.flat[piece] / _zoom(self.reader) ** 2 if self.reader.assay.sizes else None
        return replace(self._field(piece), label=self.reader.undecided, tissue=tissue)

    def _gathered(self, readings: Iterable[Field]) -> list[Field]:
        return list(readings)


def _field_size(reader: Reader) -> np.ndarray:
    """In the slide's pixels."""
    if reader.model is None:
        return np.array(_FIELD_WITHOUT_MODEL, float)
    trained = reader.model.card.preprocessing
    return np.array([trained.field_width, trained.field_height]) * (reader.scale or 1.0)


def _zoom(reader: Reader) -> float:
    """Network pixels per pixel of the slide."""
    if isinstance(reader.model, ObjectModel):
        return reader.model.card.preprocessing.zoom / (reader.scale or 1)
    if isinstance(reader.model, FieldModel):
        width, height = _field_size(reader)
        return math.sqrt(reader.model.card.preprocessing.network_pixels(width, height, None) / (width * height))
    return 0.5
