"""One class for each field."""

from coverslip.assays.assay import UNCERTAIN
from coverslip.inference.card import FieldCard
from coverslip.inference.field_model import FieldModel
from coverslip.inference.slides.classes import ClassScanner
from coverslip.inference.tasks.task import InferenceTask

CLASSIFY = InferenceTask(FieldCard, FieldModel, ClassScanner, undecided=UNCERTAIN)
