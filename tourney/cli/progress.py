"""Progress, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress

from tourney.reporting.terminal import console
from tourney.runs.conduct import Watcher

_LOG_LINES = 10  # where a bar cannot be redrawn, as in a batch job's log


class _Bar(Watcher):
    def __init__(self, bar: progress.Progress) -> None:
        self._bar = bar
        self._matches = self._played = self._lines = 0

    def compiling(self) -> None:
        self._say("Compiling the agents for this machine. This happens once, in under a minute.")

    def begin(self, matches: int, already_played: int, work: float) -> None:
        if already_played:
            self._say(f"Matches already played: {already_played:,}. Still to play: {matches:,}.")
        self._matches = matches
        self._task = self._bar.add_task(self._count(), total=work)

    def advance(self, matches: int, work: float) -> None:
        self._played += matches
        self._bar.update(self._task, advance=work, description=self._count())
        share = self._bar.tasks[0].percentage / 100
        if not self._bar.console.is_terminal and round(share * _LOG_LINES, 6) >= self._lines + 1:
            self._lines = int(round(share * _LOG_LINES, 6))
            self._say(f"{share:.0%} of the work, {self._count()}")

    def _count(self) -> str:
        return f"{self._played:,}/{self._matches:,} matches"

    def _say(self, text: str) -> None:
        self._bar.console.print(text)


@contextmanager
def watching(quiet: bool) -> Iterator[Watcher]:
    if quiet:
        yield Watcher()
        return
    errors = console(stderr=True)
    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}"),
        progress.TimeElapsedColumn(),
        console=errors,
        transient=True,
        redirect_stdout=False,
        disable=not errors.is_terminal,
    ) as bar:
        yield _Bar(bar)
