"""Stage games written in TOML."""

import math
import tomllib
from pathlib import Path
from typing import Any

import numpy as np

from tourney.core.errors import InputError
from tourney.core.files import read_user_file
from tourney.core.specs import look_up
from tourney.games.stage import MAX_ACTIONS, MAX_JOINT_ACTIONS, MAX_PAYOFF, MAX_SEATS, StageGame

_KEYS = {key: key for key in ("name", "actions", "payoffs")}


def read_toml_game(path: Path) -> StageGame:
    text = read_user_file(path)
    try:
        return _game(tomllib.loads(text), path.stem)
    except (ValueError, RecursionError) as error:  # ours and tomllib's
        raise InputError(f"{path}: {error}") from None


def _game(document: dict[str, Any], stem: str) -> StageGame:
    entries = {look_up(key, _KEYS, "key"): value for key, value in document.items()}
    if len(entries) < len(document):
        raise InputError(f"a key is given twice among {', '.join(document)}")
    for key in ("actions", "payoffs"):
        if key not in entries:
            raise InputError(f"the key {key!r} is missing")
    actions = _actions(entries["actions"])
    _check_payoffs(entries["payoffs"], (*map(len, actions), len(actions)), ())
    name = _name(entries.get("name", stem), "name")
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
