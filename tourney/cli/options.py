"""Options that come from the fields of `Settings`."""

import dataclasses
from collections.abc import Callable
from typing import Any

import click

from tourney.core.parameters import spell_value
from tourney.runs.settings import Settings

Command = Callable[..., Any]


def settings_options(*names: str) -> Callable[[Command], Command]:
    """An option for each named setting, or for all. The command gets its text, or None."""

    def decorate(command: Command) -> Command:
        for field in reversed(dataclasses.fields(Settings)):
            if field.name in names or not names:
                meaning = field.metadata["meaning"]
                text = (
                    f"{meaning[0].upper()}{meaning[1:]}.  [default: {spell_value(field.default)}]"
                )
                metavar = "N" if field.type is int else "X"
                command = click.option(f"--{field.name}", metavar=metavar, help=text)(command)
        return command

    return decorate


def read_settings(texts: dict[str, str | None], defaults: dict[str, str]) -> Settings:
    given = {name: text for name, text in texts.items() if text is not None}
    return Settings.from_arguments(defaults | given)
