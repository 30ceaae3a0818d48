"""Options that several commands share."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import click

from tourney.core.parameters import spell_value
from tourney.runs.settings import Settings

Command = Callable[..., Any]


def settings_options(*names: str) -> Callable[[Command], Command]:
    """An option for each named setting. The command gets its text, or None."""

    def decorate(command: Command) -> Command:
        for field in reversed(dataclasses.fields(Settings)):
            if field.name in names:
                meaning = field.metadata["meaning"]
                text = f"{meaning[0].upper()}{meaning[1:]}."
                if field.default is not None:
                    text += f"  [default: {spell_value(field.default)}]"
                metavar = "N" if field.type is int else "X" if field.type is float else "SPEC"
                flag = f"--{field.name.replace('_', '-')}"
                command = click.option(flag, metavar=metavar, help=text)(command)
        return command

    return decorate


def spec_option(name: str, default: Sequence[str], meaning: str) -> Callable[[Command], Command]:
    return click.option(
        f"--{name}",
        metavar="SPEC",
        multiple=True,
        default=default,
        show_default=bool(default),
        help=f"{meaning} Repeat it for each.",
    )


def read_settings(texts: dict[str, str | None], defaults: dict[str, str]) -> Settings:
    given = {name: text for name, text in texts.items() if text is not None}
    return Settings.from_arguments(defaults | given)
