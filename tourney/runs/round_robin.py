"""A round robin: every way of seating the entrants in every game, self-play included."""

import itertools
import math
from collections.abc import Iterator, Sequence

from tourney.agents.automaton import FixedStrategy
from tourney.agents.catalogue import Entrant
from tourney.core.errors import Misfit
from tourney.core.limits import Limits
from tourney.core.specs import Spec
from tourney.games.catalogue import load_game
from tourney.games.stage import StageGame
from tourney.runs import tournament
from tourney.runs.lineup import GameLineup
from tourney.runs.settings import Settings
from tourney.runs.tournament import Fit, Seating, Tournament


def plan_round_robin(
    agents: Sequence[str | Spec],
    games: Sequence[str | Spec],
    settings: Settings,
    quick: bool = False,
    limits: Limits = Limits(),
    self_play: bool = False,
) -> Tournament:
    """With `self_play`, each entrant meets only itself."""
    stages = [*map(load_game, games)]
    arenas = tournament.by_name("game", [game.name for game in stages], stages)
    count = count_seatings(len(agents), stages, self_play)
    tournament.check_size(count, count * settings.seeds)
    entrants = tournament.entrants_of(agents, limits)
    fits = [  # game, entrant, seat
        [
            [
                tournament.fit(entrant, game.seat(seat, settings.gamma))
                for seat in range(game.n_seats)
            ]
            for entrant in entrants
        ]
        for game in stages
    ]
    tournament.check_entrants(entrants, [sum(own, []) for own in zip(*fits, strict=True)])  # noqa: RUF017
    seatings = [
        _seat(
            game,
            tuple(entrants[e] for e in order),
            [fit[e][seat] for seat, e in enumerate(order)],
            own,
        )
        for game, fit in zip(stages, fits, strict=True)
        for own in [tournament.settings_in(game, settings, quick)]
        for order in _orders(game, entrants, fit, self_play)
    ]
    return Tournament("round-robin", entrants, arenas, settings, quick, seatings)


def count_seatings(entrants: int, games: Sequence[StageGame], self_play: bool) -> int:
    if self_play:
        return entrants * len(games)
    return sum(
        math.comb(entrants + g.n_seats - 1, g.n_seats) if g.is_symmetric else entrants**g.n_seats
        for g in games
    )


def _orders(
    game: StageGame, entrants: list[Entrant], fits: list[list[Fit]], self_play: bool
) -> Iterator[tuple[int, ...]]:
    """Entrants by seat. A symmetric game seats them by spec, whatever the roster's order."""
    by_spec = sorted(
        range(len(entrants)),
        key=lambda e: (tournament.fitted(entrants[e], fits[e][0]).luck, entrants[e].label),
    )
    if self_play:
        return ((entrant,) * game.n_seats for entrant in by_spec)
    if game.is_symmetric:
        return itertools.combinations_with_replacement(by_spec, game.n_seats)
    return itertools.product(by_spec, repeat=game.n_seats)


def _seat(
    game: StageGame, entrants: tuple[Entrant, ...], fits: list[Fit], settings: Settings
) -> Seating:
    learners = sum(not isinstance(entrant.competitor, FixedStrategy) for entrant in entrants)
    competitors = []
    for entrant, fit in zip(entrants, fits, strict=True):
        if entrant.competitor.needs_truth and learners > 1:
            fit = Misfit("needs a true environment, which no learner is part of")
        if isinstance(fit, Misfit):
            return Seating(game.name, entrants, settings.steps, None, f"{entrant.label} {fit}")
        competitors.append(fit)
    return Seating(
        game.name, entrants, settings.steps, GameLineup(tuple(competitors), settings, game)
    )
