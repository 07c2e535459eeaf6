"""The report of a screening: the few suspicious cells among many, the worst first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from coverslip.assays.screening import Screened
from coverslip.core import geometry
from coverslip.inference.counting import as_suspects
from coverslip.language import capitalised
from coverslip.report.case.blocks import Block, Gallery, Room, Row, Table, filled
from coverslip.report.case.counts import candidates_text, count_text, is_given, not_assessed_line, panel_row, share_text
from coverslip.report.case.shown import Shown
from coverslip.report.case.tasks.base import Measure, Sheet
from coverslip.report.case.tasks.objects import ObjectReport

_FIRST = 12  # pictures on the first page
_ACROSS = 6
_SAME_CELL = 0.2  # IoU
_OF_A_COUNT = ["level", "name", "count", "status", "percent", "percent_low", "percent_high"]
_OF_A_FLAG = ["rank", "group", "label", "suspicion", "score", "field", "file", "page", "center_x", "center_y"]


class ScreeningReport(ObjectReport):
    @property
    def screened(self) -> Screened:
        assert self.figures.screening
        return self.figures.screening

    @property
    def class_order(self) -> list[str]:
        return list(reversed(self.assay.class_names))

    @cached_property
    def _suspicions(self) -> np.ndarray:
        return self.summary.facts.objects.chance_of(self.assay.flagged)

    def _worst_first(self, which: np.ndarray) -> list[int]:
        """Those flagged cells that the mask holds: from the worst group down, and the most suspicious first."""
        objects = self.summary.facts.objects
        ranks = sum(rank * objects.are(names) for rank, names in enumerate(self.assay.flagged_groups.values(), 1))
        indices = np.flatnonzero(which & objects.are(self.assay.flagged))
        return indices[np.lexsort((-self._suspicions[indices], -np.asarray(ranks)[indices]))].tolist()

    def _ranked(self, indices: list[int]) -> list[Shown]:
        return [self.shown(index, suspicion=float(self._suspicions[index])) for index in indices]

    @cached_property
    def _flagged(self) -> list[int]:
        return self._worst_first(self.summary.facts.objects.counted)

    @cached_property
    def _held(self) -> list[int]:
        return self._worst_first(self.summary.facts.objects.held)

    @cached_property
    def _unflagged(self) -> list[Shown]:
        """The most suspicious of the other cells, each as what it would be flagged as."""
        assert self.assay.screening
        objects = self.summary.facts.objects
        flags = objects.are(self.assay.flagged) & (objects.counted | objects.held)
        rest = np.flatnonzero((objects.counted | objects.held | objects.candidate) & ~objects.left_out & ~flags)
        rest = rest[self._suspicions[rest] > 0]
        found: list[Shown] = []
        for index in rest[np.argsort(-self._suspicions[rest], kind="stable")].tolist():
            if len(found) == self.assay.screening.candidates:
                break
            own = self.result.fields[objects.places[index]].objects
            cell = own[[objects.rows[index]]]
            beside = own.boxes[own.counted & own.are(self.assay.flagged)]
            if (geometry.iou(cell.boxes, beside) < _SAME_CELL).all():  # a faint second box is no other cell
                name = as_suspects(cell, self.assay).names[0]
                found.append(self.shown(index, name, float(self._suspicions[index]), counted=False))
        return found

    @cached_property
    def _agreed(self) -> list[int]:
        """The flagged cells that the signer has seen, and that her conclusion allows."""
        objects = self.summary.facts.objects
        allowed = self._seen & ~objects.are(self.ruled_out)
        if self.conclusion_is_open:
            allowed &= objects.marked
        named = [name for choice in self.summary.chosen for name in choice.finds if name in objects.classes]
        if named and not (allowed & objects.are(named)).any():  # the milder cells alone would speak against her
            return []
        return self._worst_first(allowed)

    @cached_property
    def _seen(self) -> np.ndarray:
        """Which objects are flagged cells that the signer has seen."""
        objects = self.summary.facts.objects
        return (objects.counted | objects.held) & objects.seen & objects.are(self.assay.flagged)

    @cached_property
    def _first(self) -> tuple[list[int], list[Shown]]:
        """What a draft's first page pictures: the worst, whether their fields are counted or not, and then others."""
        objects = self.summary.facts.objects
        room = _ACROSS if self.summary.facts.unjudged and self.figures.fields_counted else _FIRST
        worst = self._worst_first(objects.counted | objects.held)[:room]
        return worst, self._unflagged[: room - len(worst)]

    def first_page(self) -> list[Block]:
        if self.by_signer:
            return self._as_signed()
        language = self.language
        worst, others = self._first
        cells = self._ranked(worst) + others
        note = self._chance_note()
        if not all(cell.counted for cell in cells):
            note += " " + language.say("A dashed one is not flagged, or lies in a field that was not counted.")
        gallery = self._gallery(language.say("The most suspicious cells"), note, cells, "suspicious")
        return filled(gallery, self.uncounted_fields(_ACROSS, brief=True), self._groups())

    def _as_signed(self) -> list[Block]:
        language = self.language
        rows = [Row([language.say("Fields analysed"), language.number(self.figures.fields_counted)])]
        if self.figures.whole.count:
            rows.append(Row([language.say("Cells counted by the software"), language.number(self.figures.whole.count)]))
        for (name, color), count in self._agreed_counts().items():
            title = language.say("{name}, seen by the signer", name=capitalised(name))
            rows.append(Row([title, language.number(count)], color, strong=True))
        notes = []
        if unlabelled := int((~self.summary.facts.objects.marked[self._agreed]).sum()):
            notes.append(
                language.count(
                    "For {n} of these cells, the type is the software's, which the signer did not change.",
                    "For {n} of these cells, the types are the software's, which the signer did not change.",
                    unlabelled,
                )
            )
        if against := int(self._seen.sum()) - len(self._agreed):
            notes.append(
                language.count(
                    "The appendix shows {n} flagged cell on which this conclusion does not rest.",
                    "The appendix shows {n} flagged cells on which this conclusion does not rest.",
                    against,
                )
            )
        pictures = []
        for cell in self._ranked(self._agreed[:_ACROSS]):
            name, color = self.type_of(cell)
            pictures.append(cell.picture(name, [self._place(cell)], color, language))
        return filled(
            Table(language.say("Microscopy"), [], "ll", rows, notes, "microscopy"),
            Gallery(language.say("Cells seen by the signer"), "", pictures, _ACROSS, anchor="seen"),
        )

    def _agreed_counts(self) -> Counter[tuple[str, str]]:
        """By the name and the colour of their type, the worst first."""
        cells = sorted(self._ranked(self._agreed), key=lambda cell: self.class_order.index(cell.name))
        counts: Counter[tuple[str, str]] = Counter()
        for cell in cells:
            name, color = self.type_of(cell)
            if not self._is_typed(cell):  # or it would be read as the total of its group
                name = self.language.say("{group} with no exact type", group=name)
            counts[name, color] += 1
        return counts

    def appendix(self, room: Room) -> list[Block]:
        say = self.language.say
        # On paper, what the first page pictures is not pictured again.
        worst, others = self._first if room.printed and not self.by_signer else ([], [])
        later = [index for index in self._flagged if index not in worst]
        flagged = self._ranked(later[: room.suspects])
        held = self._ranked([index for index in self._held if index not in worst][: room.suspects])
        unflagged = self._unflagged[len(others) :]
        return [
            *filled(
                self.uncounted_fields(room.fields),
                self._gallery(say("Suspicious cells in those fields"), self._of(held, self._held), held, "held"),
                self._gallery(say("Flagged cells"), self._of(flagged, self._flagged), flagged, "flagged"),
                self._gallery(say("The most suspicious of the other cells"), self._chance_note(), unflagged, "others"),
                self._list(later[room.suspects :], room) if room.printed else None,
                self._groups() if self.by_signer else None,
            ),
            *self.counts_table(),
            *([] if room.printed else self.class_galleries(room)),
        ]

    def marks(self, room: Room, whole: Sequence[int]) -> list[Shown]:
        ranked = self._ranked(self._flagged[: room.suspects] + self._held[: room.suspects]) + self._unflagged
        return ranked + super().marks(room, whole)

    def _chance_note(self) -> str:
        return self.language.say(
            "Worst group first. Each has the model's chance that it is {name}, its field and its centre X, Y.",
            name=self.language.term(self.screened.name),
        )

    def _of(self, shown: list[Shown], every: list[int]) -> str:
        if len(shown) == len(every):
            return self._chance_note()
        part = self.language.say("These are {shown} of {count}.", shown=len(shown), count=len(every))
        return f"{self._chance_note()} {part}"

    def _place(self, cell: Shown) -> str:
        return f"{cell.place(self.language)} · {cell.center[0]}, {cell.center[1]}"

    def _chance(self, cell: Shown) -> str:
        """Beside its class alone, the figure would be read as the chance of that class."""
        language = self.language
        if cell.by_reviewer:
            return cell.chance(language)
        return language.say("{chance} {name}", chance=cell.chance(language), name=language.term(self.screened.name))

    def _gallery(self, title: str, note: str, cells: list[Shown], anchor: str) -> Gallery:
        language = self.language
        pictures = []
        for cell in cells:
            name, color = self.type_of(cell)
            lines = [self._chance(cell), self._place(cell), cell.size(language)]
            pictures.append(cell.picture(name, lines, color, language))
        return Gallery(title, note, pictures, _ACROSS, anchor=anchor)

    @cached_property
    def _group_of(self) -> dict[str, str]:
        return {name: group for group, names in self.assay.groups.items() for name in names}

    def _is_typed(self, cell: Shown) -> bool:
        """Whether its class is the reviewer's, or one that the model has been shown to recognise."""
        is_hers = cell.by_reviewer or (cell.counted and cell.field.reviewed)
        return is_hers or not self.summary.classes[cell.name].doubt

    def type_of(self, entry: Shown) -> tuple[str, str]:
        """The most that can be said of a cell: its class, or else its group."""
        language = self.language
        group = self._group_of.get(entry.name)
        if group is None or self._is_typed(entry):
            return super().type_of(entry)
        color = self.colors[self.assay.groups[group][-1]]
        if self.screened.groups[group].doubt:
            return language.say("possibly {group}", group=language.term(group)), color
        return language.term(group), color

    @cached_property
    def _group_order(self) -> list[str]:
        return list(dict.fromkeys([*reversed(self.assay.flagged_groups), *self.assay.groups]))

    def _groups(self) -> Table | None:
        language = self.language
        if not self.figures.whole.count:
            return None
        rows = []
        unseen = {}
        for name in self._group_order:
            count = self.screened.groups[name]
            members = self.assay.groups[name]
            title = capitalised(language.term(name))
            if members != [name]:
                title += f" ({', '.join(map(language.term, members))})"
            if is_given(count):
                cells = [title, count_text(count, self.summary), share_text(count, language)]
            elif count.count:
                cells = [title, candidates_text(count.count, language), ""]
            else:
                unseen[language.term(name)] = count
                continue
            strong = name in self.assay.flagged_groups and count.count > 0
            rows.append(Row(cells, self.colors[members[-1]], strong))
        notes = not_assessed_line(unseen, self.assay, language, candidates=False)
        headings = [language.say("Group"), language.say("Count"), self.share_heading()]
        return Table(language.say("Counts by group"), headings, "lrr", rows, notes, "groups")

    def _list(self, unpictured: list[int], room: Room) -> Table:
        """For finding those that are not pictured again under the microscope."""
        language = self.language
        say = language.say
        cells = self._ranked(unpictured[: room.rows])
        rows = [
            Row([self.type_of(c)[0], self._chance(c), f"{c.number}: {c.field.name}", *map(str, c.center)])
            for c in cells
        ]
        notes = [say("The file flagged.csv lists them all.")] if len(cells) < len(unpictured) else []
        headings = [say("Type"), say("Chance"), say("Field"), "X", "Y"]
        return Table(say("The other flagged cells"), headings, "lrlrr", rows, notes)

    @cached_property
    def _suspicion_by_field(self) -> np.ndarray:
        objects = self.summary.facts.objects
        flagged = self._flagged + self._held
        return np.bincount(objects.places[flagged], self._suspicions[flagged], minlength=len(self.result.fields))

    def urgency_of(self, index: int) -> float:
        return float(self._suspicion_by_field[index])

    def limits(self) -> list[str]:
        assert self.assay.screening
        return [self.language.term(statement) for statement in self.assay.screening.statements]

    def panel(self) -> dict[str, Any]:
        rows = [
            panel_row(
                self.language.term(name),
                self.colors[self.assay.groups[name][-1]],
                self.screened.groups[name],
                self.summary,
            )
            for name in self._group_order
        ]
        return super().panel() | {"groups": rows}

    def heat(self) -> tuple[np.ndarray, str]:
        return self.heat_of(self.assay.flagged, self.language.say("flagged cells"))

    def measures(self) -> list[Measure]:
        language = self.language
        if self.by_signer:
            return [
                Measure(language.say("{name}, seen by the signer", name=name), count)
                for (name, _), count in self._agreed_counts().items()
            ]
        if not self.figures.fields_counted:
            return []
        flagged = Measure(language.say("flagged cells"), self.screened.flagged.count)
        groups = [self.counted_measure(language.term(name), self.screened.groups[name]) for name in self._group_order]
        return [flagged, *groups] if self.screened.flagged.count or self.screened.flagged.assessed else groups

    def sheets(self) -> list[Sheet]:
        header = [*_OF_A_FLAG, *self.size_columns, *self.by_column("by")]
        return [
            *super().sheets(),
            Sheet("counts.csv", _OF_A_COUNT, self._count_rows()),
            Sheet("flagged.csv", header, self._flag_rows()),
        ]

    def _count_rows(self) -> Iterator[list[object]]:
        for level, counts in ("group", self.screened.groups), ("class", self.summary.classes):
            for name, count in counts.items():
                low, high = count.interval or (None, None)
                yield [level, name, count.count, count.status, count.percent, low, high]

    def _flag_rows(self) -> Iterator[list[object]]:
        for rank, cell in enumerate(self._ranked(self._flagged), 1):
            chances = round(cell.suspicion or 0, 4), round(cell.score, 4)
            place = cell.number, cell.field.file, cell.field.page, *cell.center
            sizes = map(cell.measures.get, self.size_columns)
            by = self.by_column(cell.field.objects.by[cell.row])
            yield [rank, self._group_of[cell.name], cell.name, *chances, *place, *sizes, *by]
