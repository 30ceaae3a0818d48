"""A match in progress."""

import functools
import time
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np

from tourney.core.contracts import Agent, Growing, World
from tourney.core.streams import Stream
from tourney.play.binding import BoundAgent, BoundWorld, is_compiled
from tourney.play.loop import ILLEGAL, Trace, play_steps

# Python gets control back after each stretch, which is when Ctrl-C takes effect.
_FIRST_STRETCH = 64
_LONGEST_STRETCH = 1 << 14  # its trace still fits in the processor's cache
_STRETCH_SECONDS = 0.05
_NOTHING = np.empty((0, 0), np.int64)


class IllegalAction(Exception):
    pass


class Match:
    """Plain data between stretches of play: `copy.deepcopy` gives an independent clone."""

    def __init__(
        self, world: World, agents: Sequence[Agent], noise: float, noise_stream: Stream
    ) -> None:
        if len(agents) != len(world.n_actions):
            raise ValueError(f"{len(agents)} agents cannot fill {len(world.n_actions)} seats")
        self.world = world
        self.agents = list(agents)
        self.noise = float(noise)
        self.noise_stream = noise_stream
        self.steps = 0
        self.cpu_seconds = 0.0

    def play(self, steps: int) -> Iterator[Trace]:
        """Play `steps` more steps, yielding them in stretches whose lengths mean nothing."""
        world, seats = self.world, len(self.agents)
        bound_world = BoundWorld(world)
        bound: list[BoundAgent] = []
        loop = functools.partial(
            play_steps,
            *bound_world.addresses,
            world.n_actions,
            world.percepts,
            world.rewards,
            self.noise,
            self.noise_stream,
            np.empty(seats, np.int64),
        )
        loop(_NOTHING, _NOTHING, _NOTHING.ravel())  # compiles or loads it, off the clock
        end, stretch = self.steps + steps, _FIRST_STRETCH
        while self.steps < end:
            if self._make_room() or not bound:
                bound = [BoundAgent(agent) for agent in self.agents]
                addresses = np.array([agent.addresses for agent in bound], np.int64)
            length = min(stretch, end - self.steps)
            chosen, outcomes = np.zeros((length, seats), np.int64), np.empty(length, np.int64)
            started = time.process_time()
            length = loop(addresses, chosen, outcomes)
            seconds = time.process_time() - started
            self.cpu_seconds += seconds
            self.steps += length
            if outcomes[length - 1] == ILLEGAL:
                raise self._illegal(chosen[length - 1].tolist())
            if seconds < _STRETCH_SECONDS:
                stretch = min(4 * stretch, _LONGEST_STRETCH)
            yield Trace(chosen[:length], outcomes[:length])

    def _make_room(self) -> bool:
        """Grow the agents that are full, and say whether any was."""
        grew = False
        for seat, agent in enumerate(self.agents):
            if is_compiled(agent) and hasattr(agent, "is_full") and agent.is_full():
                started = time.process_time()
                self.agents[seat] = cast(Growing, agent).grown()
                self.cpu_seconds += time.process_time() - started
                grew = True
        return grew

    def _illegal(self, chosen: list[int]) -> IllegalAction:
        limits = self.world.n_actions.tolist()
        seat = next(seat for seat, action in enumerate(chosen) if not 0 <= action < limits[seat])
        return IllegalAction(
            f"seat {seat} chose action {chosen[seat]} at step {self.steps}, "
            f"but its actions are 0 to {limits[seat] - 1}"
        )
