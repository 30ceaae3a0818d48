"""Stage games written in TOML."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from tourney.core.errors import InputError, concerning
from tourney.core.files import read_toml
from tourney.games.stage import MAX_ACTIONS, MAX_JOINT_ACTIONS, MAX_PAYOFF, MAX_SEATS, StageGame


def read_toml_game(path: Path) -> StageGame:
    entries = read_toml(path, required=("actions", "payoffs"), optional=("name",))
    with concerning(path):
        actions = _actions(entries["actions"])
        _check_payoffs(entries["payoffs"], (*map(len, actions), len(actions)), ())
        name = _name(entries.get("name", path.stem), "name")
    return StageGame(name, actions, np.array(entries["payoffs"], np.float64))


def _name(value: Any, what: str) -> str:
    name = " ".join(value.split()) if isinstance(value, str) else ""
    if not name or not name.isprintable():
        raise InputError(f"{what} must be printable text in quotes, not {value!r:.40}")
    return name


def _actions(seats: Any) -> tuple[tuple[str, ...], ...]:
    if not isinstance(seats, list) or not all(isinstance(names, list) for names in seats):
        raise InputError('actions must hold a list for each seat, as in [["a", "b"], ["a", "b"]]')
    if not 2 <= len(seats) <= MAX_SEATS:
        raise InputError(f"a game has 2 to {MAX_SEATS} seats, but actions lists {len(seats)}")
    for seat, names in enumerate(seats):
        if not 1 <= len(names) <= MAX_ACTIONS:
            raise InputError(f"a seat has 1 to {MAX_ACTIONS} actions; seat {seat} has {len(names)}")
    if (joint := math.prod(map(len, seats))) > MAX_JOINT_ACTIONS:
        raise InputError(f"{joint:,} joint actions are over the limit of {MAX_JOINT_ACTIONS:,}")
    return tuple(tuple(_name(name, "an action") for name in names) for names in seats)


def _check_payoffs(value: Any, shape: tuple[int, ...], index: tuple[int, ...]) -> None:
    depth = len(index)
    if depth == len(shape):
        if type(value) in (int, float) and abs(value) <= MAX_PAYOFF:
            return
        problem = f"must be a number within ±{MAX_PAYOFF:g}, not {value!r:.40}"
    elif isinstance(value, list) and len(value) == shape[depth]:
        for position, item in enumerate(value):
            _check_payoffs(item, shape, (*index, position))
        return
    else:
        each = "seat" if depth == len(shape) - 1 else f"action of seat {depth}"
        found = f"has {len(value)}" if isinstance(value, list) else f"is {value!r:.40}"
        problem = f"needs {shape[depth]} entries, one for each {each}, but {found}"
    raise InputError(f"payoffs{''.join(f'[{position}]' for position in index)} {problem}")
