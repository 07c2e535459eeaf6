"""The one place where a field is judged, whether it is a photograph, an array, a part of a slide or a test image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from coverslip.assays.assay import Assay
from coverslip.core.errors import UnreadableError
from coverslip.core.field import Field, Reason
from coverslip.images.photo import Header, Photo
from coverslip.images.preview import PREVIEW_PIXELS
from coverslip.images.stain import Stain
from coverslip.inference.fitness import Appearance, mostly_familiar
from coverslip.inference.model import Model
from coverslip.inference.options import Options
from coverslip.inference.reading import Reader, Reading
from coverslip.inference.region_model import RegionModel


@dataclass(frozen=True)
class Judge:
    reader: Reader
    options: Options
    regions: RegionModel | None = None  # whose map is added to each field

    @property
    def model(self) -> Model | None:
        return self.reader if isinstance(self.reader, Model) else None

    @property
    def assay(self) -> Assay:
        return self.options.assay

    def at(self, scale: float | None, mpp: float | None) -> "Judge":
        return replace(self, options=replace(self.options, scale=scale, mpp=mpp))

    def for_pixel_size(self, mpp: float | None) -> "Judge":
        """For a photograph whose file gives its microns per pixel. The user's own figures come first."""
        if not mpp or self.options.mpp:
            return self
        own = self.model and self.model.card.preprocessing.mpp
        return self.at(self.options.scale or (own / mpp if own else None), mpp)

    def pixels_needed(self, header: Header, pictured: bool = True) -> float:
        needed = self.reader.pixels_needed(header, self.options.scale) / self.options.enlargement**2
        return max(needed, 0.9 * PREVIEW_PIXELS) if pictured else needed

    def __call__(self, field: Field, photo: Photo, pictured: bool = True) -> Reading:
        """Read an empty `field` from its photograph, and judge it as if it were alone."""
        reading = self.reader.read(field, photo, self.options, pictured)
        return replace(reading, field=self.verdict(reading.field, reading.appearance))

    def together(self, judged: Sequence[tuple[Field, Appearance]]) -> "Judged":
        """The fields of one case. An odd one among familiar ones is counted, unless it is plainly foreign."""
        among_familiar = mostly_familiar([appearance for _, appearance in judged])
        fields = [self.verdict(field, appearance, among_familiar) for field, appearance in judged]
        counted = [appearance for field, (_, appearance) in zip(fields, judged, strict=True) if field.reason is None]
        stains = [appearance.stain for appearance in counted if appearance.stain]
        return Judged(fields, self, Stain.typical(stains) if stains else None)

    def verdict(self, field: Field, appearance: Appearance, among_familiar: bool = False) -> Field:
        """An unfit field is left out, and keeps what the model made of it."""
        if field.reason in (Reason.DAMAGED, Reason.NO_TISSUE):
            return field
        unfit = appearance.unfit(among_familiar)
        maps = isinstance(self.reader, RegionModel)
        says_something = maps or field.label is not None or bool(field.objects.counted.any())
        reason = None if self.options.keep_unfit else unfit
        return replace(field, reason=reason, unfit=unfit, grey=appearance.grey and says_something)


@dataclass(frozen=True, eq=False)
class Judged:
    """The fields of one case."""

    fields: list[Field]
    judge: Judge  # at the scale that they were read at
    stain: Stain | None  # of the counted ones, where the model goes by it


def damaged(field: Field, error: UnreadableError) -> Field:
    return replace(field, reason=Reason.DAMAGED, error=error.sentence)
