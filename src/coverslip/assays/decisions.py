"""From a field's probabilities to its class."""

from collections.abc import Mapping

from coverslip.assays.assay import UNCERTAIN, Assay


def label_for(chances: Mapping[str, float], thresholds: Mapping[str, float]) -> str:
    """The most probable of the classes that reach their thresholds."""
    sure = [name for name, chance in chances.items() if chance >= thresholds[name]]
    return max(sure, key=chances.__getitem__, default=UNCERTAIN)


def suspicion(assay: Assay, chances: Mapping[str, float]) -> float:
    """From 0 to 1: the chance of anything but the negative class, or else how far along the classes a field lies."""
    if not chances:  # no model looked
        return 0
    if assay.decision and assay.decision.negative:
        return 1 - chances[assay.decision.negative]
    return sum(rank * chances[name] for rank, name in enumerate(assay.class_names)) / (len(chances) - 1)


def mapped_class(assay: Assay, chances: Mapping[str, float]) -> str:
    """The class whose evidence a field's map shows: the likeliest, other than the negative one."""
    return max(
        (name for name in chances if not (assay.decision and name == assay.decision.negative)), key=chances.__getitem__
    )
