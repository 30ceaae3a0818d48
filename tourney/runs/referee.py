"""Plays matches and measures them. This is all that a worker does."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tourney.core.errors import AgentError, describe_failure
from tourney.measure.explanations import Explanation, explains_itself
from tourney.measure.intervals import UNKNOWN, Estimate
from tourney.measure.rollouts import Examiner, LastFifth, state_of
from tourney.measure.score import Failed, Played, Score
from tourney.measure.tally import Tally
from tourney.measure.windows import windows_for
from tourney.runs.lineup import Lineup, SoloLineup


class Fixture(NamedTuple):
    """One match that is to be played."""

    lineup: Lineup
    repetition: int


class Referee:
    """Does once what all the repetitions of a lineup share."""

    def __init__(self, lineup: Lineup) -> None:
        self.lineup, steps = lineup, lineup.settings.steps
        self._windows = windows_for(steps)
        self._yardsticks = lineup.yardsticks()
        self._examiners = [Examiner(y, steps, lineup.is_deterministic) for y in self._yardsticks]
        self._only_result: Played | None = None

    def play(self, repetition: int) -> Played:
        result = self._only_result or self._play(repetition)
        if self.lineup.is_deterministic:
            self._only_result = result
        return result

    def _play(self, repetition: int) -> Played:
        lineup, windows = self.lineup, self._windows
        match, steps = lineup.match(repetition), lineup.settings.steps
        if match.has_ended:
            raise RuntimeError("the history ended before the agent took over")
        tallies = [Tally(y, windows.batch_ends, state_of(match)) for y in self._yardsticks]
        explanations = [
            Explanation(windows, competitor.true_hypotheses(seat))
            for competitor, seat in zip(lineup.competitors, lineup.seats, strict=True)
        ]
        readings = set(
            windows.checkpoints.tolist() if any(map(explains_itself, match.agents)) else ()
        )
        last_fifth = None
        if isinstance(lineup, SoloLineup):
            last_fifth = LastFifth(self._examiners[0], steps, f"{lineup.source} {repetition} looks")
        looks = last_fifth.times if last_fifth else set()
        for trace in match.play(steps, sorted(readings | looks)):
            for tally in tallies:
                tally.add(trace)
            if match.steps in readings or match.has_ended:
                for explanation, agent in zip(explanations, match.agents, strict=False):
                    explanation.read(agent)
            if last_fifth and match.steps in looks and not match.has_ended:
                last_fifth.look(match)

        scores = []
        for tally, explanation, start in zip(tallies, explanations, self._start_gaps, strict=True):
            curve, worst = tally.curve(windows), UNKNOWN
            explanation.fill(curve, match.steps if match.has_ended else np.inf)
            method = None if np.isnan(curve["gap"][-1]) else "exact"
            if last_fifth and not match.has_ended:
                worst = last_fifth.worst_gap()
                if not method and not np.isnan((probed := last_fifth.mean_gap()).value):
                    curve["gap"][-1], curve["gap_low"][-1], curve["gap_high"][-1] = probed
                    method = "probed"
            scores.append(Score(curve, method, start, worst))
        return Played(scores, match.cpu_seconds, match.steps if match.has_ended else None)

    @functools.cached_property
    def _start_gaps(self) -> list[Estimate]:
        """They belong to the lineup, and not to any one repetition."""
        lineup = self.lineup
        is_solo = isinstance(lineup, SoloLineup)
        effort = 4 if isinstance(lineup, SoloLineup) and lineup.environment.one_shot else 1
        return [
            examiner.gap(lambda rollout: lineup.match(f"opening {rollout}"), effort)
            if is_solo or yardstick.knows(0)
            else UNKNOWN
            for examiner, yardstick in zip(self._examiners, self._yardsticks, strict=True)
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
        except AgentError as error:
            results.append(Failed(str(error), min(error.seat, len(lineup.competitors) - 1)))
        except (Exception, SystemExit) as error:
            results.append(Failed(describe_failure(error)))
    return results
