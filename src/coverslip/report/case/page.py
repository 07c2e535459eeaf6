"""`report.html`: the document, and below it the fields with what was found in them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from coverslip.cases.result import CaseResult
from coverslip.report.case.blocks import Picture, Room
from coverslip.report.case.document import Document
from coverslip.report.case.pictures import Jpegs, pictures_in, scale_bar
from coverslip.report.case.shown import Shown
from coverslip.report.case.tasks.base import TaskReport
from coverslip.report.pages import placed, polygon, write_page
from coverslip.report.phrases import tags

_MOST_FIELDS = 100  # a larger case, like a slide, gets a page that shows a selection
_MOST_OBJECTS = 10_000
_WHOLE = Room(printed=False, of_a_class=_MOST_OBJECTS, suspects=_MOST_OBJECTS, fields=_MOST_FIELDS, rows=_MOST_FIELDS)
_SELECTION = Room(printed=False, of_a_class=48, suspects=200, fields=24, rows=100)


def room_on_page(result: CaseResult) -> Room:
    objects = sum(len(field.objects) for field in result.fields)
    return _SELECTION if result.scan or len(result.fields) > _MOST_FIELDS or objects > _MOST_OBJECTS else _WHOLE


@dataclass(frozen=True)
class Page:
    report: TaskReport
    document: Document
    embedded: list[int]  # the numbers of the fields whose previews it holds, each once for all its pictures

    @classmethod
    def of(cls, report: TaskReport, document: Document) -> "Page":
        result = report.result
        numbers = [number for number, field in enumerate(result.fields, 1) if field.preview and not result.scan]
        if len(numbers) > (most := room_on_page(result).fields):
            pictured = [picture.number for picture in pictures_in(document.first_page + document.appendix)]
            with_preview = set(numbers)
            numbers = sorted([number for number in dict.fromkeys(pictured + numbers) if number in with_preview][:most])
        return cls(report, document, numbers)

    @property
    def own_pictures(self) -> list[Picture]:
        """Those that need a JPEG of their own."""
        embedded = set(self.embedded)
        pictures = pictures_in(self.document.first_page + self.document.appendix)
        return [picture for picture in pictures if picture.number not in embedded]

    def write(self, jpegs: Jpegs, path: Path) -> None:
        report = self.report
        result = report.result
        marks: dict[int, dict[int, Shown]] = defaultdict(dict)
        for entry in report.marks(room_on_page(result), self.embedded):
            marks[entry.number].setdefault(entry.row, entry)
        colors = {report.language.term(name): report.colors[name] for name in report.assay.class_names}
        short = tags(tuple(colors))
        marked = dict(report.type_of(entry) for entries in marks.values() for entry in entries.values())
        colors |= marked  # a cell may be named by its group
        pictures = pictures_in(self.document.first_page + self.document.appendix)
        write_page(
            "case.html",
            path,
            document=self.document,
            heading=self.document.heading,
            report=report,
            result=result,
            lab=result.lab,
            language=report.language,
            say=report.language.say,
            embedded=dict.fromkeys(self.embedded),
            jpegs=jpegs,
            marks=marks,
            types={name: (index, color, short.get(name, name)) for index, (name, color) in enumerate(colors.items())},
            marked=[name for name in colors if name in marked] if self.embedded else [],
            overview=next((picture for picture in pictures if picture.number == 0), None),
            pictured=sorted({picture.number for picture in pictures if not picture.is_cut_out} - {0}),
            placed=placed,
            polygon=polygon,
            scale_bar=scale_bar,
            window=lambda picture: _window(picture, result),
        )


def _window(picture: Picture, result: CaseResult) -> str:
    """CSS that shows one part of a field's preview."""
    field = result.fields[picture.number - 1]
    left, top, right, bottom = picture.box
    across = left / max(field.width - (right - left), 1e-6)
    down = top / max(field.height - (bottom - top), 1e-6)
    return f"background-size:{field.width / (right - left):.1%};background-position:{across:.2%} {down:.2%}"
