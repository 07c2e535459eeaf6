"""A case's fields in blocks, so that after an edit only one block of a slide's 50,000 fields is summed up again."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from coverslip.core.field import Field

Answer = TypeVar("Answer")
Key = TypeVar("Key", bound=Hashable)

BLOCK = 512  # fields


class Block:
    """Some fields, with all that has been worked out from them."""

    def __init__(self, fields: list[Field]) -> None:
        self.fields = fields
        self._answers: dict[Hashable, tuple[object, Any]] = {}

    def once(self, work: Callable[..., Answer], *given: object) -> Answer:
        """`work(self, *given)`. It must depend on nothing else, so no function here may be a closure."""
        key = tuple(map(_identity, (work, *given)))
        if key not in self._answers:
            self._answers[key] = given, work(self, *given)  # `given` is kept, so that its ids stay its own
        return self._answers[key][1]


class Fields(list[Field]):
    """A list that is never changed. The blocks that it shares with `earlier` keep their answers.

    area = Fields(edited, earlier).where(lambda field: field.reason is None).total(lambda field: field.area)
    """

    def __init__(self, fields: Iterable[Field] = (), earlier: Fields | None = None) -> None:
        super().__init__(fields)
        self.blocks = [Block(self[start : start + BLOCK]) for start in range(0, len(self), BLOCK)]
        for index, (old, new) in enumerate(zip(earlier.blocks if earlier else [], self.blocks, strict=False)):
            if old.fields == new.fields:
                self.blocks[index] = old

    @classmethod
    def of(cls, fields: Sequence[Field]) -> Fields:
        return fields if isinstance(fields, Fields) else cls(fields)

    def __reduce__(self) -> tuple[type, tuple[list[Field]]]:
        return Fields, (list(self),)

    def by_block(self, work: Callable[..., Answer], *given: object) -> list[Answer]:
        return [block.once(work, *given) for block in self.blocks]

    def where(self, test: Callable[[Field], bool]) -> Fields:
        chosen = Fields()
        chosen.blocks = [block for block in self.by_block(_where, test) if block.fields]
        chosen.extend(itertools.chain.from_iterable(block.fields for block in chosen.blocks))
        return chosen

    def total(self, measure: Callable[[Field], float]) -> float:
        return float(sum(self.by_block(_total, measure)))

    def how_many(self, test: Callable[[Field], bool]) -> int:
        return self.tally(test)[True]

    def tally(self, key: Callable[[Field], Key]) -> Counter[Key]:
        return added(self.by_block(_tally, key))


def added(tallies: Iterable[dict[Key, int]]) -> Counter[Key]:
    total: Counter[Key] = Counter()
    for tally in tallies:
        total.update(tally)
    return total


def _where(block: Block, test: Callable[[Field], bool]) -> Block:
    return Block(list(filter(test, block.fields)))


def _total(block: Block, measure: Callable[[Field], float]) -> float:
    return sum(map(measure, block.fields))


def _tally(block: Block, key: Callable[[Field], Key]) -> Counter[Key]:
    return Counter(map(key, block.fields))


def _identity(value: Any) -> Hashable:
    """A lambda is a new object each time, with the same code."""
    if getattr(value, "__closure__", None):
        raise TypeError(f"{value} is a closure")
    return id(getattr(value, "__code__", value))
