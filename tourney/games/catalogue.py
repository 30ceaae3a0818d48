"""From a spec to a game or an environment."""

from tourney.core.errors import InputError
from tourney.core.parameters import define
from tourney.core.specs import parse_spec
from tourney.games.builtin import BuiltInGame

# Defining a named environment is what lists it.
from tourney.games.environments import hardness, mazes, paradoxes, parlour, shadows, tigers  # noqa: F401
from tourney.games.environments.base import Environment
from tourney.games.stage import StageGame
from tourney.games.toml_file import read_toml_game

GAMES = BuiltInGame.by_name()
ENVIRONMENTS = dict(sorted(Environment.by_name().items(), key=lambda item: item[1].is_benchmark))


def load_game(text: str) -> StageGame:
    spec = parse_spec(text)
    if spec.path:
        if spec.arguments or spec.path.suffix.lower() != ".toml":
            raise InputError(f"{text}: a game file ends in .toml and takes no parameters")
        return read_toml_game(spec.path)
    return define(spec, GAMES, "game").build()


def load_environment(text: str) -> Environment:
    return define(parse_spec(text), ENVIRONMENTS, "environment")
