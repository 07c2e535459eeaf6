"""Sets that are given as chains of pairs."""

from collections.abc import Iterable

import numpy as np


def connected(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` items, the first item that a chain of `pairs` joins it to."""
    links = np.array(list(pairs), dtype=np.intp)
    if not len(links):  # the usual case in an analysis, which then need not wait for SciPy to load
        return list(range(count))
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(links)), (links[:, 0], links[:, 1])), shape=(count, count))
    _, components = connected_components(graph, directed=False)
    _, first_items = np.unique(components, return_index=True)
    return first_items[components].tolist()
