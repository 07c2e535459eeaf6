"""One object of a case, as a report shows it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from coverslip.core import outlines
from coverslip.core.field import Field
from coverslip.core.findings import Outline
from coverslip.images.preview import square_around
from coverslip.language import Language
from coverslip.report.case.blocks import Picture
from coverslip.report.case.counts import chance_text
from coverslip.report.case.pictures import scale_bar

_MARGIN = 1.15
_CELL_AROUND_NUCLEUS = 3.2  # a screening model without outlines marks the nucleus, and a screener needs the cell


@dataclass(frozen=True, eq=False)
class Shown:
    field: Field
    number: int  # of the field in the case, from 1
    row: int  # of the field's objects
    name: str
    counted: bool
    by_reviewer: bool
    suspicion: float | None = None  # the chance of any flagged class, where cells are ranked by it

    @cached_property
    def box(self) -> list[float]:
        return self.field.objects.boxes[self.row].tolist()

    @property
    def outline(self) -> Outline | None:
        return self.field.objects.outline(self.row)

    @property
    def score(self) -> float:
        return float(self.field.objects.scores[self.row])

    @cached_property
    def measures(self) -> dict[str, float]:
        return self.field.measured(self.field.objects, self.row)

    @property
    def center(self) -> tuple[int, int]:
        x0, y0, x1, y1 = self.box
        return round((x0 + x1) / 2), round((y0 + y1) / 2)

    @property
    def anchor(self) -> str:
        return f"o{self.number}-{self.field.objects.ids[self.row]}"

    def chance(self, language: Language) -> str:
        """Only the model's own findings have one."""
        if self.by_reviewer:
            return language.say("reviewer")
        return chance_text(self.score if self.suspicion is None else self.suspicion, language)

    def place(self, language: Language) -> str:
        return language.say("field {number}", number=str(self.number))

    def size(self, language: Language) -> str:
        if not self.measures:
            return ""
        in_microns = "diameter_um" in self.measures
        diameter = self.measures["diameter_um" if in_microns else "diameter"]
        return f"Ø {language.number(diameter, 1 if in_microns and diameter < 20 else 0)} {'µm' if in_microns else 'px'}"

    def picture(self, title: str, lines: list[str], color: str, language: Language) -> Picture:
        field = self.field
        box = field.objects.boxes[self.row]
        is_nucleus = self.suspicion is not None and not self.outline
        margin = _CELL_AROUND_NUCLEUS if is_nucleus else _MARGIN
        left, top, side = square_around(box, field.width, field.height, margin, min(field.extent))
        rings = []
        if self.outline or is_nucleus:
            parts = self.outline or outlines.rectangle(box)
            rings = [((ring - (left, top)) / side).clip(0, 1).round(3).tolist() for part in parts for ring in part]
        return Picture(
            self.number,
            (left, top, left + side, top + side),
            is_cut_out=True,
            title=title,
            lines=[line for line in lines if line],
            color=color,
            rings=rings,
            scale=scale_bar(side, field.mpp, language),
            target=self.anchor,
            weak=not self.counted,
        )
