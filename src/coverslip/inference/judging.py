"""The one place where a field is judged, whether it is a photograph, an array, a part of a slide or a test image."""

from dataclasses import dataclass, replace

from coverslip.assays.assay import Assay
from coverslip.core.errors import UnreadableError
from coverslip.core.field import Field, Reason
from coverslip.images.photo import Header, Photo
from coverslip.images.preview import PREVIEW_PIXELS
from coverslip.inference.model import Model
from coverslip.inference.options import Options
from coverslip.inference.reading import Appearance, Reader, Reading


@dataclass(frozen=True)
class Judge:
    reader: Reader
    options: Options

    @property
    def model(self) -> Model | None:
        return self.reader if isinstance(self.reader, Model) else None

    @property
    def assay(self) -> Assay:
        return self.options.assay

    def at(self, scale: float | None, mpp: float | None) -> "Judge":
        return replace(self, options=replace(self.options, scale=scale, mpp=mpp))

    def pixels_needed(self, header: Header) -> float:
        return max(self.reader.pixels_needed(header, self.options.scale), 0.9 * PREVIEW_PIXELS)

    def __call__(self, field: Field, photo: Photo, pictured: bool = True) -> Reading:
        """Read an empty `field` from its photograph, and judge it."""
        reading = self.reader.read(field, photo, self.options, pictured)
        return replace(reading, field=self.verdict(reading.field, reading.appearance))

    def verdict(self, field: Field, appearance: Appearance) -> Field:
        """An unfit field is left out, and keeps what the model made of it."""
        says_something = field.label is not None or bool(field.objects.counted.any())
        return replace(
            field,
            reason=None if self.options.keep_unfit else appearance.fault,
            unfit=appearance.fault,
            grey=appearance.grey and says_something,
        )


def damaged(field: Field, error: UnreadableError) -> Field:
    return replace(field, reason=Reason.DAMAGED, error=error.sentence)
