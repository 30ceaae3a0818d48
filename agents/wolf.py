"""WoLF policy hill-climbing (Bowling & Veloso 2002): learns faster while it is losing.

Its policy is mixed, so unlike a τ-greedy learner it can settle in matching pennies.
"""

from typing import NamedTuple

import numpy as np

from tourney.kit import best, cell, method, uniform


class Wolf(NamedTuple):
    stream: np.ndarray
    q: np.ndarray  # each action's recent reward
    policy: np.ndarray
    average: np.ndarray  # of its policies so far
    age: np.ndarray
    haste: float

    @method
    def act(self):
        rest = uniform(self.stream)
        for action in range(len(self.policy) - 1):
            rest -= self.policy[action]
            if rest < 0:
                return action
        return len(self.policy) - 1

    @method
    def observe(self, action, percept, reward):
        self.age[0] += 1
        self.q[action] += (reward - self.q[action]) / (10 + self.age[0] / 1000)
        lead = 0.0
        for each in range(len(self.q)):
            self.average[each] += (self.policy[each] - self.average[each]) / self.age[0]
            lead += (self.policy[each] - self.average[each]) * self.q[each]
        step = (1.0 if lead > 0 else self.haste) / (1000 + self.age[0])
        greedy = best(self.stream, self.q)
        for each in range(len(self.q)):
            moved = min(step, max(self.policy[each] - 0.005 / len(self.q), 0.0))
            self.policy[each] -= moved
            self.policy[greedy] += moved


def build(seat, stream, haste=4.0):
    even = np.full(seat.n_actions, 1 / seat.n_actions)
    return Wolf(stream, np.full(seat.n_actions, 0.5), even, even.copy(), cell(), haste)
