"""τ-greedy exploration that falls with age, and so needs no run length."""

from typing import Any, NamedTuple

from tourney.core.jit import method
from tourney.core.parameters import CHANCE, Real, parameter
from tourney.core.streams import Stream, uniform


class Exploration(NamedTuple):
    """Step t, from 1, is uniformly random with chance τ(t) = max(tau, explore / (explore + t))."""

    tau: float
    explore: float

    @method
    def chance(self, steps_seen: int) -> float:
        return max(self.tau, self.explore / (self.explore + steps_seen + 1))

    @method
    def strikes(self, stream: Stream, steps_seen: int) -> bool:
        return uniform(stream) < self.chance(steps_seen)


def tau_parameter(default: float | None, rule: str = "") -> Any:
    return parameter(default, CHANCE, f"the least chance of a uniformly random action{rule}")


def explore_parameter(default: float | None, rule: str = "") -> Any:
    meaning = f"c in the chance c / (c + t) of a random action at step t; 0 leaves only tau{rule}"
    return parameter(default, Real(0, 1e12), meaning)
