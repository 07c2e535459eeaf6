"""Finds the objects of a slide in large tiles, which overlap. Each object goes to the field that holds its centre."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from coverslip.core import geometry
from coverslip.core.errors import UnreadableError
from coverslip.core.field import Reason
from coverslip.core.findings import Findings
from coverslip.images.illumination import balance_white, whitened
from coverslip.images.prepare import View, network_size
from coverslip.images.tiles import Tile, tiles
from coverslip.images.tissue import tissue_area
from coverslip.inference.counting import worth_showing
from coverslip.inference.fitness import Appearance
from coverslip.inference.judging import damaged
from coverslip.inference.merging import across_seams
from coverslip.inference.object_model import ObjectModel, counted_first
from coverslip.inference.slides.scanner import LEAST_STAINED, Scanner, Seen
from coverslip.inference.two_stage import FEATURE_CELL

_BLOCK = 384  # network pixels along the parts in which a damaged tile is read
_LEAST_SMEAR = 0.02  # of a field without a cell. A person would pass over one with less.


@dataclass(frozen=True, eq=False)
class _TileReading:
    tile: Tile
    objects: Findings  # in the network's coordinates
    fields: dict[int, Seen]  # by number: those whose middle the tile owns, still without objects


class ObjectScanner(Scanner):
    def pieces(self) -> Sequence[Tile]:
        columns = self.survey.covered.shape[1]

        def has_tissue(tile: Tile) -> bool:
            first, last = self.survey.numbers_at(np.reshape(tile.core, (2, 2)) / self._zooms).tolist()
            part = self.survey.covered[first // columns : last // columns + 1, first % columns : last % columns + 1]
            return bool(part.max() >= LEAST_STAINED)

        return list(filter(has_tissue, tiles(*self._size, *self._model.detector.tiling)))

    def read(self, piece: Tile) -> _TileReading:
        lost: dict[int, Seen] = {}
        try:
            raw = self._pixels(piece.box)
        except UnreadableError:
            raw, lost = self._salvaged(piece)
        seen = self._model.restained(whitened(raw, self.survey.glass))
        detection = self._model.detector.in_tile(piece, seen)
        found = self._model.retyped(detection.objects)
        numbers = self._with_tissue[piece.owns(self._middles)].tolist()
        fields = {number: self._seen(number, piece, raw, detection.features) for number in numbers}
        return _TileReading(piece, found[worth_showing(self._decided(found), self.judge.assay)], fields | lost)

    def _pixels(self, box: Sequence[int]) -> np.ndarray:
        """`box` is in the network's coordinates."""
        x0, y0, x1, y1 = box
        on_slide = np.divide(box, np.tile(self._zooms, 2)).tolist()
        return self.survey.slide.read(on_slide, (x1 - x0, y1 - y0), self.survey.glass.tolist())

    def _salvaged(self, tile: Tile) -> tuple[np.ndarray, dict[int, Seen]]:
        """A tile spans many fields. Its damaged blocks become glass, and only the fields that they touch are lost."""
        x0, y0, x1, y1 = tile.box
        pixels = np.full((y1 - y0, x1 - x0, 3), self.survey.glass, np.uint8)
        lost: dict[int, Seen] = {}
        for y, x in itertools.product(range(y0, y1, _BLOCK), range(x0, x1, _BLOCK)):
            block = x, y, min(x + _BLOCK, x1), min(y + _BLOCK, y1)
            try:
                pixels[y - y0 : y - y0 + _BLOCK, x - x0 : x - x0 + _BLOCK] = self._pixels(block)
            except UnreadableError as error:
                lost |= {number: (damaged(self._field(number), error), Appearance()) for number in self._touched(block)}
        return pixels, lost

    def _seen(self, number: int, tile: Tile, raw: np.ndarray, features: np.ndarray | None) -> Seen:
        """By as much of the field as lies in the tile, which is its middle and at least a quarter of it."""
        field = replace(self._field(number), tissue=self._tissue(number))
        edges = np.multiply(field.box, np.tile(self._zooms, 2)) - np.tile(tile.box[:2], 2)
        x0, y0, x1, y1 = edges.round().clip(0).astype(int).tolist()
        if features is not None:  # the part must begin where a cell of the map does
            x0 -= x0 % FEATURE_CELL
            y0 -= y0 % FEATURE_CELL
        part = np.ascontiguousarray(raw[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)])
        if features is not None:
            rows, columns = -(-np.array(part.shape[:2]) // FEATURE_CELL)
            features = features[y0 // FEATURE_CELL :, x0 // FEATURE_CELL :][:rows, :columns]
        seen = self._model.restained(balance_white(part))
        return field, self._model.appearance(part, seen, self._model.described(seen, features))

    def _tissue(self, number: int) -> float | None:
        """A share of the tissue needs all of the field, so it is read again, coarsely."""
        if not self.judge.assay.sizes:
            return None
        if self.judge.regions:  # its map will measure it
            return 0
        box = np.array(self.survey.region(number))
        size = np.maximum((box[2:] - box[:2]) * self._zooms / 2, 1).astype(int)
        try:
            pixels = self.survey.slide.read(box.tolist(), (size[0], size[1]), self.survey.glass.tolist())
        except UnreadableError:  # the tile that holds the fault marks this field as damaged
            return 0
        return tissue_area(View(whitened(pixels, self.survey.glass), box[:2], size / (box[2:] - box[:2]), None))

    def _gathered(self, readings: Iterable[_TileReading]) -> list[Seen]:
        seen: dict[int, Seen] = {}
        objects = defaultdict(list)

        def tiles_and_objects() -> Iterator[tuple[Tile, Findings]]:
            for reading in readings:
                for number, (field, appearance) in reading.fields.items():
                    if number not in seen or field.reason is Reason.DAMAGED:
                        seen[number] = field, appearance
                yield reading.tile, reading.objects

        for in_tile in across_seams(tiles_and_objects(), self._model.card.decoding.overlap):
            found = in_tile.moved(lambda points: points / self._zooms)
            numbers = self.survey.numbers_at(found.centers)
            for number in np.unique(numbers).tolist():
                objects[number].append(found[numbers == number])
        fields = (self._filled(n, seen.get(n), objects.pop(n, [])) for n in sorted(seen.keys() | objects.keys()))
        return [field for field in fields if field]

    def _filled(self, number: int, seen: Seen | None, parts: list[Findings]) -> Seen | None:
        """None for glass. Only a field with a cell or with some smear adds to the area that was read."""
        blank = seen is None or seen[1].fault is Reason.BLANK
        if seen is None or blank:
            seen = replace(self._field(number), tissue=0 if self.judge.assay.sizes else None), Appearance()
        field, appearance = seen
        if parts:
            found = self._decided(Findings.joined(parts).surest_first())
            field = replace(field, objects=counted_first(self._unless_dust(number, found)))
        if field.reason is Reason.DAMAGED:
            return field, appearance
        area = round(np.prod(field.extent) / self._model.grid_field(self.judge.options.slide_scale).prod(), 3)
        counted = field.objects[field.objects.counted]
        has_cell = counted.are([*self.judge.assay.whole.classes, *self.judge.assay.flagged]).any()
        least = _LEAST_SMEAR * self._model.card.preprocessing.network_pixels * area
        if has_cell or (not blank and self.survey.stained.flat[number] >= least):
            return replace(field, area=float(area)), appearance
        worth_a_look = len(counted) or (len(field.objects) and self.survey.stained.flat[number] >= LEAST_STAINED)
        return (replace(field, area=0, tissue=field.tissue and 0), Appearance()) if worth_a_look else None

    def _unless_dust(self, number: int, found: Findings) -> Findings:
        """Where all that lies on the glass is colourless, what the model takes for a cell is none. A flag stays."""
        if self.survey.covered.flat[number] < LEAST_STAINED or self.survey.stained.flat[number] > LEAST_STAINED / 4:
            return found
        return replace(found, counted=found.counted & found.are(self.judge.assay.flagged))

    def _decided(self, found: Findings) -> Findings:
        return self._model.decide(found, self.judge.assay, self.judge.options.min_score)

    @property
    def _model(self) -> ObjectModel:
        assert isinstance(self.judge.reader, ObjectModel)
        return self.judge.reader

    def _touched(self, box: Sequence[int]) -> list[int]:
        inside = (self._regions[:, :2] < box[2:]) & (self._regions[:, 2:] > box[:2])
        return self._with_tissue[inside.all(axis=1)].tolist()

    @cached_property
    def _size(self) -> tuple[int, int]:
        return network_size(np.array([self.survey.slide.width, self.survey.slide.height]), self._zoom)

    @cached_property
    def _zooms(self) -> np.ndarray:
        return np.divide(self._size, [self.survey.slide.width, self.survey.slide.height])

    @cached_property
    def _with_tissue(self) -> np.ndarray:
        return np.flatnonzero(self.survey.covered >= LEAST_STAINED)

    @cached_property
    def _regions(self) -> np.ndarray:
        """Of the fields with tissue, in the network's coordinates."""
        rows, columns = np.unravel_index(self._with_tissue, self.survey.covered.shape)
        xs = self.survey.xs * self._zooms[0]
        ys = self.survey.ys * self._zooms[1]
        return np.column_stack([xs[columns], ys[rows], xs[columns + 1], ys[rows + 1]])

    @cached_property
    def _middles(self) -> np.ndarray:
        return geometry.centers(self._regions)
