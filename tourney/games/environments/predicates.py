"""Examples of the predicate η(m, k) whose unbounded search ∃k η makes AIXI incomputable."""

import math
from collections.abc import Callable

Predicate = Callable[[int, int], bool]


def collatz(m: int, k: int) -> bool:
    """The 3m + 1 sequence from m is at 1 after k steps."""
    for _ in range(k):
        m = 3 * m + 1 if m % 2 else m // 2
    return m == 1


def composite(m: int, k: int) -> bool:
    """k is a proper divisor of m."""
    return 1 < k < m and m % k == 0


def goldbach(m: int, k: int) -> bool:
    """k and 2m − k are both prime."""
    return _is_prime(k) and _is_prime(2 * m - k)


def _is_prime(n: int) -> bool:
    return n > 1 and all(n % divisor for divisor in range(2, math.isqrt(n) + 1))


PREDICATES: dict[str, Predicate] = {p.__name__: p for p in (collatz, composite, goldbach)}
