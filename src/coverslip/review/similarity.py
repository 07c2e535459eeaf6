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
from coverslip.inference.judging import Judge
from coverslip.review.analysing import Analyses
from coverslip.workflows.embedding import at_scale_of, embedding_at

MOST_NEIGHBOURS = 1000
ALIKE = 0.8  # the similarity from which a cell is offered for the same correction


@dataclass(frozen=True)
class Neighbour:
    field: int
    id: int
    alike: bool


@dataclass(frozen=True, eq=False)
class EmbeddingIndex:
    places: np.ndarray  # (n, 2): each row's field id and finding id
    vectors: np.ndarray  # (n, length): of length 1, so that a dot product is a cosine
    mean: np.ndarray  # taken off first: what all of a case's cells share, such as the stain, tells none apart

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
        mean = vectors.mean(axis=0)
        vectors -= mean
        return cls(np.array(places), _of_length_one(vectors), mean)

    def vector_of(self, place: Place) -> np.ndarray | None:
        rows = np.flatnonzero((self.places == place).all(axis=1))
        return self.vectors[rows[0]] if len(rows) else None

    def vector_for(self, embedding: np.ndarray) -> np.ndarray:
        """For a cell that is not in the index."""
        return _of_length_one(embedding - self.mean)

    def neighbours(self, examples: np.ndarray) -> list[Neighbour]:
        """The most similar first. A cell is as similar as it is to the nearest of the vectors `examples`."""
        similarity = (self.vectors @ examples.T).max(axis=1)
        nearest = np.argsort(-similarity, kind="stable")[:MOST_NEIGHBOURS]
        places = self.places[nearest].tolist()
        alike = (similarity[nearest] >= ALIKE).tolist()
        return [Neighbour(field, finding, is_alike) for (field, finding), is_alike in zip(places, alike, strict=True)]


class SimilarCells:
    """Keeps what it has worked out for the last case that it was asked about."""

    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._index_of = functools.lru_cache(maxsize=1)(_index_of)
        self._judge_of = functools.lru_cache(maxsize=1)(self._judge_at_scale)

    def to(self, case: ReviewedCase, examples: Sequence[Place]) -> list[Neighbour]:
        index = self._index_of(case.stored)
        vectors = []
        for place in examples:
            vector = index.vector_of(place)
            vectors.append(index.vector_for(self._embedding_of_drawn(case, place)) if vector is None else vector)
        return index.neighbours(np.array(vectors))

    def _embedding_of_drawn(self, case: ReviewedCase, place: Place) -> np.ndarray:
        case.catch_up()
        [field] = [field for field in case.fields() if field.id == place.field]
        centers = field.objects.centers[field.objects.ids == place.finding]
        if not len(centers):
            raise CoverslipError("That cell is no longer marked. Choose another.")
        return embedding_at(case.stored, self._judge_of(case.stored), field, centers[0])

    def _judge_at_scale(self, stored: StoredCase) -> Judge:
        try:
            return at_scale_of(stored, self._analyses.judge_as_before(stored.result))
        except CoverslipError as error:
            raise CoverslipError(
                f'To compare a cell that you drew, the model "{stored.result.model_name}" must be among this '
                "folder's models. Choose a cell that the model marked."
            ) from error


def _index_of(stored: StoredCase) -> EmbeddingIndex:
    return EmbeddingIndex.of(with_columns(stored.result.fields, stored.folder / COLUMNS))


def _of_length_one(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)
