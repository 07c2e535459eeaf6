"""A model that was trained on from another, set against it on images that neither learnt from."""

from typing import Any

from coverslip.core.progress import Progress
from coverslip.datasets.dataset import Dataset
from coverslip.datasets.recognition import recognised
from coverslip.datasets.regions import by_region
from coverslip.datasets.splits import scorable
from coverslip.inference.model import Model
from coverslip.metrics.differences import can_tell, compared, count_cases
from coverslip.workflows.scoring import score

AGAINST_PARENT = "old-against-new.json"


def old_against_new(old: Model, new: Model, dataset: Dataset, progress: Progress) -> dict[str, Any] | None:
    """On the test split, or else on valid, which the new model was tuned on. None if they cannot be compared."""
    if (old.assay.class_names, old.assay.task) != (new.assay.class_names, new.assay.task):
        return None
    seen = dataset.split("train") + recognised(dataset.samples, old.split()["train"])
    for split in "test", "valid":
        samples, _ = scorable(dataset.split(split), seen)
        if any(sample.label or len(sample.findings) for sample in samples):
            samples = by_region(samples) if new.assay.task == "classify" else samples
            scores = {
                name: [score(model, samples, model.assay, None, progress).headline]
                for name, model in (("old", old), ("new", new))
            }
            groups = [sample.group for sample in samples]
            cases = count_cases(groups)
            # With too few cases to tell by, the verdicts go by image.
            figures = compared(scores, groups if can_tell(groups) else [None] * len(groups))
            return {"old_model": old.card.name, "split": split, "images": len(samples), "cases": cases, **figures}
    return None
