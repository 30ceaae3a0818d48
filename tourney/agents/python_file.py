"""Users' own agents: a file with one plain Python class that has `act` and `observe`."""

import inspect
import random
from dataclasses import dataclass
from typing import Any

import numpy as np

from tourney.agents.competitor import Competitor
from tourney.core.contracts import Agent, Seat
from tourney.core.errors import InputError
from tourney.core.parameters import Domain, Flag, Real, Text, Whole, read, spell
from tourney.core.specs import look_up
from tourney.core.streams import Stream
from tourney.core.user_code import UserCode
from tourney.games.briefing import Briefing

_SUPPLIED = ("seat", "rng")
_DOMAINS: dict[type, Domain] = {bool: Flag(), int: Whole(), float: Real(), str: Text()}


@dataclass(frozen=True)
class PythonFile(Competitor):
    code: UserCode
    values: tuple[tuple[str, Any], ...]

    @property
    def spec(self) -> str:
        return spell(str(self.code), dict(self.values))

    def build(self, seat: Briefing, stream: Stream) -> Agent:
        rng = np.random.default_rng(stream)
        # An agent that draws from the global generators must replay from a seed as well.
        random.seed(rng.bytes(16))
        np.random.seed(rng.integers(2**32))  # noqa: NPY002
        # Each agent gets a module of its own, so that no state outlives it or reaches its copy.
        agent_class = _load_class(self.code)
        wanted = inspect.signature(agent_class).parameters
        supplied = {k: v for k, v in zip(_SUPPLIED, (seat.public, rng), strict=True) if k in wanted}
        agent: Agent = agent_class(**supplied, **dict(self.values))
        return agent

    def step_seconds(self, seat: Seat) -> float:
        return 2e-6


def read_python_agent(code: UserCode, arguments: dict[str, str]) -> PythonFile:
    signature = inspect.signature(_load_class(code))
    named = {
        name: item
        for name, item in signature.parameters.items()
        if name not in _SUPPLIED and item.kind not in (item.VAR_POSITIONAL, item.VAR_KEYWORD)
    }
    if lacking := [name for name, item in named.items() if item.default is item.empty]:
        raise InputError(f"{lacking[0]} needs a default: only seat and rng are supplied")
    settable = {name: item for name, item in named.items() if _kind(item) in _DOMAINS}
    values = {name: item.default for name, item in settable.items()}
    for key, text in arguments.items():
        item = look_up(key, named, "parameter")
        if item.name not in settable:
            raise InputError(f"to set {item.name}, annotate it as int, float, bool or str")
        values[item.name] = read(_DOMAINS[_kind(item)], item.name, text)
    return PythonFile(code, tuple(values.items()))


def _kind(item: inspect.Parameter) -> type:
    """A parameter's type: its annotation if that is a plain one, else its default's."""
    annotated = (kind for kind in _DOMAINS if item.annotation in (kind, kind.__name__))
    return next(annotated, type(item.default))


def _load_class(code: UserCode) -> Any:
    module = code.load()
    classes = {
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and value.__module__ == module.__name__
        and all(callable(getattr(value, name, None)) for name in ("act", "observe"))
    }
    classes -= {base for value in classes for base in value.__mro__[1:]}
    if len(classes) != 1:
        raise InputError(f"expected one class with act and observe, but found {len(classes)}")
    return classes.pop()
