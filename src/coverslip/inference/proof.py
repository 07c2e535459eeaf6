"""What a model's card shows that it can see, as the rules of a report take it."""

from coverslip.assays.assay import Assay
from coverslip.assays.rules import ALL_FLAGS, Evidence, MapRules
from coverslip.assays.summary import Rules
from coverslip.inference.card import Card, ObjectCard

NO_MODEL = "no model looked at these fields"


def rules_for(assay: Assay, card: Card | None) -> Rules:
    """`assay` has the card's classes, but may have other rules."""
    if card is None:
        return Rules(assay=assay, evidence=dict.fromkeys(assay.class_names, Evidence(0, 0, NO_MODEL)))
    evidence = {name: Evidence(quality.examples, quality.recall or 0) for name, quality in card.quality.classes.items()}
    if not (isinstance(card, ObjectCard) and (flagging := card.flagging_for(assay))):
        return Rules(assay=assay, evidence=evidence)
    flags = {ALL_FLAGS: Evidence(flagging.overall.examples, flagging.overall.recall or 0)}
    for group, members in assay.flagged_groups.items():
        as_measured = any(groups.get(group) == members for groups in card.assay.groupings.values())
        if as_measured and (measured := flagging.groups.get(group)):
            flags[group] = Evidence(measured.examples, measured.recall_in_group or 0)
    false = flagging.overall.false_flags_per_field
    return Rules(
        assay=assay, evidence=evidence, flags=flags, flag_threshold=flagging.threshold, false_flags_per_field=false
    )


def map_rules_for(assay: Assay, card: Card | None) -> MapRules:
    """`assay` has the task `regions`."""
    evidence = rules_for(assay, card).evidence
    if card is None:
        return MapRules(assay=assay, evidence=evidence, model="none", sha256="")
    return MapRules(assay=assay, evidence=evidence, model=card.name, sha256=card.sha256, terms=card.data.terms)
