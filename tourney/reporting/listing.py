"""What `tourney list` shows, all of it read from the definitions."""

import dataclasses
import inspect
import itertools
from collections.abc import Mapping

from tourney.core.parameters import Definition, spell_value
from tourney.games.stage import StageGame
from tourney.reporting import terminal


def print_names(definitions: Mapping[str, type[Definition]]) -> None:
    rows = [(name, each.summary()) for name, each in definitions.items()]
    terminal.console().print(terminal.table(("Name", "Summary"), rows))


def print_definition(definition: type[Definition]) -> None:
    out = terminal.console()
    out.print(definition.name, style="bold")
    for paragraph in (inspect.getdoc(definition) or "").split("\n\n"):
        out.print(" ".join(paragraph.split()))
    if definition.source:
        out.print(f"Source: {definition.source}")
    rows = [
        (
            field.name,
            "" if field.default is None else spell_value(field.default),
            f"{field.metadata['meaning']} ({field.metadata['domain']})",
        )
        for field in dataclasses.fields(definition)
    ]
    if rows:
        out.line()
        out.print(terminal.table(("Parameter", "Default", "Meaning"), rows))


def print_payoffs(game: StageGame) -> None:
    columns = [*(f"Seat {seat}" for seat in range(game.n_seats)), "Payoffs"]
    rows = [
        (*actions, ", ".join(f"{payoff:g}" for payoff in payoffs))
        for actions, payoffs in zip(
            itertools.product(*game.actions), game.outcome_payoffs, strict=True
        )
    ]
    out = terminal.console()
    out.line()
    out.print(terminal.table(columns, rows))
