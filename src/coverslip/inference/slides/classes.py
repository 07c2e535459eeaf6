"""Classifies each field of a slide as a photograph of it would be. Neighbours overlap a little, to cover it all."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from coverslip.assays.decisions import suspicion
from coverslip.core import geometry
from coverslip.core.errors import UnreadableError
from coverslip.core.field import Reason
from coverslip.core.progress import silent
from coverslip.files.parallel import each
from coverslip.images.photo import Photo
from coverslip.inference.fitness import Appearance
from coverslip.inference.judging import damaged
from coverslip.inference.slides.scanner import Scanner, Seen

PICTURED = 24  # fields of each status that keep their map
_LEAST_TISSUE = 0.02  # of a field


class ClassScanner(Scanner):
    @staticmethod
    def _grid(across: float, down: float) -> tuple[int, int]:
        """A classifier must see all of each cell of the grid at once."""
        return math.ceil(across), math.ceil(down)

    def pieces(self) -> Sequence[int]:
        least = _LEAST_TISSUE * self._field_size.prod() * self._zoom**2
        return np.flatnonzero(self.survey.stained >= min(least, max(self.survey.stained.max(), 1))).tolist()

    def read(self, piece: int, pictured: bool = False) -> tuple[int, Seen]:
        slide = self.survey.slide
        whole = np.array([slide.width, slide.height])
        extent = np.minimum(self._field_size, whole)
        middle = geometry.centers(np.array([self.survey.region(piece)])).clip(extent / 2, whole - extent / 2)
        x0, y0, x1, y1 = geometry.around(middle, extent)[0].round().astype(int).tolist()
        width, height = np.maximum(extent * self._zoom, 1).round().astype(int).tolist()
        try:
            pixels = slide.read((x0, y0, x1, y1), (width, height), self.survey.glass.tolist())
        except UnreadableError as error:
            return piece, (damaged(self._field(piece), error), Appearance())
        field = replace(self._field(piece), region=(x0, y0, x1, y1))
        as_one_field = self.judge.at(None, self.judge.options.mpp)
        reading = as_one_field(field, Photo(pixels, width, height), pictured)
        return piece, (reading.field, reading.appearance)

    def _gathered(self, readings: Iterable[tuple[int, Seen]]) -> list[Seen]:
        seen = dict(readings)
        fields = {number: field for number, (field, _) in seen.items() if field.unfit is not Reason.BLANK}
        ranked = sorted(fields, key=lambda number: -suspicion(self.judge.assay, fields[number].probabilities or {}))
        chosen = []
        for status in ("ok", "excluded"):
            chosen += [number for number in ranked if fields[number].status == status][:PICTURED]
        for number, (pictured, _) in each(lambda number: self.read(number, True), chosen, "", silent):
            fields[number] = replace(fields[number], maps=pictured.maps)
        return [(field, seen[number][1]) for number, field in fields.items()]

    @property
    def _field_size(self) -> np.ndarray:
        return self.judge.reader.grid_field(self.judge.options.slide_scale)
