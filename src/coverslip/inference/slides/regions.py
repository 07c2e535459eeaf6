"""Maps each field of a slide that has tissue."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from coverslip.core.errors import UnreadableError
from coverslip.core.field import Reason
from coverslip.inference.fitness import Appearance
from coverslip.inference.judging import damaged
from coverslip.inference.region_model import RegionModel
from coverslip.inference.slides.scanner import LEAST_STAINED, Scanner, Seen


class RegionScanner(Scanner):
    def pieces(self) -> Sequence[int]:
        return np.flatnonzero(self.survey.stained >= LEAST_STAINED).tolist()

    def read(self, piece: int) -> Seen:
        model = self.judge.reader
        assert isinstance(model, RegionModel)
        options = self.judge.options
        field = self._field(piece)
        try:
            regions, appearance = model.in_slide(self.survey, field.box, options.slide_scale, options.min_score)
        except UnreadableError as error:
            return damaged(field, error), Appearance()
        if appearance.fault is Reason.BLANK:  # it has the edge of the tissue, which belongs to the area
            appearance = Appearance()
        return replace(field, regions=regions), appearance

    def _gathered(self, readings: Iterable[Seen]) -> list[Seen]:
        return list(readings)
