"""What a model has been shown to see, and how much of that a model that is trained on from it may keep.

A report calls a class "not assessed" unless the model was measured on enough examples of it. A lab's few reviewed
fields seldom hold enough of a rare class. Further training can also make a model forget it, so the parent's
figures are kept only where the lab's own labels bear them out.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from coverslip.assays.assay import Proof
from coverslip.assays.rules import ALL_FLAGS, Evidence, doubt
from coverslip.inference.card import Card, Flagging, ObjectCard
from coverslip.inference.proof import rules_for
from coverslip.metrics.tasks.base import Recall, Recalls

FEWEST_EXAMPLES = 5  # in the lab's labels, to tell that a class has not been forgotten
_KEPT = 0.9  # of the parent's recall


@dataclass(frozen=True)
class Names:
    """Some of a model's classes, and some of its flagged groups."""

    classes: list[str]
    flags: list[str]

    def __bool__(self) -> bool:
        return bool(self.classes or self.flags)

    def without(self, others: "Names") -> "Names":
        classes = [name for name in self.classes if name not in others.classes]
        return Names(classes, [name for name in self.flags if name not in others.flags])

    def listed(self, card: Card) -> list[str]:
        """All flagged groups as one go by the screening's own name, such as "abnormal"."""
        screening = card.assay.screening
        flags = [screening.name if name == ALL_FLAGS else name for name in self.flags] if screening else []
        return list(dict.fromkeys([*self.classes, *flags]))


def assessed(card: Card) -> Names:
    rules = rules_for(card.assay, card)

    def proven(evidence: Mapping[str, Evidence]) -> list[str]:
        return [name for name in evidence if not doubt(card.assay, [name], evidence)]

    return Names(proven(rules.evidence), proven(rules.flags))


def unmeasured(card: Card, parent: Card) -> Names:
    """What the parent assessed, and the new model had too few examples to be measured on."""
    lost = assessed(parent).without(assessed(card))
    rules = rules_for(card.assay, card)

    def too_few(names: list[str], evidence: Mapping[str, Evidence]) -> list[str]:
        measured = {name: entry.examples or 0 for name, entry in evidence.items()}
        return [name for name in names if name in measured and measured[name] < card.assay.proof.min_examples]

    same_flags = parent.assay.flagged_groups == card.assay.flagged_groups if card.assay.screening else False
    return Names(too_few(lost.classes, rules.evidence), too_few(lost.flags, rules.flags) if same_flags else [])


def borne_out(
    names: Names, proof: Proof, labelled: tuple[Recalls, Recalls], held_out: tuple[Recalls, Recalls]
) -> Names:
    """Those of `names` that the parent finds in the lab's images, and that the new model finds as well.

    Each pair is the parent's recalls and the new model's: on all of the lab's images, and on those held out.
    """

    def holds(old: Recall, new: Recall, old_held_out: Recall, new_held_out: Recall) -> bool:
        if old.examples < FEWEST_EXAMPLES or min(old.share or 0, new.share or 0) < proof.min_recall:
            return False
        return _kept_up(old, new) and _kept_up(old_held_out, new_held_out)

    every = [*labelled, *held_out]
    classes = [name for name in names.classes if holds(*(recalls.classes[name] for recalls in every))]
    flags = [name for name in names.flags if holds(*(recalls.flags[name] for recalls in every))]
    return Names(classes, flags)


def with_evidence_of(parent: Card, card: Card, names: Names) -> Card:
    """The card, with the parent's figures for `names`. Its thresholds stay its own."""
    classes = {**card.quality.classes, **{name: parent.quality.classes[name] for name in names.classes}}
    quality = card.quality.model_copy(update={"classes": classes, "inherited": names.listed(card)})
    card = card.model_copy(update={"quality": quality})
    if not (names.flags and isinstance(card, ObjectCard) and isinstance(parent, ObjectCard)):
        return card
    own = card.flagging_for(card.assay)
    earlier = parent.flagging_for(card.assay)
    assert earlier
    flagging = [_with_flags_of(earlier, entry, names.flags) if entry is own else entry for entry in card.flagging]
    return card.model_copy(update={"flagging": flagging})


def _kept_up(old: Recall, new: Recall) -> bool:
    return (new.share or 0) >= _KEPT * (old.share or 0)


def _with_flags_of(earlier: Flagging, own: Flagging, names: list[str]) -> Flagging:
    groups = {name: earlier.groups[name] if name in names else quality for name, quality in own.groups.items()}
    overall = own.overall
    if ALL_FLAGS in names:  # false flags were measured on the lab's own fields, and that figure stays
        overall = earlier.overall.model_copy(update={"false_flags_per_field": own.overall.false_flags_per_field})
    return own.model_copy(update={"groups": groups, "overall": overall})
