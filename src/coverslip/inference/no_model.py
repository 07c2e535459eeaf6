"""Reads a case without a model, so that a reviewer can label it from nothing."""

from dataclasses import dataclass, replace

import numpy as np

from coverslip.assays.assay import Assay
from coverslip.core.field import Field
from coverslip.core.findings import Findings
from coverslip.core.regions import Regions
from coverslip.images.photo import Header, Photo
from coverslip.images.prepare import Preprocessing, prepare
from coverslip.images.preview import preview
from coverslip.images.tissue import tissue_area
from coverslip.inference.fitness import Appearance
from coverslip.inference.options import Options
from coverslip.inference.reading import Reading

_GRID_FIELD = 2048, 1536


@dataclass(frozen=True)
class NoModel:
    """A `Reader` that finds nothing."""

    assay: Assay
    label: str | None = None  # of each field until a reviewer gives it one, where fields have a class
    maps: bool = False  # whether the classes are of regions

    def empty_field(self, file: str, width: int = 0, height: int = 0) -> Field:
        nothing = Findings.labelled(() if self.maps else self.assay.class_names)
        return Field(file, width, height, nothing, label=self.label, probabilities={} if self.label else None)

    def pixels_needed(self, header: Header, scale: float | None) -> float:
        return 0

    def read(self, field: Field, photo: Photo, options: Options, pictured: bool = True) -> Reading:
        view = prepare(photo, Preprocessing(field_width=640, field_height=480, zoom=1))
        field = replace(field, preview=preview(photo.pixels), mpp=options.mpp)
        return Reading(self.with_tissue(field, tissue_area(view)), Appearance(), view)

    def with_tissue(self, field: Field, area: float) -> Field:
        regions = Regions.empty(self.assay.class_names, field.box, area) if self.maps else None
        return replace(field, tissue=area if self.assay.sizes else None, regions=regions)

    def grid_field(self, scale: float | None) -> np.ndarray:
        return np.array(_GRID_FIELD, float)

    def zoom(self, scale: float | None) -> float:
        return 0.5
