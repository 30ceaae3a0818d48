"""A round robin: every way of seating the entrants in every game, self-play included."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tourney.agents.catalogue import Entrant, load_entrant
from tourney.agents.competitor import Competitor
from tourney.core.errors import InputError, Misfit, UnknownAction, concerning
from tourney.games.catalogue import load_game
from tourney.games.stage import StageGame
from tourney.runs.lineup import Lineup
from tourney.runs.settings import Settings

MAX_SEATINGS = 200_000
MAX_MATCHES = 5_000_000

Fit = Competitor | Misfit  # an entrant resolved for a seat, or why it cannot be


class Seating(NamedTuple):
    game: StageGame
    entrants: tuple[Entrant, ...]
    lineup: Lineup | None
    skipped_because: str | None


@dataclass(frozen=True)
class RoundRobin:
    entrants: list[Entrant]
    games: list[StageGame]
    settings: Settings
    seatings: list[Seating]

    @property
    def lineups(self) -> list[Lineup]:
        """Each once: games that differ only in name share theirs."""
        return list({s.lineup.key: s.lineup for s in self.seatings if s.lineup}.values())


def plan_round_robin(agents: Sequence[str], games: Sequence[str], settings: Settings) -> RoundRobin:
    """Check everything and work out the seatings. Nothing is played or written."""
    entrants, stages = [*map(load_entrant, agents)], [*map(load_game, games)]
    _refuse_repeats("two games are called", [game.name for game in stages], "rename it")
    _check_size(len(entrants), stages, settings.seeds)
    fits = [[_fits(entrant, game, settings.gamma) for entrant in entrants] for game in stages]
    _check_entrants(entrants, [[*itertools.chain(*each)] for each in zip(*fits, strict=True)])
    seatings = [
        _seat(
            game, [entrants[e] for e in order], [fit[e][s] for s, e in enumerate(order)], settings
        )
        for game, fit in zip(stages, fits, strict=True)
        for order in _orders(game, entrants, fit)
    ]
    return RoundRobin(entrants, stages, settings, seatings)


def _fits(entrant: Entrant, game: StageGame, gamma: float) -> list[Fit]:
    fits: list[Fit] = []
    for seat in range(game.n_seats):
        with concerning(entrant.label):
            try:
                fits.append(entrant.competitor.resolved(game.seat(seat, gamma)))
            except Misfit as misfit:
                fits.append(misfit)
    return fits


def _spec(entrant: Entrant, fit: Fit) -> str:
    return (entrant.competitor if isinstance(fit, Misfit) else fit).spec


def _orders(
    game: StageGame, entrants: list[Entrant], fits: list[list[Fit]]
) -> Iterator[tuple[int, ...]]:
    """Entrants by seat. A symmetric game seats them by spec, whatever the roster's order."""
    by_spec = sorted(
        range(len(entrants)), key=lambda e: (_spec(entrants[e], fits[e][0]), entrants[e].label)
    )
    if game.is_symmetric:
        return itertools.combinations_with_replacement(by_spec, game.n_seats)
    return itertools.product(by_spec, repeat=game.n_seats)


def _seat(game: StageGame, entrants: list[Entrant], fits: list[Fit], settings: Settings) -> Seating:
    competitors = []
    for entrant, fit in zip(entrants, fits, strict=True):
        if isinstance(fit, Misfit):
            return Seating(game, tuple(entrants), None, f"{entrant.label} {fit}")
        competitors.append(fit)
    return Seating(game, tuple(entrants), Lineup(game, tuple(competitors), settings), None)


def _check_entrants(entrants: list[Entrant], fits: list[list[Fit]]) -> None:
    """`fits` holds each entrant's, for all the seats of all the games."""
    known: dict[tuple[str, ...], Entrant] = {}
    for entrant, own in zip(entrants, fits, strict=True):
        if all(isinstance(fit, UnknownAction) for fit in own):
            raise InputError(f"{entrant.label} {own[0]}")
        twin = known.setdefault(tuple(_spec(entrant, fit) for fit in own), entrant)
        if twin is not entrant:
            raise InputError(
                f"{twin.label} and {entrant.label} are the same agent; "
                "enter it once, since self-play is included"
            )
    _refuse_repeats("two agents are labelled", [e.label for e in entrants], "relabel it")


def _refuse_repeats(problem: str, names: list[str], remedy: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{problem} {name!r}; drop one or {remedy}")


def _check_size(n_entrants: int, games: list[StageGame], seeds: int) -> None:
    seatings = sum(
        math.comb(n_entrants + game.n_seats - 1, game.n_seats)
        if game.is_symmetric
        else n_entrants**game.n_seats
        for game in games
    )
    if seatings > MAX_SEATINGS or seatings * seeds > MAX_MATCHES:
        raise InputError(
            f"{seatings:,} seatings × {seeds:,} seeds is over the limit of {MAX_SEATINGS:,} "
            f"seatings and {MAX_MATCHES:,} matches; use fewer agents, games or seeds"
        )
