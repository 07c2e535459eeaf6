"""Which of a case's cells look like the ones that a reviewer points at, by the model's embeddings."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from coverslip.cases.columns import with_columns
from coverslip.cases.corrections import Place
from coverslip.cases.layout import COLUMNS
from coverslip.cases.reviewed import ReviewedCase
from coverslip.cases.stored import StoredCase
from coverslip.core.errors import CoverslipError
from coverslip.core.field import Field

MOST_NEIGHBOURS = 1000
ALIKE = 0.8  # the similarity from which a cell is offered for the same correction
_SAME_CELL = 0.25  # how far from the middle of a finding a drawn cell may lie, as a share of its size


@dataclass(frozen=True)
class Neighbour:
    field: int
    id: int
    alike: bool


@dataclass(frozen=True, eq=False)
class EmbeddingIndex:
    places: np.ndarray  # (n, 2): each row's field id and finding id
    vectors: np.ndarray  # (n, length): of length 1, so that a dot product is a cosine

    @classmethod
    def of(cls, fields: Sequence[Field]) -> Self:
        places = []
        parts = []
        for field in fields:
            if len(field.objects) and (embeddings := field.objects.embeddings) is not None:
                known = np.isfinite(embeddings[:, 0])
                places += [(field.id, finding) for finding in field.objects.ids[known].tolist()]
                parts.append(embeddings[known])
        if not places:
            raise CoverslipError("The model of this case does not tell which cells look alike.")
        vectors = np.concatenate(parts, dtype=np.float32)
        vectors -= vectors.mean(axis=0)  # what all of a case's cells share, such as the stain, tells none apart
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
        return cls(np.array(places), vectors)

    def row_of(self, place: Place) -> int | None:
        rows = np.flatnonzero((self.places == place).all(axis=1))
        return int(rows[0]) if len(rows) else None

    def neighbours(self, rows: Sequence[int]) -> list[Neighbour]:
        """The most similar first. A cell is as similar as it is to the nearest of the examples in `rows`."""
        similarity = (self.vectors @ self.vectors[list(rows)].T).max(axis=1)
        nearest = np.argsort(-similarity, kind="stable")[:MOST_NEIGHBOURS]
        return [Neighbour(*self.places[row].tolist(), alike=bool(similarity[row] >= ALIKE)) for row in nearest]


def similar_to(case: ReviewedCase, examples: Sequence[Place]) -> list[Neighbour]:
    index = _index_of(case.stored)
    rows = [index.row_of(_as_the_model_knows_it(case, place)) for place in examples]
    known = [row for row in rows if row is not None]
    if not known:
        raise CoverslipError("The model saw nothing there, so it cannot compare that cell. Choose one that it marked.")
    return index.neighbours(known)


@functools.lru_cache(maxsize=1)
def _index_of(stored: StoredCase) -> EmbeddingIndex:
    return EmbeddingIndex.of(with_columns(stored.result.fields, stored.folder / COLUMNS))


def _as_the_model_knows_it(case: ReviewedCase, place: Place) -> Place:
    """A cell that the reviewer drew has no embedding, but a finding that the model made of the same cell has."""
    found = case.stored.fields[place.field].objects
    if place.finding in found.ids or not len(found):
        return place
    with case.lock:
        case.catch_up()
        drawn = case.corrections.fields.get(place.field)
        correction = drawn and drawn.objects.get(place.finding or 0)
    if not correction:
        return place
    middle = np.reshape(correction["box"], (2, 2)).mean(axis=0)
    sizes = found.boxes[:, 2:] - found.boxes[:, :2]
    off_center = (np.abs(found.centers - middle) / np.maximum(sizes, 1)).max(axis=1)
    if off_center.min() > _SAME_CELL:
        return place
    return Place(place.field, int(found.ids[off_center.argmin()]))
