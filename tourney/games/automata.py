"""Stochastic automata: each state gives chances of actions, and what was played moves it on.

Every seat sees the actions that were carried out, so an automaton's state is a function of the
public history. Nothing is hidden, and a solver that uses the state is not peeking.
"""

from dataclasses import dataclass

from tourney.core.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Automaton:
    """Starts in state 0."""

    states: tuple[str, ...]
    policy: Floats  # (states, actions)
    successor: Ints  # (states, own action carried out, percept)

    @property
    def is_deterministic(self) -> bool:
        return bool((self.policy.max(axis=1) == 1).all())
