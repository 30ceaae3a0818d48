"""The periodically augmented history of AIQI (Kim & Lee).

    R(t, H) = (1 − γ) Σ_{k < H} γ^k r(t + k)        z(t) = ⌊M R(t, H)⌋ / M

At step t the history reads … a(t−N) z(t−N) e(t−N) … a(t−1) e(t−1): a return stands only at the
steps i ≡ t (mod N). Since N ≥ H, every return in it is already complete.
"""

from typing import NamedTuple

import numpy as np

from tourney.core.arrays import Floats, Ints, Records, cell
from tourney.core.jit import method

_STEP = np.dtype([("action", "i8"), ("percept", "i8"), ("z", "i8"), ("reward", "f8")])
_BEFORE_THE_START = -1


class AugmentedHistory(NamedTuple):
    """Only as much of it as contexts and returns need. Steps count from 0."""

    steps: Records  # a ring, with a power of two for its length
    length: Ints  # (1,)
    context: Ints  # (levels,) the last `depth` steps, newest symbol first; 0 is before the start
    weights: Floats  # (H,) M (1 − γ) γ^k
    period: int
    depth: int
    bins: int

    @classmethod
    def empty(
        cls, gamma: float, horizon: int, period: int, bins: int, depth: int
    ) -> "AugmentedHistory":
        steps = np.full(1 << max(horizon, depth).bit_length(), _BEFORE_THE_START, _STEP)
        context = np.zeros(2 * depth + depth // period, np.int64)
        weights = bins * (1 - gamma) * gamma ** np.arange(horizon)
        return cls(steps, cell(), context, weights, period, depth, bins)

    @method
    def slot(self, step: int) -> np.uint64:
        return np.uint64(step & (len(self.steps) - 1))

    @method
    def append(self, action: int, percept: int, reward: float) -> int:
        """Add a step. Returns the step whose return it completes, which is negative at first."""
        now = self.length[0]
        step = self.steps[self.slot(now)]
        step["action"], step["percept"], step["reward"] = action, percept, reward
        self.length[0] = now + 1
        completed = int(now + 1 - len(self.weights))
        if completed >= 0:
            scaled = 1e-9  # so that rounding cannot drop a return on a bin's edge to the bin below
            for k in range(len(self.weights)):
                scaled += self.weights[k] * self.steps[self.slot(completed + k)]["reward"]
            self.steps[self.slot(completed)]["z"] = min(int(scaled), self.bins - 1)
        self.read_context()
        return completed

    @method
    def read_context(self) -> None:
        level, next_return = 0, self.period
        for back in range(1, self.depth + 1):
            step = self.steps[self.slot(self.length[0] - back)]
            self.context[level] = step["percept"] - _BEFORE_THE_START
            if back == next_return:
                level, next_return = level + 1, next_return + self.period
                self.context[level] = step["z"] - _BEFORE_THE_START
            self.context[level + 1] = step["action"] - _BEFORE_THE_START
            level += 2
