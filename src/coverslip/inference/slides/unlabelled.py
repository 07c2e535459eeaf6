"""With no model, a slide's fields are only laid out for a reviewer."""

from collections.abc import Iterable, Sequence

import numpy as np

from coverslip.core.field import Field
from coverslip.inference.fitness import Appearance
from coverslip.inference.no_model import NoModel
from coverslip.inference.slides.scanner import LEAST_STAINED, Scanner, Seen


class UnlabelledScanner(Scanner):
    def pieces(self) -> Sequence[int]:
        return np.flatnonzero(self.survey.stained >= LEAST_STAINED).tolist()

    def read(self, piece: int) -> Field:
        assert isinstance(self.judge.reader, NoModel)
        return self.judge.reader.with_tissue(self._field(piece), self.survey.stained.flat[piece] / self._zoom**2)

    def _gathered(self, readings: Iterable[Field]) -> list[Seen]:
        return [(field, Appearance()) for field in readings]
