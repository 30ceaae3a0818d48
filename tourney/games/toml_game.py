"""Stage games written in TOML."""

from pathlib import Path
from typing import Any

import numpy as np

from tourney.core.errors import InputError, concerning
from tourney.core.specs import printable
from tourney.core.toml import read_toml
from tourney.games.stage import MAX_PAYOFF, StageGame, action_names


def read_toml_game(path: Path) -> StageGame:
    entries = read_toml(path, required=("actions", "payoffs"), optional=("name",))
    with concerning(path):
        actions = action_names(entries["actions"])
        _check_payoffs(entries["payoffs"], (*map(len, actions), len(actions)), ())
        name = printable(entries.get("name", path.stem), "name")
    return StageGame(name, actions, np.array(entries["payoffs"], np.float64))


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
