"""Which objects a case's report shows for each class."""

from dataclasses import dataclass

import numpy as np

from coverslip.assays.rules import NOT_ASSESSED
from coverslip.core.result import Field, Result


@dataclass(frozen=True, eq=False)
class Shown:
    field: Field
    number: int  # of the field in the case, from 1
    row: int  # within the field, counting its findings and then its candidates
    name: str
    box: np.ndarray
    score: float
    counted: bool


def shown_objects(result: Result) -> list[Shown]:
    """Every counted object, and the weaker candidates of the classes that are not assessed. Surest first."""
    unproven = {name for name, entry in result.summary["classes"].items() if entry["status"] == NOT_ASSESSED}
    shown = []
    for number, field in enumerate(result.fields, 1):
        for findings, first in (field.findings, 0), (field.candidates, len(field.findings)):
            counted = findings is field.findings
            for row, name in enumerate(findings.names):
                if counted or name in unproven:
                    shown.append(
                        Shown(field, number, first + row, name, findings.boxes[row], findings.scores[row], counted)
                    )
    return sorted(shown, key=lambda entry: -entry.score)
