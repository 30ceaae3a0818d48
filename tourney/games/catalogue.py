"""From a spec to a game or an environment."""

from dataclasses import replace
from pathlib import Path

from tourney.core.errors import InputError, concerning
from tourney.core.parameters import define
from tourney.core.specs import Spec, parse_spec
from tourney.core.workspace import Shelf

# Defining a named game or environment is what lists it.
from tourney.games import pricing  # noqa: F401
from tourney.games.builtin import BuiltInGame
from tourney.games.environments import hardness, mazes, paradoxes, parlour, shadows, tigers  # noqa: F401
from tourney.games.environments.base import Environment
from tourney.games.environments.files import (
    from_class,
    read_python_environment,
    read_toml_environment,
)
from tourney.games.nfg import read_nfg
from tourney.games.stage import StageGame
from tourney.games.toml_game import read_toml_game

GAMES = BuiltInGame.by_name()
ENVIRONMENTS = dict(sorted(Environment.by_name().items(), key=lambda item: item[1].is_benchmark))

_GAME_READERS = {".toml": read_toml_game, ".nfg": read_nfg}
_ENVIRONMENT_READERS = {".toml": read_toml_environment, ".py": read_python_environment}
GAME_SHELF = Shelf("game", tuple(_GAME_READERS), GAMES)
ENVIRONMENT_SHELF = Shelf("environment", tuple(_ENVIRONMENT_READERS), ENVIRONMENTS)


def load_game(text: str | Spec) -> StageGame:
    spec = parse_spec(text)
    if spec.target and not isinstance(spec.target, StageGame):
        raise InputError(f"{spec.name} is not a game")
    found = spec.target or GAME_SHELF.find(spec)
    if isinstance(found, type):
        definition: BuiltInGame = define(spec, found)
        with concerning(definition.name):
            game = definition.build()
    elif spec.parameters:
        raise InputError(f"{spec.text}: only built-in games take parameters")
    elif isinstance(found, Path):
        game = _GAME_READERS[found.suffix.lower()](found)
    else:
        game = found
    return replace(game, name=spec.arguments.get("label", game.name))


def load_environment(text: str | Spec) -> Environment:
    spec = parse_spec(text)
    if spec.target:
        with concerning(spec.name):
            return from_class(spec.target, spec.name, spec.parameters)
    found = ENVIRONMENT_SHELF.find(spec)
    if isinstance(found, Path):
        return _ENVIRONMENT_READERS[found.suffix.lower()](found, spec.parameters)
    environment: Environment = define(spec, found)
    return environment
