"""The syntax of specs: NAME, NAME:key=value,key=value, or a file's path in the place of NAME."""

import difflib
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from tourney.core.errors import InputError

Value = TypeVar("Value")

_FILE = re.compile(r"(.*?\.(?:py|toml))\s*(?::(.*))?", re.IGNORECASE)
_COMMA_BEFORE_KEY = re.compile(r",(?=\s*[\w-]+\s*=)")  # any other comma is part of a value
_LONGEST = 1000
_ENDINGS = {"agent": ".py", "game": ".toml"}


class Spec(NamedTuple):
    name: str
    arguments: dict[str, str]

    @property
    def path(self) -> Path | None:
        return Path(self.name) if _FILE.fullmatch(self.name) else None


def parse_spec(text: str) -> Spec:
    text = text.strip()
    if len(text) > _LONGEST or not text.isprintable():
        raise InputError(f"a spec is up to {_LONGEST} printable characters, unlike {text[:60]!r}")
    name, _, rest = text.partition(":")
    # A path may hold a colon itself, but "aiqi:label=a.py" is no path.
    if (file := _FILE.fullmatch(text)) and not re.match(r"\s*[\w-]+\s*=", file[1][len(name) + 1 :]):
        name, rest = file[1], file[2] or ""
    arguments: dict[str, str] = {}
    for item in filter(None, _COMMA_BEFORE_KEY.split(rest.strip(", "))):
        key, _, value = (part.strip() for part in item.partition("="))
        if not key or not value:
            raise InputError(f"{text}: expected key=value, not {item!r}")
        if normal(key) in arguments:
            raise InputError(f"{text}: {key} is given twice")
        arguments[normal(key)] = value
    return Spec(name.strip(), arguments)


def normal(name: str) -> str:
    """Names ignore letter case, and `_` against `-`."""
    return name.strip().casefold().replace("_", "-")


def look_up(name: str, known: Mapping[str, Value], noun: str) -> Value:
    """The entry called `name`, or an error that offers the nearest names."""
    for candidate, value in known.items():
        if normal(candidate) == normal(name):
            return value
    hint = suggestion(name, known)
    if noun in _ENDINGS and set(name) & set("./\\"):
        hint = f"a file's name must end in {_ENDINGS[noun]}"
    raise InputError(f"unknown {noun} {name!r}; {hint}")


def suggestion(name: str, known: Iterable[str]) -> str:
    names = list(known)
    if near := difflib.get_close_matches(normal(name), names):
        return f"did you mean {' or '.join(near)}?"
    return f"choose from {', '.join(names)}" if names else "it takes none"
