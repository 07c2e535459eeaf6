"""The task `segment`: objects are counted as in `detect`, and each has an outline to measure."""

from coverslip.assays.tasks.detect import Detect


class Segment(Detect):
    has_outlines = True
