"""Execution noise: with chance `noise`, a uniformly drawn different action is carried out."""

from tourney.core.jit import kernel
from tourney.core.streams import Stream, below, uniform


@kernel
def carried_out(stream: Stream, chosen: int, n_actions: int, noise: float) -> int:
    if noise > 0 and n_actions > 1 and uniform(stream) < noise:
        other = below(stream, n_actions - 1)
        return other + (other >= chosen)
    return chosen


@kernel
def noise_shares(n_actions: int, noise: float) -> tuple[float, float]:
    """(kept, spread), such that P(b is carried out | a is chosen) = kept · [a = b] + spread."""
    spread = noise / (n_actions - 1) if n_actions > 1 else 0.0
    return 1 - spread * n_actions, spread
