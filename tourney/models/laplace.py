"""A Markov opponent, predicted by Laplace's rule from the last joint action."""

from typing import NamedTuple

import numpy as np

from tourney.core.arrays import Floats, Ints, cell, frozen
from tourney.core.jit import method
from tourney.models.protocol import NO_KEY, Needs, all_percepts


class LaplaceMarkov(NamedTuple):
    """Enough of a `Model` for expectimax over rewards."""

    counts: Ints  # (last steps + 1, percepts + 1) the last row is the start, the last column sums
    line: Ints  # (lookahead + 1, 2) the row now and after each imagined step, and that percept
    depth: Ints  # (1,)
    rewards: Floats  # (actions, percepts)

    @classmethod
    def empty(cls, rewards: Floats, lookahead: int) -> "LaplaceMarkov":
        counts = np.ones((rewards.size + 1, rewards.shape[1] + 1), np.int64)
        counts[:, -1] = rewards.shape[1]
        return cls(counts, np.full((lookahead + 1, 2), rewards.size), cell(), frozen(rewards))

    @property
    def width(self) -> int:
        return int(self.rewards.shape[1])

    @method
    def update(self, action: int, percept: int, reward: float) -> float:
        chance, _ = self.advance(action, percept, Needs(False, True, True))
        self.line[0, 0], self.depth[0] = self.line[1, 0], 0
        return chance

    @method
    def prepare(self) -> None:
        pass

    @method
    def candidates(self, action: int, percepts: Ints) -> int:
        return all_percepts(percepts, self.rewards.shape[1])

    @method
    def advance(self, action: int, percept: int, needs: Needs) -> tuple[float, float]:
        counts = self.counts[self.line[self.depth[0], 0]]
        chance = counts[percept] / counts[-1]
        counts[percept] += 1
        counts[-1] += 1
        self.depth[0] += 1
        self.line[self.depth[0], 0] = action * self.rewards.shape[1] + percept
        self.line[self.depth[0], 1] = percept
        return float(chance), 0.0

    @method
    def retreat(self) -> None:
        percept = self.line[self.depth[0], 1]
        self.depth[0] -= 1
        counts = self.counts[self.line[self.depth[0], 0]]
        counts[percept] -= 1
        counts[-1] -= 1

    @method
    def rewind(self) -> None:
        while self.depth[0]:
            self.retreat()

    @method
    def reward_for(self, action: int, percept: int) -> float:
        return float(self.rewards[action, percept])

    @method
    def endurance(self) -> float:
        return 1.0

    @method
    def key(self) -> np.uint64:
        return NO_KEY

    @method
    def effort(self) -> int:
        return 5

    @method
    def is_full(self) -> bool:
        return False
