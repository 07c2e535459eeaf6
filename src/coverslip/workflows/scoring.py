"""A model's answers on labelled images. `evaluate`, `compare` and `train` share them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from coverslip.assays.assay import Assay
from coverslip.core.field import Field
from coverslip.core.progress import Progress
from coverslip.datasets import tasks as labels
from coverslip.datasets.dataset import Sample
from coverslip.files.parallel import each
from coverslip.images.photo import Photo, read_photo
from coverslip.inference.fitness import Appearance
from coverslip.inference.judging import Judge
from coverslip.inference.model import Model
from coverslip.inference.options import Options
from coverslip.inference.reading import Reading
from coverslip.inference.scaling import rescaled, spread_evenly
from coverslip.metrics import tasks as metrics
from coverslip.metrics.tasks.base import Scores

_PROBES = 12  # images that the scale is measured on


def score(
    model: Model, samples: Sequence[Sample], progress: Progress, assay: Assay | None = None, scale: float | None = None
) -> Scores:
    """Each patient's images are judged as one case would be, and so are those of no known patient.

    `assay` is the model's, or the same screened by another grouping.
    """
    assay = assay or model.assay
    examples = labels.TASKS[assay.task].examples(samples)

    judge = Judge(model, Options(assay, scale, rescales=scale is None and model.rescales(assay), every_object=True))
    judge = rescaled(judge, [partial(photo_of, example) for example in spread_evenly(examples, _PROBES)])

    def read(example: Sample) -> tuple[Field, Appearance]:
        reading = judged(example, *photo_of(example, judge))
        return reading.field, reading.appearance

    readings = list(each(read, examples, "Evaluating", progress))
    cases = defaultdict(list)
    for row, example in enumerate(examples):
        cases[example.group].append(row)
    fields: dict[int, Field] = {}
    for rows in cases.values():
        fields.update(zip(rows, judge.together([readings[row] for row in rows]).fields, strict=True))
    return metrics.TASKS[assay.task].of(assay, examples, [fields[row] for row in sorted(fields)])


def photo_of(example: Sample, judge: Judge) -> tuple[Photo, Judge]:
    """With the judge at its scale. A slide's window without a pixel size is taken pixel for pixel, as a region is."""
    judge = judge.for_pixel_size(example.header.mpp)
    is_a_part = example.header.window or len(labels.TASKS[judge.assay.task].region(example))
    if is_a_part and not judge.options.scale:
        judge = judge.at(1, judge.options.mpp)
    return read_photo(example.path, example.header, judge.pixels_needed(example.header, pictured=False)), judge


def judged(example: Sample, photo: Photo, judge: Judge) -> Reading:
    empty = judge.reader.empty_field(example.file, photo.width, photo.height)
    region = labels.TASKS[judge.assay.task].region(example)
    return judge(replace(empty, objects=region), photo, pictured=False)


def has_labels(samples: Sequence[Sample]) -> bool:
    return any(sample.label or len(sample.findings) for sample in samples)
