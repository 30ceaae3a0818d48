"""Independent copies of agents and worlds, with luck of their own."""

import io
import itertools
import pickle
import random
import types
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from tourney.core.errors import CannotCopy
from tourney.core.streams import Stream

State = TypeVar("State")


def fork(state: State, stream: Stream) -> State:
    """A copy that draws from `stream` from now on. Tables that cannot change are shared."""
    if isinstance(state, tuple) and hasattr(state, "_fields"):
        parts = zip(state._fields, state, strict=True)
        forked = (stream if name == "stream" else fork(part, stream) for name, part in parts)
        return cast(State, type(state)(*forked))
    if isinstance(state, np.ndarray):
        return cast(State, state.copy() if state.flags.writeable else state)
    if isinstance(state, int | float):
        return state
    return copier(state)(stream)


def copier(original: State) -> Callable[[Stream], State]:
    """Makes copies of a plain Python object as it is now, with every generator in it reseeded.

    They go through pickle, in memory, which copies a long history far faster than `deepcopy`.
    """
    shared: list[object] = []

    class Pickler(pickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, np.random.Generator | random.Random):
                return _supplied, (-1 if isinstance(value, np.random.Generator) else -2,)
            # A user's classes and functions cannot be found again by name.
            if value is not _supplied and isinstance(
                value, type | types.FunctionType | types.ModuleType
            ):
                shared.append(value)
                return _supplied, (len(shared) - 1,)
            return NotImplemented

    pickled = io.BytesIO()
    try:
        Pickler(pickled, pickle.HIGHEST_PROTOCOL).dump(original)
    except (TypeError, pickle.PicklingError, RecursionError) as error:
        raise CannotCopy(f"it cannot be copied: {error}") from None

    def copy(stream: Stream) -> State:
        made = itertools.count()

        def supply(number: int) -> object:
            if number >= 0:
                return shared[number]
            rng = np.random.default_rng([*stream.tolist(), next(made)])
            return rng if number == -1 else random.Random(rng.bytes(16))

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                return supply if name == _supplied.__name__ else super().find_class(module, name)

        return cast(State, Unpickler(io.BytesIO(pickled.getvalue())).load())

    return copy


def _supplied(number: int) -> None:
    """Stands, in a pickle, for a shared object or a new generator."""
