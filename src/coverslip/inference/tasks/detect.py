"""Objects, each with a box and a class."""

from coverslip.inference.card import ObjectCard
from coverslip.inference.object_model import ObjectModel
from coverslip.inference.slides.objects import ObjectScanner
from coverslip.inference.tasks.task import InferenceTask

DETECT = InferenceTask(ObjectCard, ObjectModel, ObjectScanner)
