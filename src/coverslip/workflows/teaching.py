"""A model that was trained on from another, set against it on images that neither learnt from."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from coverslip.assays.rules import ALL_FLAGS
from coverslip.core.progress import Progress
from coverslip.datasets.dataset import Dataset, Sample
from coverslip.datasets.leaks import scorable, without_leaks
from coverslip.datasets.recognition import seen_by
from coverslip.files.output import output_folder
from coverslip.files.reading import read_json
from coverslip.files.shipped import CARD
from coverslip.inference.model import Model
from coverslip.inference.storage import read_card
from coverslip.metrics.bootstrap import count_patients, enough_patients
from coverslip.metrics.differences import compared
from coverslip.metrics.tasks.base import Recall, Recalls
from coverslip.report.study.cautions import training_cautions
from coverslip.workflows import evidence
from coverslip.workflows.scoring import has_labels, score

AGAINST_PARENT = "old-against-new.json"
ADAPTATION = "adaptation.json"
_MOST_IMAGES = 200  # that are read again to tell whether a class has been forgotten


def outcome(folder: Path) -> dict[str, Any]:
    """What to show of a newly trained model before it is put to use.

    `against` is the content of old-against-new.json, and `adaptation` of adaptation.json, or None.
    `cautions` are sentences.
    """
    card = read_card(folder)
    against = read_json(folder / AGAINST_PARENT) if (folder / AGAINST_PARENT).exists() else None
    adaptation = read_json(folder / ADAPTATION) if (folder / ADAPTATION).exists() else None
    return {
        "name": folder.name,
        "quality": card.quality.model_dump(),
        "against": against,
        "adaptation": adaptation,
        "cautions": adaptation["cautions"] if adaptation else training_cautions(card, against),
    }


def set_against_parent(new: Model, old: Model, dataset: Dataset, progress: Progress) -> Model:
    """Write old-against-new.json, and put into the card what still holds of the parent's evidence.

    `dataset` is the one that `new` was trained on, with its splits. Models of other classes cannot be compared.
    """
    if (old.assay.class_names, old.assay.task) != (new.assay.class_names, new.assay.task):
        return new
    held_out = {split: _unseen(dataset, split, new) for split in ("test", "valid")}
    split = "test" if has_labels(held_out["test"]) else "valid"
    old_scores = score(old, held_out[split], progress)
    new_scores = score(new, held_out[split], progress)

    kept = _evidence_kept(old, new, [*held_out["test"], *held_out["valid"]], dataset.split("train"), progress)
    card = evidence.with_evidence_of(old.card, new.card, kept)
    groups = old_scores.groups
    # With too few patients to tell by, the verdicts go by image.
    units = groups if enough_patients(groups) else [None] * len(groups)
    against = {
        "old_model": old.card.name,
        "split": split,
        "images": len(groups),
        "cases": count_patients(groups),
        **compared({"old": [old_scores.headline], "new": [new_scores.headline]}, units),
        **_by_class(old_scores.recalls(), new_scores.recalls(), evidence.assessed(old.card), evidence.assessed(card)),
        "no_longer_assessed": evidence.assessed(old.card).without(evidence.assessed(card)).listed(old.card),
        "pixel_size_lost": bool(old.card.preprocessing.mpp and not card.preprocessing.mpp),
    }
    with output_folder(new.folder) as folder:
        (folder / AGAINST_PARENT).write_text(json.dumps(against, indent=1))
        (folder / CARD).write_text(card.model_dump_json(indent=1), encoding="utf-8")
    return replace(new, card=card)


def _unseen(dataset: Dataset, split: str, model: Model) -> list[Sample]:
    """A model has seen all that its parent has."""
    seen = seen_by(model.split(), dataset.samples, split)
    return scorable(without_leaks(dataset).split(split), seen, dataset.samples).samples


def _evidence_kept(
    old: Model, new: Model, held_out: list[Sample], learnt: list[Sample], progress: Progress
) -> evidence.Names:
    doubtful = evidence.unmeasured(new.card, old.card)
    if not doubtful:
        return doubtful
    held_out = held_out[:_MOST_IMAGES]
    learnt = learnt[:_MOST_IMAGES]

    def recalls(model: Model) -> tuple[Recalls, Recalls]:
        unseen = score(model, held_out, progress)
        return unseen.joined([unseen, score(model, learnt, progress)]).recalls(), unseen.recalls()

    old_labelled, old_held_out = recalls(old)
    new_labelled, new_held_out = recalls(new)
    return evidence.borne_out(doubtful, new.assay.proof, (old_labelled, new_labelled), (old_held_out, new_held_out))


def _side_by_side(old: Recall, new: Recall, was_assessed: bool, is_assessed: bool) -> dict[str, Any]:
    return {
        "examples": new.examples,
        "old": {"recall": old.share, "wrong": old.wrong, "assessed": was_assessed},
        "new": {"recall": new.share, "wrong": new.wrong, "assessed": is_assessed},
    }


def _by_class(old: Recalls, new: Recalls, was: evidence.Names, now: evidence.Names) -> dict[str, Any]:
    """`flagged` is of all flagged classes as one, or None where the assay flags nothing."""
    classes = {
        name: _side_by_side(old.classes[name], recall, name in was.classes, name in now.classes)
        for name, recall in new.classes.items()
    }
    flagged = None
    if old.flags and new.flags:
        flagged = _side_by_side(
            old.flags[ALL_FLAGS], new.flags[ALL_FLAGS], ALL_FLAGS in was.flags, ALL_FLAGS in now.flags
        )
    return {"classes": classes, "flagged": flagged}
