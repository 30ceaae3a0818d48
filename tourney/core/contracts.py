"""What the match loop asks of agents and worlds.

Actions and percepts are whole numbers from 0. A seat's reward is scaled to [0, 1] and is a
function of its action and percept; in a stage game the percept is the others' joint action.

A compiled agent or world is a named tuple of numbers, arrays and such tuples, whose methods carry
`jit.method`. Its whole state is in those arrays, so `copy.deepcopy` clones it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

from tourney.core.arrays import Floats, Ints

ENDED = -1  # in the place of a percept or an outcome: the history stops here


@dataclass(frozen=True)
class Seat:
    """All that an agent is told before a match: not its opponents, the payoffs or the length."""

    actions: tuple[str, ...]
    n_percepts: int
    gamma: float
    others: tuple[int, ...]  # how many actions each other seat has; none in an environment

    @property
    def n_actions(self) -> int:
        return len(self.actions)


class Agent(Protocol):
    def act(self) -> int:
        """Choose an action."""

    def observe(self, action: int, percept: int, reward: float) -> None:
        """Learn from a step. `action` was carried out, and need not be the one chosen."""


class Growing(Agent, Protocol):
    """A compiled agent whose memory grows. Kernels cannot allocate, so the loop pauses for it."""

    def is_full(self) -> bool:
        """Whether another step might not fit."""

    def grown(self) -> Self:
        """The same agent with room for at least one more step."""


class Readings(NamedTuple):
    """What explains a learner's play so far. A compiled agent may have `readings()` to give it."""

    explored: float = math.nan  # steps
    information: float = math.nan  # bits
    posterior: Floats | None = None
    depth: float = math.nan  # that its last search reached


class World(Protocol):
    """Turns the seats' joint action into an outcome, which fixes each one's percept and reward."""

    @property
    def n_actions(self) -> Ints:
        """(seats,)"""

    @property
    def actions(self) -> Ints:
        """(outcomes, seats) What each seat is told that it did."""

    @property
    def percepts(self) -> Ints:
        """(outcomes, seats)"""

    @property
    def rewards(self) -> Floats:
        """(outcomes, seats)"""

    def step(self, joint_action: int) -> int:
        """The outcome, or ENDED. In a joint action's number the first seat's varies slowest."""
