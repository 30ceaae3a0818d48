"""Users' own agents: a file with one plain Python class that has `act` and `observe`."""

import hashlib
import inspect
import random
import sys
import types
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tourney.agents.competitor import Competitor
from tourney.core.contracts import Agent, Seat
from tourney.core.errors import InputError, describe_failure
from tourney.core.parameters import Domain, Flag, Real, Text, Whole, read, spell
from tourney.core.specs import look_up
from tourney.core.streams import Stream, generator

_SUPPLIED = ("seat", "rng")
_DOMAINS: dict[type, Domain] = {bool: Flag(), int: Whole(), float: Real(), str: Text()}


@dataclass(frozen=True)
class PythonFile(Competitor):
    """Holds the code itself, so that an edit during a run cannot change who is playing."""

    family = "user's agent"
    path: str
    code: str
    values: tuple[tuple[str, Any], ...]

    @property
    def spec(self) -> str:
        return spell(
            f"python-{hashlib.sha256(self.code.encode()).hexdigest()[:16]}", dict(self.values)
        )

    def build(self, seat: Seat, stream: Stream) -> Agent:
        rng = generator(stream)
        # An agent that draws from the global generators must replay from a seed as well.
        random.seed(rng.bytes(16))
        np.random.seed(rng.integers(2**32))  # noqa: NPY002
        # Each agent gets a module of its own, so that no state outlives it or reaches its copy.
        agent_class = _load_class(self.path, self.code)
        wanted = inspect.signature(agent_class).parameters
        supplied = {k: v for k, v in zip(_SUPPLIED, (seat, rng), strict=True) if k in wanted}
        agent: Agent = agent_class(**supplied, **dict(self.values))
        return agent

    def step_seconds(self, seat: Seat) -> float:
        return 2e-6


def read_python_agent(path: Path, code: str, arguments: dict[str, str]) -> PythonFile:
    signature = inspect.signature(_load_class(str(path), code))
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
        item = look_up(key, settable, "parameter")
        values[item.name] = read(_DOMAINS[_kind(item)], item.name, text)
    return PythonFile(str(path), code, tuple(values.items()))


def _kind(item: inspect.Parameter) -> type:
    """A parameter's type: its annotation if that is a plain one, else its default's."""
    annotated = (kind for kind in _DOMAINS if item.annotation in (kind, kind.__name__))
    return next(annotated, type(item.default))


def _load_class(path: str, code: str) -> Any:
    module = types.ModuleType(f"tourney_user_{Path(path).stem}")
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses and pickle look classes up there
    try:
        exec(compile(code, path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"loading it raised {describe_failure(error)}") from None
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
