"""Factored action-conditional CTW (Veness et al. 2011, §5.5): a model of percepts given actions.

The history is a string of bits, each action followed by its percept, high bits first. Bit i of a
percept, from 0, has a tree of its own, of depth D + i. Actions are context and never predicted.

A reward is a function of the action and the percept, so it takes no bits: the model remembers
each one that it has seen, and expects the best of those that it has not.
"""

from typing import NamedTuple

import numpy as np

from tourney.core.arrays import Floats, Words
from tourney.core.jit import kernel, method
from tourney.core.streams import Stream, uniform
from tourney.models.ctw import ContextTrees, push


def bits_for(values: int) -> int:
    return (values - 1).bit_length()


class FactoredCTW(NamedTuple):
    """A `planning.uct.Model`."""

    trees: ContextTrees
    context: Words
    real_context: Words  # without what has been imagined
    rewards: Floats  # (actions, percepts)
    action_bits: int

    @classmethod
    def empty(cls, n_actions: int, n_percepts: int, depth: int, lookahead: int) -> "FactoredCTW":
        """A model that can imagine `lookahead` steps between rewinds."""
        bits = bits_for(n_percepts)
        trees = ContextTrees.empty([depth + bit for bit in range(bits)], room=lookahead * bits)
        context = np.zeros(trees.tails.shape[1], np.uint64)
        rewards = np.ones((n_actions, n_percepts))
        return cls(trees, context, context.copy(), rewards, bits_for(n_actions))

    @method
    def update(self, action: int, percept: int, reward: float) -> float:
        """Learn from a real step. Returns the chance that the model gave to its percept."""
        self.rewards[action, percept] = reward
        push(self.context, action, self.action_bits)
        likelihood, bits = 1.0, len(self.trees.depths)
        for tree in range(bits):
            place = bits - 1 - tree
            bit = (percept >> place) & 1
            if _can_be_one(self, percept >> (place + 1), place):
                likelihood *= abs(1 - bit - self.trees.predict(tree, self.context))
                self.trees.learn(bit)
            push(self.context, bit, 1)
        self.trees.commit()
        for word in range(len(self.context)):
            self.real_context[word] = self.context[word]
        return likelihood

    @method
    def imagine(self, stream: Stream, action: int, is_last: bool) -> int:
        push(self.context, action, self.action_bits)
        percept, bits = 0, len(self.trees.depths)
        for tree in range(bits):
            bit = 0
            if _can_be_one(self, percept, bits - 1 - tree):
                bit = int(uniform(stream) < self.trees.predict(tree, self.context))
                if not is_last:  # each tree is asked once a step, so nothing would read this
                    self.trees.learn(bit)
            push(self.context, bit, 1)
            percept = 2 * percept + bit
        return percept

    @method
    def reward_for(self, action: int, percept: int) -> float:
        return float(self.rewards[action, percept])

    @method
    def rewind(self) -> None:
        self.trees.rewind()
        for word in range(len(self.context)):
            self.context[word] = self.real_context[word]

    @method
    def is_full(self) -> bool:
        return self.trees.is_full()

    def grown(self) -> "FactoredCTW":
        return self._replace(trees=self.trees.grown())


@kernel
def _can_be_one(model: FactoredCTW, higher_bits: int, place: int) -> bool:
    """A bit is certainly 0 where a 1 would spell no percept."""
    return bool((2 * higher_bits + 1) << place < model.rewards.shape[1])
