"""The registry of tasks, for analysis."""

from coverslip.inference.judging import Judge
from coverslip.inference.slides.scanner import Scanner
from coverslip.inference.slides.unlabelled import UnlabelledScanner
from coverslip.inference.tasks.classify import CLASSIFY
from coverslip.inference.tasks.detect import DETECT
from coverslip.inference.tasks.segment import SEGMENT
from coverslip.inference.tasks.task import InferenceTask

TASKS: dict[str, InferenceTask] = {"detect": DETECT, "segment": SEGMENT, "classify": CLASSIFY}


def scanner_of(judge: Judge) -> type[Scanner]:
    return TASKS[judge.assay.task].scanner if judge.model else UnlabelledScanner
