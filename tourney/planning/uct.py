"""ρUCT (Veness et al. 2011, §4): Monte Carlo tree search over any model of percepts.

A simulation goes down the tree by UCB, branching on whole percepts, adds one history to it and
plays on at random to the horizon. The model learns from each imagined percept, so the search
values information as a Bayesian agent should; it is rewound after every simulation.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from tourney.core.arrays import Floats, Records
from tourney.core.jit import kernel, method
from tourney.core.streams import Stream, below, best

_HISTORY = np.dtype([("visits", "u4"), ("percept", "u4"), ("sibling", "u4")], align=True)
_CHOICE = np.dtype([("mean", "f8"), ("doubt", "f8"), ("visits", "u4"), ("child", "u4")])
_STEP = np.dtype([("history", "u4"), ("action", "u4"), ("reward", "f8")])


class Model(Protocol):
    def imagine(self, stream: Stream, action: int, is_last: bool) -> int:
        """Draw the percept that follows `action`, and learn from it unless a rewind comes next."""

    def reward_for(self, action: int, percept: int) -> float:
        """In [0, 1]."""

    def rewind(self) -> None:
        """Forget all that was imagined."""


class RhoUCT(NamedTuple):
    """The search's settings and scratch space. History 0 is the root, so 0 also means none."""

    histories: Records  # (simulations + 1,)
    choices: Records  # (simulations + 1, actions); `doubt` is 1/√visits
    line: Records  # (horizon,) the simulation under way
    bonus: Floats  # (simulations + 1,) C √(ln visits)
    reach: Floats  # (horizon,) the greatest return from each depth on
    q: Floats  # (actions,) the root's values, or −1 for an action never tried
    gamma: float

    @classmethod
    def empty(
        cls, n_actions: int, gamma: float, horizon: int, simulations: int, ucb: float
    ) -> "RhoUCT":
        return cls(
            np.zeros(simulations + 1, _HISTORY),
            np.zeros((simulations + 1, n_actions), _CHOICE),
            np.zeros(horizon, _STEP),
            ucb * np.sqrt(np.log(np.arange(simulations + 1).clip(1))),
            1 - gamma ** np.arange(horizon, 0, -1),
            np.zeros(n_actions),
            gamma,
        )

    @method
    def plan(self, model: Model, stream: Stream) -> int:
        _clear(self, np.uint64(0))
        for simulation in range(1, len(self.histories)):
            in_tree = _simulate(self, model, stream, np.uint64(simulation))
            model.rewind()
            _back_up(self, in_tree)
        for action in range(len(self.q)):
            choice = self.choices[0, action]
            self.q[action] = choice["mean"] if choice["visits"] else -1.0
        return best(stream, self.q)


@kernel
def _simulate(search: RhoUCT, model: Model, stream: Stream, spare: np.uint64) -> int:
    """Imagine one line of play. Returns how many of its actions were chosen inside the tree."""
    horizon = len(search.line)
    history, in_tree = np.uint64(0), horizon
    for depth in range(horizon):
        if depth < in_tree:
            action = _select(search, stream, history, search.reach[depth])
        else:
            action = below(stream, len(search.q))
        percept = model.imagine(stream, action, depth == horizon - 1)
        step = search.line[depth]
        step["history"], step["action"] = history, action
        step["reward"] = model.reward_for(action, percept)
        if depth + 1 < in_tree:
            history = _follow(search, history, action, percept, spare)
            if history == spare:
                in_tree = depth + 1
    return in_tree


@kernel
def _select(search: RhoUCT, stream: Stream, history: np.uint64, reach: float) -> int:
    """An untried action, drawn uniformly, or else the one with the highest upper bound."""
    n_actions, visits = len(search.q), int(search.histories[history]["visits"])
    if visits < n_actions:
        skip = below(stream, n_actions - visits)
        for action in range(n_actions):
            if search.choices[history, action]["visits"] == 0:
                if skip == 0:
                    return action
                skip -= 1
    bonus = reach * search.bonus[np.uint64(visits)]
    winner, highest = 0, -1.0
    for action in range(n_actions):
        choice = search.choices[history, action]
        bound = choice["mean"] + bonus * choice["doubt"]
        if bound > highest:
            winner, highest = action, bound
    return winner


@kernel
def _follow(
    search: RhoUCT, history: np.uint64, action: int, percept: int, spare: np.uint64
) -> np.uint64:
    """The history after this action and percept; `spare` becomes it if it is new."""
    choice = search.choices[history, np.uint64(action)]
    child = np.uint64(choice["child"])
    while child:
        if search.histories[child]["percept"] == percept:
            return child
        child = np.uint64(search.histories[child]["sibling"])
    _clear(search, spare)
    search.histories[spare]["percept"] = percept
    search.histories[spare]["sibling"], choice["child"] = choice["child"], spare
    return spare


@kernel
def _clear(search: RhoUCT, history: np.uint64) -> None:
    search.histories[history]["visits"] = 0
    for action in range(len(search.q)):
        choice = search.choices[history, action]
        choice["mean"], choice["visits"], choice["child"] = 0.0, 0, 0


@kernel
def _back_up(search: RhoUCT, in_tree: int) -> None:
    value = 0.0
    for depth in range(len(search.line) - 1, -1, -1):
        step = search.line[np.uint64(depth)]
        value = (1 - search.gamma) * step["reward"] + search.gamma * value
        if depth < in_tree:
            search.histories[step["history"]]["visits"] += 1
            choice = search.choices[step["history"], step["action"]]
            choice["visits"] += 1
            share = 1 / float(choice["visits"])
            choice["mean"] += (value - choice["mean"]) * share
            choice["doubt"] = math.sqrt(share)
