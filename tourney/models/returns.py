"""Mixture return-predictors: one context tree for each phase and action.

Each node predicts the return's bin z by (n_z + 1/M) / (n + 1), and the tree mixes all its
prunings with the CTW prior (Willems et al. 1995): stop or split with chance ½ at every node.
The mixture's mean needs only each node's count and sum, so it costs the same for any M.

On-policy returns go stale as the policy improves. With `forget` = η > 0, all counts are
multiplied by t / (t + η) before the t-th return arrives, so that evidence from step s weighs
about (s/t)^η: the window grows with age and needs no run length. A node's odds are then also
kept within [1/t, t], so that the mixture can change its mind about which contexts matter.
"""

from typing import NamedTuple

import numpy as np

from tourney.core.arrays import Floats, Ints, Records, Words, cell, padded
from tourney.core.jit import method
from tourney.models.index import Index
from tourney.models.odds import mixed, reweigh

_NODE = np.dtype([("count", "f8"), ("total", "f8"), ("odds", "f8"), ("scale", "i8")])


class ReturnTrees(NamedTuple):
    contexts: Index  # (context, next older symbol) → context; the phases' roots come first
    nodes: Records  # (contexts, actions)
    seen: Index  # (node, bin) → position in `tallies`
    tallies: Floats
    trained: Ints  # (1,)
    unit: Floats  # (1,) what a new return counts for: it grows, rather than all counts shrinking
    bins: int
    levels: int  # symbols in a context
    forget: float

    @classmethod
    def empty(
        cls, phases: int, n_actions: int, bins: int, levels: int, forget: float
    ) -> "ReturnTrees":
        # The empty history's path is kept out of the index: no later context can equal it.
        contexts, seen = Index.empty(levels, first=phases + levels), Index.empty(levels + 1)
        nodes, tallies = np.zeros((0, n_actions), _NODE), np.zeros(0)
        return cls(
            contexts, nodes, seen, tallies, cell(), np.ones(1), bins, levels, float(forget)
        ).grown()

    def first_path(self) -> Words:
        """The path of the empty history, in phase 0."""
        end = int(self.contexts.used[0])
        return np.array([0, *range(end - self.levels, end)], np.uint64)

    @method
    def is_full(self) -> bool:
        return not (self.contexts.has_room(self.levels) and self.seen.has_room(self.levels + 1))

    def grown(self) -> "ReturnTrees":
        contexts, seen = self.contexts.with_room(self.levels), self.seen.with_room(self.levels + 1)
        nodes = padded(self.nodes, contexts.capacity())
        nodes["odds"][len(self.nodes) :] = 1
        tallies = padded(self.tallies, seen.capacity())
        return self._replace(contexts=contexts, nodes=nodes, seen=seen, tallies=tallies)

    @method
    def locate(self, phase: int, context: Ints, path: Words) -> None:
        """Fill `path` with the nodes from the phase's root down through `context`."""
        node = np.uint64(phase)
        path[0] = node
        for level in range(self.levels):
            node = self.contexts.number(int(np.int64(node)), context[level])
            path[level + 1] = node

    @method
    def mean_return(self, path: Words, action: int) -> float:
        """Q̂ = Σ z ψ(z | context, action)."""
        unit = self.unit[0]
        prior = unit * (self.bins - 1) / 2
        mean = 0.0
        for level in range(self.levels, -1, -1):
            node = self.nodes[path[level], action]
            here = (node["total"] + prior) / (node["count"] + unit)
            mean = here if level == self.levels else mixed(node["odds"], here, mean)
        return mean / self.bins

    @method
    def train(self, path: Words, action: int, z: int) -> None:
        self.trained[0] += 1
        age = float(self.trained[0])
        self.unit[0] *= 1 + self.forget / age
        unit = self.unit[0]
        chance = 0.0
        for level in range(self.levels, -1, -1):
            node = self.nodes[path[level], action]
            tally = self.seen.number(int(np.int64(path[level])) * self.nodes.shape[1] + action, z)
            here = (self.tallies[tally] + unit / self.bins) / (node["count"] + unit)
            if level == self.levels:
                chance = here
            else:
                split, chance = chance, mixed(node["odds"], here, chance)
                reweigh(node, here / split)
                if self.forget > 0:
                    node["odds"] = min(max(node["odds"], 1 / age), age)
            self.tallies[tally] += unit
            node["count"] += unit
            node["total"] += unit * z
