"""Finds which fields of a case repeat or overlap each other, and has each cell counted once."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.assays.decisions import suspicion
from coverslip.core.counting import count_once
from coverslip.core.field import Field, Reason
from coverslip.core.overlap import Overlap
from coverslip.images.mosaics import Mosaics
from coverslip.images.moves import Move
from coverslip.images.sketch import Sketch, as_rows

_REPEATED = 0.92  # the share of a photograph that another must show. One that moved further has new cells to count.
_SHARP_ENOUGH = 0.97  # of the sharpest photograph of a field


class Overlaps:
    """Takes the fields of a case one at a time. `fields` may be asked for after any of them."""

    def __init__(self, assay: Assay) -> None:
        self._assay = assay
        self._fields: list[Field] = []
        self._mosaics = Mosaics()
        self._indices: list[int] = []  # of the field of each sketch
        self._stacks: dict[Hashable, int] = {}

    def add(self, field: Field, sketch: Sketch | None, stack: Hashable | None = None) -> None:
        """The field gets the next id. Fields with the same `stack` are focal planes of one place."""
        self._fields.append(replace(field, id=len(self._fields) + 1))
        if sketch is not None:
            self._indices.append(len(self._fields) - 1)
            number = self._mosaics.add(sketch, self._stacks.get(stack))
            if stack is not None:
                self._stacks.setdefault(stack, number)

    def revise(self, fields: Sequence[Field]) -> int:
        """The first of `fields` take the place of those that were added. Returns how many that are."""
        self._fields = [replace(new, id=old.id) for old, new in zip(self._fields, fields, strict=False)]
        return len(self._fields)

    def fields(self) -> list[Field]:
        fields = list(self._fields)
        for places in self._mosaics.places():
            sketches = {self._indices[number]: self._mosaics.sketches[number] for number in places}
            mosaic = fields[min(sketches)].id
            for (index, sketch), move in zip(sketches.items(), places.values(), strict=True):
                fields[index] = replace(fields[index], overlap=_overlap(fields[index], sketch, move, mosaic))
            outlines = {self._indices[n]: move(self._mosaics.sketches[n].outline) for n, move in places.items()}
            for index, kept in self._repeats(fields, sketches, outlines).items():
                fields[index] = replace(fields[index], reason=Reason.REPEAT, repeat_of=fields[kept].id)
        return count_once(fields, self._assay.flagged)

    def _repeats(
        self, fields: list[Field], sketches: dict[int, Sketch], outlines: dict[int, np.ndarray]
    ) -> dict[int, int]:
        """Each field of a mosaic that adds next to nothing to a better one, with that one."""
        side = max(np.abs(outline - outline.mean()).max() for outline in outlines.values())
        kept_near: dict[complex, list[int]] = defaultdict(list)
        repeats = {}
        for index in self._best_first(fields, sketches):
            square = complex(np.round(outlines[index].mean() * 4 / side))
            near = [kept for x in (-1, 0, 1) for y in (-1j, 0, 1j) for kept in kept_near[square + x + y]]
            covering = (kept for kept in near if _covered(outlines[index], outlines[kept]) >= _REPEATED)
            kept = next((kept for kept in covering if not self._adds_a_flag(fields[index], fields[kept])), None)
            if kept is None:
                kept_near[square].append(index)
            else:
                repeats[index] = kept
        return repeats

    def _best_first(self, fields: list[Field], sketches: dict[int, Sketch]) -> list[int]:
        """The fit ones, then the suspicious, then the sharp. Of those equally sharp, the plainest named."""
        sharpness = {}
        level = np.inf
        for index in sorted(sketches, key=lambda index: -sketches[index].sharpness):
            if sketches[index].sharpness < _SHARP_ENOUGH * level:
                level = sketches[index].sharpness
            sharpness[index] = level

        def rank(index: int) -> tuple[bool, float, float, int]:
            field = fields[index]
            return field.unfit is not None, -self._gravity(field.label), -sharpness[index], len(field.file)

        return sorted(sketches, key=rank)

    def _gravity(self, label: str | None) -> float:
        """So that a repeat never hides a positive field. An uncertain one lies between the classes."""
        names = self._assay.class_names
        return suspicion(self._assay, {name: float(name == label) for name in names}) if label in names else 0.5

    def _adds_a_flag(self, field: Field, kept: Field) -> bool:
        """Whether it flags a cell that `kept` does not. It then stays, as a photograph that overlaps."""
        flagged = self._assay.flagged
        if not field.findings.are(flagged).any():
            return False
        together = count_once([kept, field], flagged)
        return bool(sum(entry.findings.are(flagged).sum() for entry in together) > kept.findings.are(flagged).sum())


def _overlap(field: Field, sketch: Sketch, move: Move, mosaic: int) -> Overlap:
    first, second = (move.matrix @ np.linalg.inv(sketch.to_photo)).round(7).tolist()
    outline = as_rows(sketch.outline) @ sketch.to_photo[:2, :2].T + sketch.to_photo[:2, 2]
    return Overlap(mosaic=mosaic, matrix=(first, second), outline=outline.round(1).tolist(), area_alone=field.area)


def _covered(outline: np.ndarray, other: np.ndarray) -> float:
    """The share of one convex outline that lies in another."""
    import shapely

    first, second = (shapely.Polygon(as_rows(corners - outline[0])) for corners in (outline, other))
    return float(first.intersection(second).area / first.area)
