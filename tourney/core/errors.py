"""Errors whose message is meant for the user as it stands."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line and names the cause."""


class Misfit(InputError):
    """A competitor's definition does not cover a game, so its matches there are skipped."""


class UnknownAction(Misfit):
    """A spec names an action that a seat lacks: a typo, unless another seat or game has it."""


class CannotCopy(Exception):
    """A user's agent holds something, such as an open file, that has no copy."""


class AgentError(Exception):
    """An agent broke its contract, or raised: then that exception is the cause."""

    def __init__(self, seat: int, reason: str) -> None:
        super().__init__(seat, reason)
        self.seat, self.reason = seat, reason

    def __str__(self) -> str:
        return f"seat {self.seat}: {self.reason}"


@contextmanager
def concerning(subject: object) -> Iterator[None]:
    """Begin the message of any InputError in the block with `subject`."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{subject}: {error}") from None


def describe_failure(error: BaseException) -> str:
    """Any exception in one line, with the last place outside this package that it came through."""
    text = " ".join(f"{type(error).__name__}: {error}".split())
    package = Path(__file__).parent.parent
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if package not in Path(frame.filename).parents:
            return f"{text} ({Path(frame.filename).name}, line {frame.lineno})"
    return text
