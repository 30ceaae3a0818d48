"""Geometric discounting: V = (1 − γ) Σ γ^k r(t + k)."""

import math


def effective_horizon(gamma: float, tail: float) -> int:
    """The fewest steps H after which at most `tail` of the value remains: γ^H ≤ tail."""
    return max(1, ceiling(math.log(tail) / math.log(gamma)))


def ceiling(value: float) -> int:
    """Round up, but not for a rounding error: 10 / (0.1 · (1 − 0.8)) is 500, not 501."""
    return math.ceil(value * (1 - 1e-12))
