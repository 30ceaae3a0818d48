"""Compiles what a tournament needs once, so that its workers only have to load it."""

from collections.abc import Iterable
from dataclasses import replace

from tourney.agents.memoryless import Random
from tourney.core.streams import streams
from tourney.play.binding import BoundAgents
from tourney.runs.lineup import GameLineup, Lineup, SoloLineup
from tourney.runs.referee import Referee
from tourney.runs.settings import Settings


class _StandIn:
    """All plain Python agents share their compiled part, so no user's code need run here."""

    def act(self) -> int:
        return 0

    def observe(self, action: int, percept: int, reward: float) -> None:
        pass


def warm_up(lineups: Iterable[Lineup]) -> None:
    arenas: dict[object, Lineup] = {}
    agents = {}
    for lineup in lineups:
        if isinstance(lineup, SoloLineup):
            prelude = (Random(), 1) if lineup.prelude and not lineup.environment.one_shot else None
            arenas[type(lineup.environment).world, bool(prelude)] = replace(lineup, prelude=prelude)
        else:
            arenas[GameLineup] = lineup
        for competitor, seat in zip(lineup.competitors, lineup.seats, strict=True):
            # Only a choice among names, such as of a planner, changes what must be compiled.
            choices = tuple(value for value in vars(competitor).values() if isinstance(value, str))
            agents[type(competitor), choices] = competitor, seat
    for lineup in arenas.values():
        players = (Random(),) * len(lineup.competitors)
        Referee(replace(lineup, competitors=players, settings=Settings(steps=1))).play(0)
    (stream,) = streams("warm-up", 1)
    for competitor, seat in agents.values():
        BoundAgents([_StandIn() if competitor.runs_user_code else competitor.build(seat, stream)])
