"""The registry of tasks, for analysis."""

from coverslip.core.progress import Progress
from coverslip.images.slide import Slide
from coverslip.inference.judging import Judge
from coverslip.inference.slides.scale import at_measured_scale, at_pixel_size_of
from coverslip.inference.slides.scanner import Scanner
from coverslip.inference.slides.unlabelled import UnlabelledScanner
from coverslip.inference.tasks.classify import CLASSIFY
from coverslip.inference.tasks.detect import DETECT
from coverslip.inference.tasks.regions import REGIONS
from coverslip.inference.tasks.segment import SEGMENT
from coverslip.inference.tasks.task import InferenceTask

TASKS: dict[str, InferenceTask] = {"detect": DETECT, "segment": SEGMENT, "classify": CLASSIFY, "regions": REGIONS}


def scanner_of(judge: Judge) -> type[Scanner]:
    return TASKS[judge.assay.task].scanner if judge.model else UnlabelledScanner


def scanner_for(slide: Slide, judge: Judge, progress: Progress) -> Scanner:
    """Finds the slide's tissue and its scale."""
    kind = scanner_of(judge)
    judge = at_pixel_size_of(slide, judge)
    survey = kind.survey_of(slide, judge, progress)
    measured = at_measured_scale(survey, judge)
    if measured is not judge:  # its fields are of another size
        survey = kind.survey_of(slide, measured, progress)
    return kind(survey, measured)
