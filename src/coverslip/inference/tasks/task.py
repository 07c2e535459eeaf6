"""What analysis needs to know of a task."""

from dataclasses import dataclass

from coverslip.inference.card import Card
from coverslip.inference.model import Model
from coverslip.inference.slides.scanner import Scanner


@dataclass(frozen=True)
class InferenceTask:
    card: type[Card]
    model: type[Model]
    scanner: type[Scanner]  # goes through a slide
    measures: bool = False  # whether each finding has a size, for which a pixel size is of use
    maps: bool = False  # whether a field has regions, and no objects
    undecided: str | None = None  # where fields have a class: that of one which nobody has looked at
