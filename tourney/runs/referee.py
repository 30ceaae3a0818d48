"""Plays matches and measures them. This is all that a worker does."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from tourney.core.errors import describe_failure
from tourney.measure.intervals import Estimate
from tourney.measure.score import Failed, Played, Score
from tourney.measure.start_gap import start_gap
from tourney.measure.tally import Tally
from tourney.measure.windows import windows_for
from tourney.measure.yardstick import yardsticks
from tourney.runs.lineup import Lineup


class Fixture(NamedTuple):
    """One match that is to be played."""

    lineup: Lineup
    repetition: int


class Referee:
    """Does once what all the repetitions of a lineup share."""

    def __init__(self, lineup: Lineup) -> None:
        settings = lineup.settings
        self.lineup = lineup
        self._windows = windows_for(settings.steps)
        self._yardsticks = yardsticks(lineup.game, lineup.automata, settings.gamma, settings.noise)

    def play(self, repetition: int) -> Played:
        match = self.lineup.match(repetition)
        tallies = [Tally(stick, self._windows.batch_ends) for stick in self._yardsticks]
        for trace in match.play(self.lineup.settings.steps):
            for tally in tallies:
                tally.add(trace)
        scores = [
            Score(tally.curve(self._windows), "exact" if stick.knows_environment else None, start)
            for tally, stick, start in zip(tallies, self._yardsticks, self._start_gaps, strict=True)
        ]
        return Played(scores, match.cpu_seconds)

    @functools.cached_property
    def _start_gaps(self) -> list[Estimate]:
        return [
            start_gap(stick, lambda rollout: self.lineup.match(f"opening {rollout}"))
            for stick in self._yardsticks
        ]


_latest: dict[str, Referee] = {}  # a lineup's repetitions arrive together


def play_all(fixtures: Iterable[Fixture]) -> list[Played | Failed]:
    """An agent that goes wrong fails its own match and no other."""
    results: list[Played | Failed] = []
    for lineup, repetition in fixtures:
        try:
            if lineup.key not in _latest:
                _latest.clear()
                _latest[lineup.key] = Referee(lineup)
            results.append(_latest[lineup.key].play(repetition))
        except (Exception, SystemExit) as error:
            results.append(Failed(describe_failure(error)))
    return results
