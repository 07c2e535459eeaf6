"""What every way of going through a slide has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field, Reason
from coverslip.core.progress import Progress, silent
from coverslip.core.result import Scan
from coverslip.files.parallel import each
from coverslip.files.reading import printable
from coverslip.images.slide import Slide, fingerprint
from coverslip.images.survey import Survey
from coverslip.inference.added_map import slide_field_with_map
from coverslip.inference.fitness import Appearance
from coverslip.inference.judging import Judge, Judged

MAX_FIELDS = 500_000
LEAST_STAINED = 150  # network pixels: less than half of the smallest cell that a model is made for
Seen = tuple[Field, Appearance]


@dataclass(frozen=True, eq=False)
class Scanner(ABC):
    survey: Survey
    judge: Judge  # at the slide's scale

    @classmethod
    def survey_of(cls, slide: Slide, judge: Judge, progress: Progress) -> Survey:
        scale = judge.options.slide_scale
        across, down = np.array([slide.width, slide.height]) / judge.reader.grid_field(scale)
        if across * down > MAX_FIELDS:
            raise CoverslipError(
                f"At a scale of {scale or 1:.3g}, {slide.path} is over the limit of {MAX_FIELDS:,} fields. "
                "Check --scale or --mpp."
            )
        return Survey.of(slide, *cls._grid(across, down), judge.reader.zoom(scale), progress)

    @staticmethod
    def _grid(across: float, down: float) -> tuple[int, int]:
        """Columns and rows, whose cells have as nearly as may be the area of a field."""
        columns = max(1, round(across))
        return columns, max(1, round(across * down / columns))

    @abstractmethod
    def pieces(self) -> Sequence[Any]:
        """All that must be read. Bare glass is not among it."""

    @abstractmethod
    def read(self, piece: Any) -> Any: ...

    def fields(self, readings: Iterable[Any]) -> Judged:
        """From what `read` gave for each of the pieces, in their order."""
        slide = self.survey.slide
        whole = replace(self._field(0), region=(0, 0, slide.width, slide.height))
        empty = replace(whole, reason=Reason.NO_TISSUE, unfit=Reason.NO_TISSUE)
        seen = self._with_maps(self._gathered(readings)) or [(empty, Appearance())]
        return self.judge.together([(replace(field, id=number), look) for number, (field, look) in enumerate(seen, 1)])

    @property
    def scan(self) -> Scan:
        survey = self.survey
        rows, columns = survey.stained.shape
        options = self.judge.options
        return Scan(fingerprint(survey.slide.path), columns, rows, options.slide_scale, options.mpp, survey.overview)

    @abstractmethod
    def _gathered(self, readings: Iterable[Any]) -> list[Seen]: ...

    def _with_maps(self, seen: list[Seen]) -> list[Seen]:
        if not self.judge.regions:
            return seen
        return list(each(lambda own: (slide_field_with_map(own[0], self.survey, self.judge), own[1]), seen, "", silent))

    @property
    def _zoom(self) -> float:
        return self.judge.reader.zoom(self.judge.options.slide_scale)

    def _field(self, number: int) -> Field:
        slide = self.survey.slide
        field = self.judge.reader.empty_field(printable(slide.path.name), slide.width, slide.height)
        return replace(field, region=self.survey.region(number), mpp=self.judge.options.mpp)
