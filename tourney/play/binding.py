"""Turns agents and worlds into the addresses that the loop calls."""

from typing import Any, NamedTuple

from tourney.core.contracts import Agent, World
from tourney.core.jit import method
from tourney.core.native import ask_python, is_method, tell_python
from tourney.core.pinned import Pinned


class BoundAgent:
    """Valid while it lives, and only for this very agent: bind a clone or a grown one anew."""

    def __init__(self, agent: Agent) -> None:
        state: Any = agent
        if not is_compiled(agent):
            self._methods = agent.act, agent.observe  # keeps their ids valid
            state = _PythonAgent(*map(id, self._methods))
        self._pinned = Pinned(state)
        observe = _observe_and_ask_for_room if hasattr(state, "is_full") else _observe
        self.addresses = (
            self._pinned.address,
            self._pinned.function(_act),
            self._pinned.function(observe, int, int, float),
        )


class BoundWorld:
    def __init__(self, world: World) -> None:
        assert isinstance(world, tuple)
        self._pinned = Pinned(world)
        self.addresses = self._pinned.address, self._pinned.function(_step, int)


def is_compiled(agent: Agent) -> bool:
    return is_method(getattr(type(agent), "act", None))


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
