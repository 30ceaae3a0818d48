"""Sums over batches of play, kept up as the stretches arrive."""

import numpy as np

from tourney.core.arrays import Floats, Ints, cell
from tourney.core.jit import entry
from tourney.play.loop import Trace

PAYOFF, GAP, OPTIMAL_VALUE, RANDOM_GAP = range(4)


class Tally:
    """One seat's payoffs, and the three figures of a `Yardstick` at the histories it meets."""

    def __init__(
        self, seat: int, batch_ends: Ints, payoffs: Floats, successor: Ints, figures: Floats
    ) -> None:
        self.sums = np.zeros((len(batch_ends), 4))
        self._fixed = seat, batch_ends, payoffs, successor, figures
        self._steps = 0
        self._state = cell()

    def add(self, trace: Trace) -> None:
        _add(*trace, self._steps, *self._fixed, self._state, self.sums)
        self._steps += len(trace.outcomes)


@entry
def _add(
    chosen: Ints,
    outcomes: Ints,
    earlier_steps: int,
    seat: int,
    batch_ends: Ints,
    payoffs: Floats,
    successor: Ints,
    figures: Floats,
    last_state: Ints,
    sums: Floats,
) -> None:
    state, start = np.uint64(last_state[0]), 0
    for batch in range(len(batch_ends)):
        end = min(batch_ends[batch] - earlier_steps, len(outcomes))
        if end <= start:
            continue
        # Carrying on from the stored sums makes them independent of where stretches end.
        payoff, gap = sums[batch, PAYOFF], sums[batch, GAP]
        value, random_gap = sums[batch, OPTIMAL_VALUE], sums[batch, RANDOM_GAP]
        for step in range(np.uint64(start), np.uint64(end)):
            action, outcome = np.uint64(chosen[step, seat]), np.uint64(outcomes[step])
            payoff += payoffs[outcome, seat]
            gap += figures[state, action, 0]
            value += figures[state, action, 1]
            random_gap += figures[state, action, 2]
            state = np.uint64(successor[state, outcome])
        sums[batch, PAYOFF], sums[batch, GAP] = payoff, gap
        sums[batch, OPTIMAL_VALUE], sums[batch, RANDOM_GAP] = value, random_gap
        start = end
    last_state[0] = state
