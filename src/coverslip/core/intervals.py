"""Confidence intervals."""

import math

Z_95 = 1.959964


def wilson(count: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval for the share `count` of `total`."""
    middle = count + Z_95**2 / 2
    spread = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4)
    low, high = (middle - spread) / (total + Z_95**2), (middle + spread) / (total + Z_95**2)
    return (low if count else 0.0), (high if count < total else 1.0)
