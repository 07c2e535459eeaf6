"""How a model does on a reviewer's cells, and what its card may then claim for the lab's microscope."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from coverslip.core.findings import Findings
from coverslip.inference.adapting.examples import Answered
from coverslip.inference.card import ObjectCard
from coverslip.inference.object_model import ObjectModel

ALL_FLAGGED = ""  # the key of the tally of all flagged groups as one


@dataclass(frozen=True)
class Tally:
    right: int
    cells: int


def tallies(model: ObjectModel, cells: Answered, scored: Findings, only_reviewed: bool = False) -> dict[str, Tally]:
    """For each class, or each group of a screening assay: the reviewer's cells, and those counted as she has them.

    `scored` are the examples of `cells`. Corrections alone are mostly mistakes, so only fully reviewed fields
    tell how often the model is right.
    """
    assay = model.assay
    decided = model.decide(scored)
    used = cells.reviewed | (not only_reviewed)
    missed = [name for name, reviewed in cells.missed if reviewed or not only_reviewed]
    groups = dict(assay.groups) or {name: [name] for name in assay.class_names}
    if assay.flagged:
        groups[ALL_FLAGGED] = assay.flagged
    found = {}
    for key, names in groups.items():
        hers = used & np.array([answer in names for answer in cells.examples.answers], bool)
        right = hers & decided.counted & decided.are(names)
        found[key] = Tally(int(right.sum()), int(hers.sum()) + sum(name in names for name in missed))
    return found


def with_evidence(card: ObjectCard, reviewed: Mapping[str, Tally]) -> ObjectCard:
    """Where the lab has reviewed enough cells, their figure takes the place of the model's own."""
    least = max(card.assay.proof.min_examples, 1)
    enough = {key: tally for key, tally in reviewed.items() if tally.cells >= least}

    def measured(key: str, recall: str) -> dict[str, float]:
        tally = enough.get(key)
        return {"examples": tally.cells, recall: round(tally.right / tally.cells, 3)} if tally else {}

    if not (own := card.flagging_for(card.assay)):
        classes = {name: old.model_copy(update=measured(name, "recall")) for name, old in card.quality.classes.items()}
        return card.model_copy(update={"quality": card.quality.model_copy(update={"classes": classes})})
    assert card.microscope
    groups = {name: old.model_copy(update=measured(name, "recall_in_group")) for name, old in own.groups.items()}
    here = own.model_copy(
        update={"groups": groups, "overall": own.overall.model_copy(update=measured(ALL_FLAGGED, "recall"))}
    )
    return card.model_copy(
        update={
            "flagging": [here if flagging is own else flagging for flagging in card.flagging],
            "microscope": card.microscope.model_copy(update={"sensitivity_measured": ALL_FLAGGED in enough}),
        }
    )
