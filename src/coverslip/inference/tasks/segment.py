"""Objects, each with an outline and a class."""

from dataclasses import replace

from coverslip.inference.tasks.detect import DETECT

SEGMENT = replace(DETECT, measures=True)
