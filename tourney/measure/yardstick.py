"""The exact best-response gap V*(h) − V^π(h) of a seat whose opponents are all automata.

If the seat holds an automaton too, V^π is solved and the gap is known at every history.
Otherwise let δ = V*(h) − Q*(h, a) for the action chosen. The gap is E Σ γ^k δ(t + k), so over a
stretch of play its mean is that of δ / (1 − γ), up to the stretch's ends. This needs nothing
from inside the agent.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tourney.core.arrays import Floats, Ints
from tourney.games.automata import Automaton
from tourney.games.machine import JointAutomaton
from tourney.games.stage import StageGame
from tourney.planning.dynamic import optimal_values, policy_values


@dataclass(frozen=True, eq=False)
class Yardstick:
    successor: Ints  # (states, outcomes)
    figures: Floats  # (states, action chosen, 3): the gap or δ / (1 − γ); V*; uniform play's gap
    knows_policy: bool

    @classmethod
    def blank(cls, game: StageGame, seat: int) -> "Yardstick":
        """For a seat whose environment is not known."""
        stay = np.zeros((1, len(game.outcome_payoffs)), np.int64)
        return cls(stay, np.full((1, game.shape[seat], 3), np.nan), knows_policy=False)

    @property
    def is_blank(self) -> bool:
        return bool(np.isnan(self.figures[0, 0, 0]))


def yardsticks(
    game: StageGame, automata: Mapping[int, Automaton], gamma: float, noise: float
) -> list[Yardstick]:
    """One for each seat, given the seats that hold automata."""
    others = set(range(game.n_seats)) - set(automata)
    if len(others) > 1:
        return [Yardstick.blank(game, seat) for seat in range(game.n_seats)]
    joint = JointAutomaton(game, automata, noise)
    return [
        _solve(joint, seat, gamma, not others) if others <= {seat} else Yardstick.blank(game, seat)
        for seat in range(game.n_seats)
    ]


def _solve(joint: JointAutomaton, seat: int, gamma: float, knows_policy: bool) -> Yardstick:
    machine = joint.facing(seat)
    v, q = optimal_values(machine, gamma)
    uniform = policy_values(machine, gamma, np.full(q.shape, 1 / q.shape[1])).v
    figures = np.empty((*q.shape, 3))
    if knows_policy:
        figures[..., 0] = (v - policy_values(machine, gamma, joint.policy_of(seat)).v)[:, None]
    else:
        figures[..., 0] = (v[:, None] - q) / (1 - gamma)
    figures[..., 1] = v[:, None]
    figures[..., 2] = (v - uniform)[:, None]
    return Yardstick(joint.successor, figures, knows_policy)
