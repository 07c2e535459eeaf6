"""The report of a map alone. Its figures and pictures are those that `MapReport` adds to any report."""

from typing import Any

import numpy as np

from coverslip.assays.phrases import names_of
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.report.case.blocks import Block, Room
from coverslip.report.case.tasks.base import Measure, Sheet, TaskReport


class RegionReport(TaskReport):
    def first_page(self) -> list[Block]:
        return []

    def appendix(self, room: Room) -> list[Block]:
        return []

    def method(self) -> list[str]:
        return []

    def panel(self) -> dict[str, Any]:
        return {"classes": []}

    def heat(self) -> tuple[np.ndarray, str]:
        shares = np.array([_mapped_area(field) / np.prod(field.extent) for field in self.result.fields])
        names = names_of(self.assay.class_names, self.language)
        return shares.clip(0, 1), self.language.say("The darker a field, the more of it is {names}.", names=names)

    def sheets(self) -> list[Sheet]:
        """A row for each connected region."""
        rows = []
        for field in self.summary.facts.counted:
            found = self.exported(field)
            for row, name in enumerate(found.names):
                sizes = field.measured(found, row)
                place = found.boxes[row].round(1).tolist()
                rows.append([field.file, field.page, name, *place, sizes["area"], sizes.get("area_um2")])
        return [Sheet("findings.csv", ["file", "page", "label", "x0", "y0", "x1", "y1", "area", "area_um2"], rows)]

    def exported(self, field: Field) -> Findings:
        return field.regions.as_findings() if field.regions else Findings.labelled(self.assay.class_names)

    def measures(self) -> list[Measure]:
        return []

    def result_in(self, field: Field) -> tuple[str, object]:
        return "area", round(_mapped_area(field))


def _mapped_area(field: Field) -> float:
    return sum(field.regions.areas.values()) if field.regions else 0
