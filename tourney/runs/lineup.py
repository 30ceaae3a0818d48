"""Who sits where in which game: with a repetition's number, all that decides a match."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from tourney.agents.automaton import FixedStrategy
from tourney.agents.competitor import Competitor
from tourney.core.contracts import Seat
from tourney.core.streams import streams
from tourney.games.automata import Automaton
from tourney.games.stage import StageGame
from tourney.play.match import Match
from tourney.runs.settings import Settings

# Raise this whenever the same lineup would give other numbers. Stored results are then kept, but
# are no longer taken for new ones.
PLAY_VERSION = 1

_OVERHEAD_SECONDS = 3e-4


@dataclass(frozen=True, eq=False)
class Lineup:
    game: StageGame
    competitors: tuple[Competitor, ...]  # by seat, and resolved for it
    settings: Settings

    @cached_property
    def seats(self) -> list[Seat]:
        return [self.game.seat(seat, self.settings.gamma) for seat in range(self.game.n_seats)]

    @cached_property
    def automata(self) -> dict[int, Automaton]:
        return {
            seat: competitor.automaton(self.seats[seat])
            for seat, competitor in enumerate(self.competitors)
            if isinstance(competitor, FixedStrategy)
        }

    @property
    def is_deterministic(self) -> bool:
        """Whether every seed is known to give the same match."""
        sure = sum(automaton.is_deterministic for automaton in self.automata.values())
        return sure == self.game.n_seats and self.settings.noise == 0

    @cached_property
    def key(self) -> str:
        """Identifies the results: they are the same wherever and among whomever it is played."""
        s = self.settings
        parts = [
            PLAY_VERSION,
            self._source,
            self.game.actions,
            s.steps,
            s.gamma,
            s.epsilon,
            s.noise,
        ]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]

    @cached_property
    def seconds(self) -> float:
        """Roughly what one match costs."""
        seated = zip(self.competitors, self.seats, strict=True)
        return _OVERHEAD_SECONDS + self.settings.steps * sum(c.step_seconds(s) for c, s in seated)

    def match(self, occasion: int | str) -> Match:
        """A fresh match. Its streams ignore its length, so a longer one begins the same way."""
        *own, noise_stream = streams(f"{self._source} {occasion}", self.game.n_seats + 1)
        agents = [
            competitor.build(seat, stream)
            for competitor, seat, stream in zip(self.competitors, self.seats, own, strict=True)
        ]
        return Match(self.game.world, agents, self.settings.noise, noise_stream)

    @cached_property
    def _source(self) -> str:
        specs = [competitor.spec for competitor in self.competitors]
        return json.dumps([self.settings.seed, self.game.digest, specs])
