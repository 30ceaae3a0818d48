"""Mixture return-predictors: one context tree for each phase and action.

Each node predicts the return's bin z by (n_z + 1/M) / (n + 1), and the tree mixes all its
prunings under the CTW prior (Willems et al. 1995): stop or split with chance ½ at every node.
The mixture's mean needs only each node's count and sum, so it costs the same for any M.

The plain mixture is Bayesian: a pruning's weight is the chance that it gave to the returns.
It must pay for learning M − 1 numbers a node before it will split, though only the mean is used,
and it locks in on returns from policies long abandoned. A `tracking` mixture differs twice:

- A node is scored on its mean m alone, by exp(−(z − m)² / 2σ²), where σ² is the mixture's own
  mean squared error so far.
- After t returns a node's odds are kept within [1/t, t], so that it can always change its mind.

With `forget` = η, all counts are multiplied by t / (t + η) before the t-th return is added.
Evidence from step s then weighs about (s/t)^η: the window grows with age and needs no run length.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tourney.core.arrays import Floats, Ints, Records, Words, padded
from tourney.core.jit import kernel, method
from tourney.models.index import Index
from tourney.models.odds import mixed, reweigh

_NODE = np.dtype([("count", "f8"), ("total", "f8"), ("odds", "f8"), ("scale", "i8")])
# `unit` is what a new return counts for: it grows, in the place of all older counts shrinking.
_TOTALS = np.dtype([("age", "f8"), ("unit", "f8"), ("count", "f8"), ("squares", "f8")])
_WORST_SCORE = 50.0  # keeps an outlier's likelihood from underflowing
_LONGEST_ROW, _FIRST_BYTES = 32, 3_000_000


class ReturnTrees(NamedTuple):
    contexts: Index  # (context, next older symbol) → context; the phases' roots come first
    nodes: Records  # (contexts, actions)
    seen: Index  # (node, bin) → position in `tallies`; for plain mixtures with many bins
    tallies: Floats  # plain mixtures only
    row: int  # with few bins, each node has this many tallies side by side; otherwise 0
    totals: Records  # (1,)
    bins: int
    levels: int  # symbols in a context
    forget: float
    tracking: int
    most_bytes: int
    is_capped: int  # then a path ends at the deepest node that there is

    @classmethod
    def empty(
        cls,
        phases: int,
        n_actions: int,
        bins: int,
        levels: int,
        forget: float,
        tracking: bool,
        most_bytes: int = 2**62,
        possible_bins: int | None = None,
        possible_contexts: int = 0,
    ) -> "ReturnTrees":
        """The last two only save time: how many bins, from 0, and contexts can ever occur."""
        row = possible_bins or bins
        row = 0 if tracking or row > _LONGEST_ROW else row
        each = 32 + n_actions * (_NODE.itemsize + 8 * row)  # bytes
        expected = min(possible_contexts, min(most_bytes // 2, _FIRST_BYTES) // each)
        # The empty history's path is kept out of the index: no later context can equal it.
        contexts = Index.empty(max(levels + 1, expected), first=phases + levels)
        seen = Index.empty(levels + 1, first=1)
        nodes, totals = np.zeros((0, n_actions), _NODE), np.array([(0, 1, 0, 0)], _TOTALS)
        settings = bins, levels, float(forget), int(tracking), most_bytes, 0
        return cls(contexts, nodes, seen, np.zeros(0), row, totals, *settings)._with(contexts, seen)

    def first_path(self) -> Words:
        """The path of the empty history, in phase 0."""
        end = int(self.contexts.used[0])
        return np.array([0, *range(end - self.levels, end)], np.uint64)

    @method
    def is_full(self) -> bool:
        room = self.levels + 1
        return not (self.is_capped or (self.contexts.has_room(room) and self.seen.has_room(room)))

    def grown(self) -> "ReturnTrees":
        room, by_node = self.levels + 1, self.tallies.nbytes if self.row else 0
        sizes = (
            (self.contexts, self.nodes.nbytes + by_node),
            (self.seen, self.tallies.nbytes - by_node),
        )
        doubled = sum((i.slots.nbytes + size) * (2 - i.has_room(room)) for i, size in sizes)
        if doubled > self.most_bytes:
            return self._replace(is_capped=1)
        return self._with(self.contexts.with_room(room), self.seen.with_room(room))

    def _with(self, contexts: Index, seen: Index) -> "ReturnTrees":
        nodes = padded(self.nodes, contexts.capacity())
        nodes["odds"][len(self.nodes) :] = 1
        tallies = padded(self.tallies, nodes.size * self.row or seen.capacity())
        return self._replace(contexts=contexts, nodes=nodes, seen=seen, tallies=tallies)

    @method
    def locate(self, phase: int, context: Ints, path: Words) -> None:
        """Fill `path` with the nodes from the phase's root down through `context`."""
        if self.is_capped:
            return self.look_up(phase, context, path)
        node = np.uint64(phase)
        path[0] = node
        for level in range(self.levels):
            node = self.contexts.number(int(np.int64(node)), context[level])
            path[level + 1] = node

    @method
    def look_up(self, phase: int, context: Ints, path: Words) -> None:
        """`locate`, without changing anything: a blank node stands in for those not yet made."""
        blank = len(self.nodes) - 1  # never used, for there is always room to spare
        node = phase
        path[0] = node
        for level in range(self.levels):
            node = self.contexts.find(node, context[level]) or blank
            path[level + 1] = node

    @method
    def mean_return(self, path: Words, action: int) -> float:
        """Q̂ = Σ z ψ(z | context, action)."""
        leaf = _leaf(self, path)
        mean = _mean(self, self.nodes[path[leaf], action])
        for level in range(leaf - 1, -1, -1):
            node = self.nodes[path[np.uint64(level)], np.uint64(action)]
            mean = mixed(node["odds"], _mean(self, node), mean)
        return mean / self.bins

    @method
    def train(self, path: Words, action: int, z: int) -> None:
        totals = self.totals[0]
        totals["age"] += 1
        totals["unit"] *= 1 + self.forget / totals["age"]
        if self.tracking:
            _reweigh_by_mean(self, path, action, z)
        else:
            _reweigh_by_chance(self, path, action, z)
        for level in range(_leaf(self, path) + 1):
            node = self.nodes[path[np.uint64(level)], np.uint64(action)]
            node["count"] += totals["unit"]
            node["total"] += totals["unit"] * z


