"""Where a photograph lies among those that it overlaps, and which of its cells they stand for."""

import numpy as np
from pydantic import Field as Key

from coverslip.core.schema import Schema

Row = tuple[float, float, float]


class Twin(Schema):
    """The view that stands for a cell which several photographs show."""

    field: int  # the ids of that field, and of its object
    finding: int
    label: str | None  # the class that the cell is counted as there. None if it is a candidate, or was rejected.


class Overlap(Schema):
    """The first four are set when the photographs are registered, and the rest by `count_once`."""

    mosaic: int  # photographs with the same number share one system of coordinates
    matrix: tuple[Row, Row]  # from its own x, y, 1 to the mosaic's x, y
    outline: tuple[tuple[float, float], ...] = Key(min_length=3)  # of its convex, lit part, in its own pixels
    area_alone: float  # in the protocol's fields
    share: float = 1  # of that area which it adds. A part that n photographs show is split among them.
    twins: dict[int, Twin] = Key(default_factory=dict)  # by the id of its own object
    counted_alone: tuple[int, ...] = ()  # the ids of objects that would count, but for the other photographs

    def placed(self, points: np.ndarray) -> np.ndarray:
        """Rows of its own x, y in the mosaic's coordinates."""
        matrix = np.array(self.matrix)
        return points @ matrix[:, :2].T + matrix[:, 2]

    @property
    def footprint(self) -> np.ndarray:
        """Its outline in the mosaic."""
        return self.placed(np.array(self.outline))
