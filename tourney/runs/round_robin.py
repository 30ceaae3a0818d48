"""A round robin: every way of seating the entrants in every game, self-play included."""

import itertools
import math
from collections.abc import Iterator, Sequence

from tourney.agents.automaton import FixedStrategy
from tourney.agents.catalogue import Entrant, load_entrant
from tourney.core.errors import Misfit
from tourney.games.catalogue import load_game
from tourney.games.stage import StageGame
from tourney.runs import tournament
from tourney.runs.lineup import GameLineup
from tourney.runs.settings import Settings
from tourney.runs.tournament import Fit, Seating, Tournament


def plan_round_robin(
    agents: Sequence[str], games: Sequence[str], settings: Settings, quick: bool = False
) -> Tournament:
    entrants, stages = [*map(load_entrant, agents)], [*map(load_game, games)]
    tournament.refuse_repeats("two games are called", [game.name for game in stages], "rename it")
    tournament.check_size(sum(_count(len(entrants), game) for game in stages), settings.seeds)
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
            tournament.settings_in(game, settings, quick),
        )
        for game, fit in zip(stages, fits, strict=True)
        for order in _orders(game, entrants, fit)
    ]
    return Tournament("round-robin", entrants, stages, settings, quick, seatings)


def _count(entrants: int, game: StageGame) -> int:
    seats = game.n_seats
    return math.comb(entrants + seats - 1, seats) if game.is_symmetric else int(entrants**seats)


def _orders(
    game: StageGame, entrants: list[Entrant], fits: list[list[Fit]]
) -> Iterator[tuple[int, ...]]:
    """Entrants by seat. A symmetric game seats them by spec, whatever the roster's order."""
    by_spec = sorted(
        range(len(entrants)),
        key=lambda e: (tournament.spec_of(entrants[e], fits[e][0]), entrants[e].label),
    )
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