@kernel
def _leaf(trees: ReturnTrees, path: Words) -> int:
    level = trees.levels
    while trees.is_capped and path[level] == len(trees.nodes) - 1:
        level -= 1
    return level


@kernel
def _mean(trees: ReturnTrees, node: Any) -> float:
    unit = trees.totals[0]["unit"]
    return float((node["total"] + unit * (trees.bins - 1) / 2) / (node["count"] + unit))


@kernel
def _reweigh_by_chance(trees: ReturnTrees, path: Words, action: int, z: int) -> None:
    unit, below, leaf = trees.totals[0]["unit"], 0.0, _leaf(trees, path)
    prior = unit / trees.bins
    for level in range(leaf, -1, -1):
        node = trees.nodes[path[np.uint64(level)], np.uint64(action)]
        owner = int(np.int64(path[level])) * trees.nodes.shape[1] + action
        if trees.row:
            tally = np.uint64(owner * trees.row + z)
        elif trees.is_capped:
            tally, trees.tallies[0] = np.uint64(trees.seen.find(owner, z)), 0.0
        else:
            tally = trees.seen.number(owner, z)
        here = (trees.tallies[tally] + prior) / (node["count"] + unit)
        trees.tallies[tally] += unit
        if level == leaf:
            below = here
        else:
            ratio, below = here / below, mixed(node["odds"], here, below)
            reweigh(node, ratio)


@kernel
def _reweigh_by_mean(trees: ReturnTrees, path: Words, action: int, z: int) -> None:
    totals = trees.totals[0]
    unit, age = totals["unit"], totals["age"]
    # σ² starts from one return's worth of the variance of a uniform bin.
    sharpness = (totals["count"] + unit) / (2 * (totals["squares"] + unit * trees.bins**2 / 12))
    mean, below, leaf = 0.0, 0.0, _leaf(trees, path)
    for level in range(leaf, -1, -1):
        node = trees.nodes[path[np.uint64(level)], np.uint64(action)]
        own = _mean(trees, node)
        here = math.exp(-min(sharpness * (z - own) ** 2, _WORST_SCORE))
        if level == leaf:
            mean, below = own, here
        else:
            odds = node["odds"]
            node["odds"] = min(max(odds * here / below, 1 / age), age)
            mean, below = mixed(odds, own, mean), mixed(odds, here, below)
    totals["count"] += unit
    totals["squares"] += unit * ((z - mean) ** 2 + 1 / 12)  # a bin's own width is never known
