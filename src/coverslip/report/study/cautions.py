"""What to know before trusting a study's figures. The terminal, the pages and a notebook all show these sentences."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from coverslip.core.field import Reason
from coverslip.datasets.leaks import Exclusion
from coverslip.inference.card import Card

EXCLUSIONS = {
    Exclusion.SEEN: "it, or a copy of it, was used in training or tuning",
    Exclusion.SAME_PATIENT: "its patient or slide was used in training or tuning",
    Exclusion.COPY: "it is a copy of an image that is scored",
}
_UNFIT = {Reason.OTHER_SPECIMEN: "unlike its training images"}


def evaluation_cautions(metrics: Mapping[str, Any]) -> list[str]:
    cautions = _not_scored(metrics) if metrics["not_scored"] else []
    if metrics["tuned_on"]:
        cautions.append(f"The model was tuned on {metrics['tuned_on']:,} of these images, so the figures flatter it.")
    cautions += _patients(metrics["patients"])
    for name, count in metrics.get("in_few_groups", {}).items():
        cautions.append(f'"{name}" comes from {count} of the patients or slides, so the intervals are too narrow.')
    if metrics["unfit"]:
        cautions.append(_unfit(metrics))
    return cautions


def comparison_cautions(protocol: Mapping[str, Any], failed: Mapping[str, str]) -> list[str]:
    cautions = [f"{entry} did not train. {reason}" for entry, reason in failed.items()]
    if protocol["by_image"]:
        cautions.append("Patients were disregarded. Where that put one on both sides of a split, it flatters.")
    elif protocol["patients"]["images_without"]:
        cautions.append(_unknown_patients(protocol["patients"]["images_without"]))
    if not protocol["patients"]["enough"]:
        remedy = "" if protocol["folds"] else " Try --folds."
        cautions.append(f"Too few patients or images were scored to tell the entries apart.{remedy}")
    return cautions


def training_cautions(card: Card, against: Mapping[str, Any] | None) -> list[str]:
    """`against` is the content of old-against-new.json."""
    cautions = _against_parent(card, against) if against else []
    if card.data.leaks:
        cautions.append(
            f"Images left out of training, for sharing a patient or a field with a held-out image: {card.data.leaks:,}."
        )
    if card.data.unreadable:
        cautions.append(f"Files that could not be read, and were not learnt from: {card.data.unreadable:,}.")
    if card.data.without_patient:
        cautions.append(_unknown_patients(card.data.without_patient))
    return cautions


def unfit_wording(code: str) -> str:
    return _UNFIT.get(Reason(code), code.replace("_", " "))


def _against_parent(card: Card, against: Mapping[str, Any]) -> list[str]:
    cautions = []
    parent = against["old_model"]
    if lost := against.get("no_longer_assessed"):
        proof = card.assay.proof
        cautions.append(
            f'Reports from this model will say "not assessed" for {", ".join(lost)}, which {parent} assesses. '
            f"To be assessed, a class needs {proof.min_examples} examples in the fields that are set aside, and "
            f"{proof.min_recall:.0%} of them found. Label more fields that hold it, or keep using {parent}."
        )
    if card.quality.inherited:
        cautions.append(
            f"Too few examples were set aside to measure {', '.join(card.quality.inherited)}. The figures of {parent} "
            "stand in, since both models find the examples that you labelled."
        )
    if against.get("pixel_size_lost"):
        cautions.append(
            f"These images are of another size than those of {parent}, so the new model does not know its pixel "
            "size. Train it with --mpp if its reports are to give sizes in microns."
        )
    if against["split"] != "test":
        cautions.append("Old and new were compared on the images that the new model was tuned on, which favours it.")
    return cautions


def _not_scored(metrics: Mapping[str, Any]) -> list[str]:
    scored = metrics["labels"]["scored"]
    losses = [
        f"{count:,} of {count + scored[name]:,} {name}"
        for name, count in metrics["labels"]["not_scored"].items()
        if count
    ]
    left_out = len(metrics["not_scored"])
    caution = (
        f"Not scored: {left_out:,} of {left_out + metrics['images']:,} images, as the model has seen them or their "
        "patients, or they are copies."
    )
    cautions = [f"{caution} That removes these labels: {', '.join(losses)}." if losses else caution]

    fuller = metrics["with_known_patients"]
    name, value = next(iter(metrics["headline"].items()))
    if fuller and value is not None and fuller["headline"][name] is not None:
        with_them = fuller["headline"][name]
        if round(with_them, 2) < round(value, 2):
            cautions.append(
                f"Go by {name} {with_them:.2f}, with the other images of those patients put back. They are the harder "
                f"ones, so the {value:.2f} without them is too high. Train again for a figure on the whole split."
            )
    return cautions


def _patients(patients: Mapping[str, Any]) -> list[str]:
    cautions = []
    if patients["images_without"]:
        cautions.append(_unknown_patients(patients["images_without"]))
    if patients["known"] and not patients["enough"]:
        cautions.append(
            f"The images are of too few patients or slides ({patients['known']}) to show how others would differ. "
            "The intervals go by image, and speak only of these."
        )
    return cautions


def _unknown_patients(images: int) -> str:
    return (
        f"No patient is named for {images:,} of the images, so the model may be scored on patients that it learnt "
        "from. Figures on new patients may be lower. Name them in groups.csv."
    )


def _unfit(metrics: Mapping[str, Any]) -> str:
    counts = Counter(entry["code"] for entry in metrics["unfit"])
    reasons = ", ".join(f"{count:,} {unfit_wording(code)}" for code, count in counts.items())
    return f"An analysis would have left out {counts.total():,} of these images ({reasons}). The figures include them."
