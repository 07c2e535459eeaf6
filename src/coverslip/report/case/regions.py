"""The map in a report of any task: its figures, and its pictures."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import cv2
import numpy as np

from coverslip.assays.facts import was_seen
from coverslip.assays.mapped import Area, Mapped
from coverslip.assays.phrases import sentences
from coverslip.core.field import Field
from coverslip.core.regions import Regions
from coverslip.images.preview import PREVIEW_PIXELS, fitted, from_jpeg, jpeg
from coverslip.language import ENGLISH, capitalised
from coverslip.report.case.blocks import Block, Gallery, Picture, Room, Row, Table, filled
from coverslip.report.case.pictures import scale_bar
from coverslip.report.case.tasks.base import Measure, TaskReport

_ON_FIRST_PAGE = 4  # pictures
_MOST_DENSITIES = 4  # classes of objects, in one region
_TINT = 0.3
_FRACTION_BITS = 4  # of the places that OpenCV is given


class MapReport:
    """Each part is empty for a case without a map."""

    def __init__(self, report: TaskReport) -> None:
        self._report = report
        self._language = report.language
        self._rules = report.result.rules.map
        self._mapped = report.summary.regions if report.summary.facts.counted else None
        self._colors = self._rules.assay.colors if self._rules else {}
        self._stands = report.summary.map_stands

    def first_page(self) -> list[Block]:
        if not self._stands:
            return []
        fields = [field for field in self._largest_first() if was_seen(field) or not self._report.by_signer]
        return filled(
            self._table(), self._gallery(fields[:_ON_FIRST_PAGE], _ON_FIRST_PAGE, "map"), self._signed_slide()
        )

    def _signed_slide(self) -> Gallery | None:
        """A draft's first page has the slide anyway."""
        report = self._report
        is_seen = report.by_signer and any(map(was_seen, report.result.fields))
        if not (is_seen and report.result.scan and self._mapped and self._mapped.assessed):
            return None
        picture, note = self.overview()
        return Gallery(self._language.say("Map"), note, [picture], 3, anchor="map")

    def appendix(self, room: Room) -> list[Block]:
        fields = self._largest_first()
        is_shown = self._stands and len(fields) <= _ON_FIRST_PAGE and not self._report.by_signer
        gallery = self._gallery(fields[: room.fields], 3, "maps") if room.printed and not is_shown else None
        return filled(None if self._stands else self._table(), gallery)

    def rows(self) -> list[Row]:
        """The figures of the classes that are assessed, each with its name."""
        mapped = self._mapped
        return (
            [row for name, area in mapped.assessed.items() for row in self._rows(mapped, name, area)] if mapped else []
        )

    def doubts(self) -> list[str]:
        language = self._language
        return [
            language.say("The area of {name} is not assessed: {reason}.", name=language.term(name), reason=reason)
            for name, area in (self._mapped.classes if self._mapped else {}).items()
            if (reason := area.doubt and area.doubt.text(language))
        ]

    def measures(self) -> list[Measure]:
        say = self._language.say
        if not (self._mapped and self._stands):
            return []
        found = []
        for name, area in self._mapped.classes.items():
            region = self._language.term(name)
            percent = None if area.doubt or area.percent is None else round(area.percent, 1)
            found.append(Measure(capitalised(say("{name}: share of the tissue", name=region)), percent, "%"))
            if area.doubt or not self._mapped.in_mm2:
                continue
            found.append(Measure(say("Area of {name}", name=region), round(area.size, 4), "mm2"))
            for kind, density in area.objects.items():
                if density.per_mm2 is not None:
                    found.append(Measure(self._density_name(kind, name), round(density.per_mm2, 2), "/mm2"))
        return found

    def method(self) -> str:
        """Of a map that another model than the case's own has made."""
        language = self._language
        if not (self._rules and self._report.assay.regions):
            return ""
        rules = self._rules
        has_objects = self._report.result.fields[0].probabilities is None
        return sentences(
            language.say(
                "The map is by the model {name}, SHA-256 {checksum}.", name=rules.model, checksum=rules.sha256
            ),
            rules.terms if language is ENGLISH else "",
            language.say("An object is in a region if its box touches it.") if has_objects else "",
        )

    def overview(self) -> tuple[Picture, str]:
        """A slide's picture with any map, and a sentence on that."""
        result = self._report.result
        language = self._language
        assert result.scan
        first = result.fields[0]
        scale = scale_bar(first.width, result.scan.mpp, language)
        picture = Picture(0, (0, 0, first.width, first.height), jpeg=result.scan.overview, scale=scale)
        if not (self._mapped and self._mapped.assessed):
            return picture, ""
        maps = [field.regions for field in result.counted_fields if field.regions]
        painted = self._painted(from_jpeg(result.scan.overview), first.width, maps)
        names = language.listed([language.term(name) for name in self._mapped.assessed])
        return replace(picture, jpeg=painted), language.say("Outlined and tinted: {names}.", names=names)

    def _table(self) -> Table | None:
        language = self._language
        if not (self._rules and self._mapped):
            return None
        notes = self.doubts()
        if rows := self.rows():
            if not self._mapped.in_mm2:
                notes.append(language.say("Areas in mm² need the pixel size, which was not given."))
            notes += map(language.term, self._rules.assay.wording.notes)
        title = language.term(self._rules.assay.title) or language.say("Map")
        return Table(title, [], "ll", rows, [" ".join(notes)] if notes else [], "regions")

    def _rows(self, mapped: Mapped, name: str, area: Area) -> list[Row]:
        language = self._language
        say = language.say
        share = say(
            "{share} of the tissue's {whole}",
            share=language.percent(area.percent or 0),
            whole=mapped.size_text(mapped.tissue, language),
        )
        size = mapped.size_text(area.size, language)
        rows = [Row([say("Area of {name}", name=language.term(name)), f"{size}, {share}"], self._colors[name])]
        commonest = sorted(area.objects.items(), key=lambda entry: -entry[1].count)[:_MOST_DENSITIES]
        for kind, density in commonest:
            if not (area.size and density.total):
                continue
            part = say("{count} of {total}", count=density.count, total=density.total)
            within = say("{kind}: in {name}", kind=language.term(kind), name=language.term(name))
            rows.append(Row([capitalised(within), part]))
            if density.per_mm2 is not None:
                rows.append(Row([self._density_name(kind, name), language.rounded(density.per_mm2)]))
        return rows

    def _density_name(self, kind: str, name: str) -> str:
        term = self._language.term
        return capitalised(self._language.say("{kind}: per mm² of {name}", kind=term(kind), name=term(name)))

    def _largest_first(self) -> list[Field]:
        """The photographs that have anything on their map."""
        if not self._mapped or self._report.result.scan:
            return []
        areas = {field: self._area_in(field) for field in self._report.result.counted_fields if field.preview}
        return sorted((field for field, area in areas.items() if area), key=lambda field: -areas[field])

    def _area_in(self, field: Field) -> float:
        assert self._mapped
        return sum(field.regions.areas[name] for name in self._mapped.assessed) if field.regions else 0

    def _gallery(self, fields: list[Field], across: int, anchor: str) -> Gallery:
        report = self._report
        language = self._language
        numbers = {field: number for number, field in enumerate(report.result.fields, 1)}
        pictures = []
        for field in fields:
            assert field.regions
            painted = self._painted(fitted(from_jpeg(field.preview), PREVIEW_PIXELS / 3), field.width, [field.regions])
            title = report.field_title(numbers[field])
            scale = scale_bar(field.width, field.mpp, language)
            pictures.append(Picture(numbers[field], field.box, jpeg=painted, title=title, scale=scale))
        note = ""
        if len(fields) < (count := len(self._largest_first())):
            note = language.say("Shown: {shown} of {count} fields.", shown=len(fields), count=count)
        return Gallery(language.say("Map"), note, pictures, across, anchor=anchor)

    def _painted(self, pixels: np.ndarray, width: int, maps: Iterable[Regions]) -> bytes:
        assert self._mapped
        colors = {name: self._colors[name] for name in self._mapped.assessed}
        return jpeg(with_regions(pixels, (0, 0), pixels.shape[1] / width, maps, colors), 80)


def with_regions(
    pixels: np.ndarray, corner: tuple[int, int], zoom: float, maps: Iterable[Regions], colors: Mapping[str, str]
) -> np.ndarray:
    """The picture with the classes of `colors` tinted, and edged in black so that they read in grey too.

    It shows the image from `corner`, with `zoom` pixels for each of the image's.
    """
    maps = list(maps)
    painted = pixels.copy()
    for name, color in colors.items():
        mask = np.zeros(pixels.shape[:2], np.uint8)
        for regions in maps:
            rings = [(ring - corner) * zoom - 0.5 for part in regions.outlines[name] for ring in part]
            cv2.fillPoly(
                mask, [np.rint(ring * 2**_FRACTION_BITS).astype(np.int32) for ring in rings], 1, shift=_FRACTION_BITS
            )
        tint = np.frombuffer(bytes.fromhex(color[1:]), np.uint8)
        inside = mask > 0
        painted[inside] = (1 - _TINT) * pixels[inside] + _TINT * tint
        painted[inside & (cv2.erode(mask, np.ones((5, 5), np.uint8)) == 0)] = tint
        painted[~inside & (cv2.dilate(mask, np.ones((3, 3), np.uint8)) > 0)] = 0
    return painted
