"""What bears on a whole case, as a code with its values. `assays.notes` has the sentence for each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class NoteCode(StrEnum):
    """Each code's comment names its values."""

    RESCALED = "rescaled"  # scale: as measured, in pixels for each pixel of the model's images
    OFF_SCALE = "off_scale"  # scale: as measured, over the one that the case was analysed at
    UNFAMILIAR_STAIN = "unfamiliar_stain"  # beyond the range on which the model was measured
    ADAPTED = "adapted"  # the model's sensitivity on this microscope is unmeasured
    SPECIMEN_UNCHECKED = "specimen_unchecked"  # the model cannot tell its own specimen from another
    ESTIMATED_PIXEL_SIZE = "estimated_pixel_size"  # so no field has an `mpp`
    SCALE_GIVEN = "scale_given"  # scale
    PIXEL_SIZE_GIVEN = "pixel_size_given"  # mpp
    PIXEL_SIZE_OF_MODEL = "pixel_size_of_model"  # mpp
    MIN_SCORE = "min_score"  # score
    KEPT_UNFIT = "kept_unfit"  # count, fields
    SUBFOLDERS_SKIPPED = "subfolders_skipped"  # folders: their names, as one text
    TEXT = "text"  # text: a note from a result of format 1, which stored sentences


@dataclass(frozen=True)
class Note:
    """For example, `Note(NoteCode.RESCALED, {"scale": 1.9})`. The values are numbers or texts."""

    code: NoteCode
    values: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return {"code": self.code.value, **self.values}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Note":
        values = {key: value for key, value in stored.items() if key != "code"}
        return cls(NoteCode(stored["code"]), values)
