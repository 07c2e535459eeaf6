"""A model's answers on labelled images. `evaluate`, `compare` and `train` share them."""

from collections.abc import Sequence
from dataclasses import replace

from coverslip.assays.assay import Assay
from coverslip.core.field import Field
from coverslip.core.progress import Progress
from coverslip.datasets import tasks as labels
from coverslip.datasets.dataset import Sample
from coverslip.files.parallel import each
from coverslip.images.photo import Photo, read_photo
from coverslip.inference.judging import Judge
from coverslip.inference.model import Model
from coverslip.inference.options import Options
from coverslip.metrics import tasks as metrics
from coverslip.metrics.tasks.base import Scores


def score(
    model: Model, samples: Sequence[Sample], progress: Progress, assay: Assay | None = None, scale: float | None = None
) -> Scores:
    """`assay` is the model's, or the same screened by another grouping."""
    assay = assay or model.assay
    examples = labels.TASKS[assay.task].examples(samples)

    def read(example: Sample) -> Field:
        return judged_field(model, example, photo_of(model, example, scale), assay, scale)

    return metrics.TASKS[assay.task].of(assay, examples, list(each(read, examples, "Evaluating", progress)))


def photo_of(model: Model, example: Sample, scale: float | None = None) -> Photo:
    needed = model.pixels_needed(example.header, _scale(model, example, scale))
    return read_photo(example.path, example.header, needed)


def judged_field(model: Model, example: Sample, photo: Photo, assay: Assay, scale: float | None = None) -> Field:
    """The field as `analyze` would have it, but with even the faintest objects."""
    judge = Judge(model, Options(assay, _scale(model, example, scale), every_object=True))
    empty = model.empty_field(example.file, photo.width, photo.height)
    region = labels.TASKS[assay.task].region(example)
    return judge(replace(empty, objects=region), photo, pictured=False).field


def has_labels(samples: Sequence[Sample]) -> bool:
    return any(sample.label or len(sample.findings) for sample in samples)


def _scale(model: Model, example: Sample, given: float | None) -> float | None:
    """A window of a slide goes by its pixel size. Without one it is taken pixel for pixel, as a region is."""
    if given:
        return given
    trained_mpp = model.card.preprocessing.mpp
    if example.header.window and trained_mpp and example.header.mpp:
        return trained_mpp / example.header.mpp
    if example.header.window or len(labels.TASKS[model.assay.task].region(example)):
        return 1
    return None
