"""Training a network that outlines objects."""

from coverslip.inference.network import OUTPUTS
from coverslip.training import export
from coverslip.training.tasks.detect import DetectTask


class SegmentTask(DetectTask):
    OUTLINED = True
    outputs = export.Outputs(OUTPUTS["segment"], {1: "n"}, export.object_gaps, makes_choices=True)
