"""Turns agents and worlds into the addresses that the loop calls."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

import numpy as np

from tourney.core.arrays import Ints
from tourney.core.contracts import Agent, Growing, World
from tourney.core.errors import AgentError, describe_failure
from tourney.core.jit import method
from tourney.core.native import ask_python, is_compiled, tell_python
from tourney.core.pinned import Pinned
from tourney.core.pulse import agents_running
from tourney.play.loop import MARK


class BoundAgents:
    """Valid while it lives, and only for these very agents: bind clones or grown ones anew."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        self.agents = list(agents)
        self._kept: list[object] = []  # whatever an address points into
        rows = []
        for seat, agent in enumerate(agents):
            with blaming(seat):  # a user's kernels are compiled here
                rows.append(self._bind(agent))
        self.addresses: Ints = np.array(rows, np.int64)

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """Put an exception in the block down to the agent that was being called."""
        try:
            with agents_running(self.addresses[0]):
                yield
        except (Exception, SystemExit) as error:
            seat = int(self.addresses[0, MARK]) % len(self.agents)
            raise AgentError(seat, describe_failure(error)) from error

    def _bind(self, agent: Agent) -> tuple[int, int, int, int]:
        state: Any = agent
        if not is_compiled(agent):
            methods = agent.act, agent.observe
            self._kept.append(methods)
            state = _PythonAgent(*map(id, methods))
        pinned = Pinned(state)
        self._kept.append(pinned)
        observe = _observe_and_ask_for_room if hasattr(state, "is_full") else _observe
        return pinned.address, pinned.function(_act), pinned.function(observe, int, int, float), 0


@contextmanager
def blaming(seat: int) -> Iterator[None]:
    """Put an exception in the block down to this seat's agent."""
    try:
        with agents_running():
            yield
    except (Exception, SystemExit) as error:
        raise AgentError(seat, describe_failure(error)) from error


class BoundWorld:
    def __init__(self, world: World) -> None:
        assert isinstance(world, tuple)
        self._pinned = Pinned(world)
        self.state, self.step = self._pinned.address, self._pinned.function(_step, int)


def size_of(state: object) -> int:
    """The bytes that a copy of a compiled agent takes."""
    if isinstance(state, np.ndarray):
        return state.nbytes if state.flags.writeable else 0
    return sum(map(size_of, state)) if isinstance(state, tuple) else 0


def is_full(agent: Agent) -> bool:
    return is_compiled(agent) and hasattr(agent, "is_full") and agent.is_full()


def with_room(agent: Agent) -> Agent:
    return cast(Growing, agent).grown() if is_full(agent) else agent


class _PythonAgent(NamedTuple):
    """A compiled agent that hands each call on to a Python object."""

    act_id: int
    observe_id: int

    @method
    def act(self) -> int:
        return int(ask_python(self.act_id, ()))

    @method
    def observe(self, action: int, percept: int, reward: float) -> None:
        tell_python(self.observe_id, (action, percept, reward))


def _act(pointer: Any) -> int:
    return int(pointer[0].act())


def _observe(pointer: Any, action: int, percept: int, reward: float) -> int:
    pointer[0].observe(action, percept, reward)
    return 0


def _observe_and_ask_for_room(pointer: Any, action: int, percept: int, reward: float) -> int:
    agent = pointer[0]
    agent.observe(action, percept, reward)
    return int(agent.is_full())


def _step(pointer: Any, joint_action: int) -> int:
    return int(pointer[0].step(joint_action))
