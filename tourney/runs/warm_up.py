"""Compiles what a tournament needs once, so that its workers only have to load it."""

from collections.abc import Iterable

from tourney.agents.memoryless import Random
from tourney.agents.python_file import PythonFile
from tourney.core.streams import streams
from tourney.games.builtin import MatchingPennies
from tourney.play.binding import BoundAgent
from tourney.runs.lineup import Lineup
from tourney.runs.referee import Referee
from tourney.runs.settings import Settings


class _StandIn:
    """All plain Python agents share their compiled part, so no user's code need run here."""

    def act(self) -> int:
        return 0

    def observe(self, action: int, percept: int, reward: float) -> None:
        pass


def warm_up(lineups: Iterable[Lineup]) -> None:
    Referee(Lineup(MatchingPennies().build(), (Random(), Random()), Settings(steps=1))).play(0)
    kinds = {
        type(competitor): (competitor, seat)
        for lineup in lineups
        for competitor, seat in zip(lineup.competitors, lineup.seats, strict=True)
    }
    (stream,) = streams("warm-up", 1)
    for kind, (competitor, seat) in kinds.items():
        BoundAgent(_StandIn() if kind is PythonFile else competitor.build(seat, stream))
