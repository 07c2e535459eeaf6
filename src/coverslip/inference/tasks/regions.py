"""A map of each field, with a class for each place."""

from coverslip.inference.card import RegionCard
from coverslip.inference.region_model import RegionModel
from coverslip.inference.slides.regions import RegionScanner
from coverslip.inference.tasks.task import InferenceTask

REGIONS = InferenceTask(RegionCard, RegionModel, RegionScanner, measures=True, maps=True)
