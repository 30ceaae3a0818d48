"""From a spec to a game."""

from tourney.core.errors import InputError, concerning
from tourney.core.specs import look_up, parse_spec
from tourney.games.builtin import BuiltInGame
from tourney.games.stage import StageGame
from tourney.games.toml_file import read_toml_game

GAMES = BuiltInGame.by_name()


def load_game(text: str) -> StageGame:
    spec = parse_spec(text)
    if spec.path:
        if spec.arguments or spec.path.suffix.lower() != ".toml":
            raise InputError(f"{text}: a game file ends in .toml and takes no parameters")
        return read_toml_game(spec.path)
    definition = look_up(spec.name, GAMES, "game")
    with concerning(definition.name):
        return definition.from_arguments(spec.arguments).build()
