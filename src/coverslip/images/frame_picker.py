"""Picks the frames of a camera or a video that are worth a field: still, sharp and new."""

from enum import StrEnum

from coverslip.images.glance import Glance
from coverslip.images.illumination import is_dark
from coverslip.images.mosaics import Mosaics
from coverslip.images.sketch import Sketch, as_rows

# Speeds are in fields a second, and distances in fields.
_RESTING = 0.075
_FASTEST = 0.5  # beyond this, a camera that reads its rows one by one skews the picture
_REST_SECONDS = 0.15
_GLIDE_SECONDS = 0.8  # longer than the stage takes to slow down, so that a field is taken where it stops
_SAME_PLACE = 0.03
_NEW_AT_REST = 0.12  # the share of a frame that no field shows yet
_NEW_IN_A_GLIDE = 0.5
_FOCUSING = 1.05  # the gain in sharpness from one frame to the next
_SHARPER = 1.1  # than the frame that was taken at this place
_MUCH_SHARPER = 1.3  # than one that was taken earlier, and which shows other cells too


class Sight(StrEnum):
    """What a frame is found to be."""

    MOVING = "moving"
    FOCUSING = "focusing"
    EMPTY = "empty"
    SEEN = "seen"
    BLURRED = "blurred"  # no sharper than a frame of this place that was declined
    NEW = "new"
    SHARPER = "sharper"  # than the last frame that was taken, at the same place


class FramePicker:
    """Is shown about ten frames a second. A slide that glides slowly is taken too, where motion has not smeared it.

    if picker.look(glance, seconds) in (Sight.NEW, Sight.SHARPER):
        picker.take(glance)
    """

    def __init__(self) -> None:
        self._mosaics = Mosaics()
        self._sharpness: list[float] = []  # of each frame in the mosaics
        self._previous: tuple[Glance, float] | None = None
        self._resting_since = 0.0
        self._gliding_since = 0.0
        self._anchor: Glance | None = None  # the last frame that was decided on, while the slide can be followed
        self._decision = Sight.SEEN  # for frames like the anchor
        self._anchor_is_taken = False
        self._anchor_offset: complex | None = None
        self.offset: complex | None = None  # how far the slide has moved since the last frame that was taken

    def look(self, glance: Glance, seconds: float) -> Sight:
        previous, before = self._previous or (glance, seconds)
        self._previous = glance, seconds
        step = glance.shift_from(previous) if seconds > before else None
        if step is None or abs(step) > _FASTEST * (seconds - before):
            self._resting_since = self._gliding_since = seconds
            self._anchor = self._anchor_offset = self.offset = None
            return Sight.EMPTY if is_dark(glance.pixels) else Sight.MOVING  # in the dark, all is noise
        if abs(step) > _RESTING * (seconds - before):
            self._resting_since = seconds
        moved = self._follow(glance, step)
        resting = seconds - self._resting_since >= _REST_SECONDS
        if not resting and (seconds - self._gliding_since < _GLIDE_SECONDS or not step or glance.is_smeared_by(step)):
            return Sight.MOVING
        stayed = moved is not None and abs(moved) < _SAME_PLACE
        sharper = self._anchor is not None and glance.sharpness > _SHARPER * self._anchor.sharpness
        has_just_stopped = resting and self._decision is Sight.MOVING
        if stayed and not sharper and not has_just_stopped:
            return self._decision
        if glance.sharpness > _FOCUSING * previous.sharpness:
            return Sight.FOCUSING
        return Sight.SHARPER if stayed and self._anchor_is_taken else self._decided(glance, resting)

    def take(self, glance: Glance) -> None:
        """The frame has become a field."""
        self.remember(glance.sketch, glance.sharpness)
        self.offset = 0j
        self._anchor_at(glance, Sight.SEEN, is_taken=True)

    def decline(self, glance: Glance, why: Sight) -> None:
        """The frame was unfit after all. Its place is offered again once it is sharper."""
        self._anchor_at(glance, why)

    def remember(self, sketch: Sketch, sharpness: float) -> None:
        """A field that the case already has."""
        self._mosaics.add(sketch)
        self._sharpness.append(sharpness)

    def forget(self) -> None:
        """All the fields. The place that is now in view is still not offered again."""
        self._mosaics = Mosaics()
        self._sharpness = []
        self._anchor_is_taken = False
        self._anchor_offset = self.offset = None

    def _follow(self, glance: Glance, step: complex) -> complex | None:
        """The shift from the anchor. Steps alone would not do, since those of a slow drift round to nothing."""
        moved = glance.shift_from(self._anchor) if self._anchor else None
        if moved is not None and self._anchor_offset is not None:
            self.offset = self._anchor_offset + moved
        elif self.offset is not None:
            self.offset += step
        return moved

    def _decided(self, glance: Glance, resting: bool) -> Sight:
        least = _NEW_AT_REST if resting else _NEW_IN_A_GLIDE
        beside_the_last = self.offset is not None and _uncovered(self.offset) < least
        known = beside_the_last and glance.sharpness < _MUCH_SHARPER * self._sharpness[-1]
        if glance.is_empty:
            decision = Sight.EMPTY
        elif known or self._new_share(glance) < least:
            decision = Sight.SEEN if resting else Sight.MOVING
        else:
            return Sight.NEW
        self._anchor_at(glance, decision)
        return decision

    def _new_share(self, glance: Glance) -> float:
        import shapely  # slow to load, and most cases have no video

        sketch, links = self._mosaics.linked(glance.sketch)
        whole = unseen = shapely.Polygon(as_rows(sketch.outline))
        for link in links:
            if glance.sharpness < _MUCH_SHARPER * self._sharpness[link.earlier]:
                shown = link.move.inverse(self._mosaics.sketches[link.earlier].outline)
                unseen -= shapely.Polygon(as_rows(shown))
        return unseen.area / whole.area

    def _anchor_at(self, glance: Glance, decision: Sight, is_taken: bool = False) -> None:
        self._anchor = glance
        self._anchor_offset = self.offset
        self._anchor_is_taken = is_taken
        self._decision = decision


def _uncovered(shift: complex) -> float:
    return 1 - max(1 - abs(shift.real), 0) * max(1 - abs(shift.imag), 0)
