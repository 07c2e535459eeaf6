"""Lays the photographs of a case over each other where they overlap, taking them one at a time and in any order."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import islice

import numpy as np

from coverslip.images.adjustment import Link, adjusted
from coverslip.images.agreement import show_the_same
from coverslip.images.keypoint_index import KeypointIndex
from coverslip.images.moves import STILL, Move, Proposal, proposals
from coverslip.images.registration import registered, rough_likeness
from coverslip.images.sketch import Sketch

# These bound the work for each photograph, however many there are.
_MOST_PROPOSALS = 60
_MOST_LINKS = 4  # with one mosaic
_MOST_GLANCES = 10  # proposals of one kind, still or moved, that a rough look rules out
_MOST_FAILURES = 2  # and those that only a close one does
_MOST_DRIFT = 80  # pixels by which a further link may differ from what the first implies
_MIRRORED_KEYPOINTS = 64
_MIRRORED_BITS_APART = 12


class Mosaics:
    """Photographs are numbered from 0, as they are added. One that overlaps no other is a mosaic of its own.

    mosaics = Mosaics()
    for sketch in sketches:
        mosaics.add(sketch)
    places = mosaics.places()
    """

    def __init__(self) -> None:
        self.sketches: list[Sketch] = []  # mirrored, where a photograph is a flipped copy
        self._index = KeypointIndex()
        self._first_with: dict[bytes, int] = {}
        self._mosaic_of: list[int] = []
        self._members: dict[int, list[int]] = {}
        self._places: list[Move] = []  # from each sketch to its mosaic, with the errors that add up along a sweep
        self.links: list[Link] = []

    def add(self, sketch: Sketch, same_as: int | None = None) -> int:
        """Returns its number. `same_as` is an earlier photograph that is known to show the same field."""
        number = len(self.sketches)
        original = self._first_with.setdefault(sketch.jpeg, number) if same_as is None else same_as
        if original != number:
            flipped = np.linalg.det(self.sketches[original].to_photo) < 0
            sketch = sketch.mirrored() if flipped else sketch
            links = [Link(number, original, Move(), sketch.outline)]
        else:
            sketch, links = self.linked(sketch)
            self._index.add(number, sketch.keypoints)
        self.sketches.append(sketch)
        self._mosaic_of.append(number)
        self._members[number] = [number]
        self._places.append(Move())
        self.links += links
        by_mosaic = defaultdict(list)
        for link in links:
            by_mosaic[self._mosaic_of[link.earlier]].append(link)
        for mosaic, joining in by_mosaic.items():
            self._merge(self._mosaic_of[number], mosaic, self._implied(joining).after(self._places[number].inverse))
        return number

    def places(self) -> list[dict[int, Move]]:
        """For each mosaic of several photographs, the move from each one's sketch to it, with loops closed."""
        links = defaultdict(list)
        for link in self.links:
            links[self._mosaic_of[link.new]].append(link)
        return [
            adjusted({number: self._places[number] for number in sorted(self._members[mosaic])}, joining)
            for mosaic, joining in links.items()
        ]

    def linked(self, sketch: Sketch) -> tuple[Sketch, list[Link]]:
        """The links that it would have if it were added, and itself, mirrored if they need that."""
        if links := self._links_from(sketch, proposals(self._index.matches(sketch.keypoints))):
            return sketch, links
        # A mirror image can only be a copy, which has many matches.
        matches = self._index.matches(sketch.keypoints[:_MIRRORED_KEYPOINTS].mirrored(sketch.width))
        if np.bincount(matches.photographs[matches.bits_apart <= _MIRRORED_BITS_APART]).max(initial=0) < 4:
            return sketch, []
        if strong := [proposal for proposal in islice(proposals(matches), 2) if len(proposal.points) >= 6]:
            mirrored = sketch.mirrored()
            if links := self._links_from(mirrored, strong):
                return mirrored, links
        return sketch, []

    def _links_from(self, sketch: Sketch, proposed: Iterable[Proposal]) -> list[Link]:
        links: dict[int, list[Link]] = defaultdict(list)
        glances: Counter[bool] = Counter()
        failures: Counter[bool] = Counter()
        for proposal in islice(proposed, _MOST_PROPOSALS):
            joining = links[self._mosaic_of[proposal.photograph]]
            spent = glances[proposal.still] >= _MOST_GLANCES or failures[proposal.still] >= _MOST_FAILURES
            if spent or len(joining) >= _MOST_LINKS or any(link.earlier == proposal.photograph for link in joining):
                continue
            drift = self._drift(proposal, joining) if joining else None
            if drift is not None and drift > (STILL if proposal.still else _MOST_DRIFT):
                continue
            earlier = self.sketches[proposal.photograph]
            if rough_likeness(proposal, sketch, earlier) < (0.65 if proposal.still else 0.5):
                glances[proposal.still] += 1
                continue
            found = registered(proposal.move, sketch, earlier)
            expected = found is not None and drift is not None and drift < STILL and found.share >= 0.5
            if found and (expected or show_the_same(sketch, earlier, found)):
                joining.append(Link(len(self.sketches), proposal.photograph, found.move, found.points))
                if proposal.still:  # a soft photograph must not make one field of two that sharp ones told apart
                    failures[True] = _MOST_FAILURES
            else:
                failures[proposal.still] += 1
        return [link for joining in links.values() for link in joining]

    def _drift(self, proposal: Proposal, joining: list[Link]) -> float:
        proposed = self._places[proposal.photograph].after(proposal.move)
        return float(np.abs(proposed(proposal.points) - self._implied(joining)(proposal.points)).max())

    def _implied(self, joining: list[Link]) -> Move:
        """The new photograph's place, by its links with one mosaic."""
        ends = [self._places[link.earlier](link.move(link.points)) for link in joining]
        return Move.fitted(np.concatenate([link.points for link in joining]), np.concatenate(ends))

    def _merge(self, source: int, target: int, move: Move) -> None:
        """`move` leads from the source mosaic to the target. The smaller of them is the one to be moved."""
        if len(self._members[source]) > len(self._members[target]):
            self._merge(target, source, move.inverse)
            return
        for number in self._members.pop(source):
            self._places[number] = move.after(self._places[number])
            self._mosaic_of[number] = target
            self._members[target].append(number)
