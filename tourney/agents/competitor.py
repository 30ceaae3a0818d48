"""What can be entered in a tournament: a recipe for a fresh agent in any seat."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from tourney.core.contracts import Agent, Seat
from tourney.core.parameters import Definition
from tourney.core.streams import Stream


@dataclass(frozen=True)
class Competitor(Definition):
    family: ClassVar[str]

    def resolved(self, seat: Seat) -> Self:
        """A copy with the defaults that depend on the seat filled in. Raises `Misfit`."""
        return self

    def build(self, seat: Seat, stream: Stream) -> Agent:
        """A fresh agent, from a resolved competitor. `stream` is its only source of chance."""
        raise NotImplementedError

    def step_seconds(self, seat: Seat) -> float:
        """Roughly what a step costs. It orders the work and never affects a result."""
        return 2e-8

    def filled(self, **defaults: Any) -> Self:
        """A copy in which these parameters get these values, unless they already have one."""
        return replace(self, **{k: v for k, v in defaults.items() if getattr(self, k) is None})
