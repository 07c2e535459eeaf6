"""Sets that are given as chains of pairs."""

from collections.abc import Iterable


def connected(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` items, the first item that a chain of `pairs` joins it to."""
    leader = list(range(count))

    def root(item: int) -> int:
        while leader[item] != item:
            leader[item] = leader[leader[item]]
            item = leader[item]
        return item

    for pair in pairs:
        low, high = sorted(map(root, pair))
        leader[high] = low
    return [root(item) for item in range(count)]
