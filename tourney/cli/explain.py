"""The commands that describe agents and games without playing."""

from collections.abc import Mapping

import click

from tourney.cli.options import read_settings, settings_options
from tourney.core.parameters import Definition
from tourney.core.specs import look_up


@click.command("best-response")
@click.argument("spec")
@click.option("--game", metavar="SPEC", required=True, help="A game's name, or a .toml file.")
@settings_options("gamma", "noise")
def best_response(spec: str, game: str, **texts: str | None) -> None:
    """Solve for the best reply to a fixed strategy."""
    from tourney.agents.catalogue import load_entrant
    from tourney.games.catalogue import load_game
    from tourney.measure.best_response import best_responses
    from tourney.reporting.best_response import print_best_response

    settings, entrant, stage = read_settings(texts, {}), load_entrant(spec), load_game(game)
    for reply in best_responses(entrant, stage, settings.gamma, settings.noise):
        print_best_response(reply, entrant.label, stage)


@click.command("list")
@click.argument(
    "kind", type=click.Choice(["agents", "games", "environments"], case_sensitive=False)
)
@click.argument("name", required=False)
def list_(kind: str, name: str | None) -> None:
    """List the built-ins or, with NAME, one's parameters, defaults and source."""
    from tourney.agents.catalogue import AGENTS
    from tourney.games.catalogue import ENVIRONMENTS, GAMES
    from tourney.reporting.listing import print_definition, print_names, print_payoffs

    known: dict[str, Mapping[str, type[Definition]]]
    known = {"agents": AGENTS, "games": GAMES, "environments": ENVIRONMENTS}
    if name is None:
        print_names(known[kind])
        return
    print_definition(look_up(name, known[kind], kind.removesuffix("s")))
    if kind == "games":
        print_payoffs(look_up(name, GAMES, "game")().build())
