"""A tournament in environments: each entrant plays each one by itself."""

from collections.abc import Sequence

from tourney.agents.catalogue import Entrant, load_entrant
from tourney.agents.competitor import Competitor
from tourney.core.errors import InputError, Misfit, concerning
from tourney.core.specs import normal
from tourney.games.briefing import Briefing
from tourney.games.catalogue import ENVIRONMENTS, load_environment
from tourney.games.environments.base import Environment
from tourney.runs import tournament
from tourney.runs.lineup import SoloLineup
from tourney.runs.settings import Settings
from tourney.runs.tournament import Fit, Seating, Tournament

PAPERS = tuple(name for name, each in ENVIRONMENTS.items() if not each.is_benchmark)
_HISTORY_STEPS = 100_000


def plan_environments(
    agents: Sequence[str], specs: Sequence[str], settings: Settings, quick: bool = False
) -> Tournament:
    entrants, arenas = [*map(load_entrant, agents)], [*map(load_environment, specs)]
    tournament.refuse_repeats("two environments are", [a.title for a in arenas], "change it")
    tournament.check_size(len(entrants) * len(arenas), settings.seeds)
    seatings, fits = [], []
    for arena in arenas:
        with concerning(arena.title):
            seat = arena.seat(0, settings.gamma)
            prelude = _prelude(arena, seat, settings)
        own = tournament.settings_in(arena, settings, quick)
        fits.append([_fit(entrant, seat) for entrant in entrants])
        for entrant, fit in zip(entrants, fits[-1], strict=True):
            where = arena.title, (entrant,), own.steps
            if isinstance(fit, Misfit):
                seatings.append(Seating(*where, None, f"{entrant.label} {fit}"))
            else:
                seatings.append(Seating(*where, SoloLineup((fit,), own, arena, prelude)))
    tournament.check_entrants(entrants, list(zip(*fits, strict=True)))
    return Tournament("environments", entrants, arenas, settings, quick, seatings)


def _fit(entrant: Entrant, seat: Briefing) -> Fit:
    if entrant.competitor.needs_truth and seat.truth is None:
        return Misfit("needs a true environment that does not depend on itself")
    return tournament.fit(entrant, seat)


def _prelude(
    arena: Environment, seat: Briefing, settings: Settings
) -> tuple[Competitor, int] | None:
    spec = settings.history or arena.history
    if spec is None or normal(spec) == "none":
        if settings.history_steps:
            raise InputError("--history-steps needs an agent to play them; name it with --history")
        return None
    policy = _fit(load_entrant(spec), seat)
    if isinstance(policy, Misfit):
        raise InputError(f"the history's {spec} {policy}")
    return policy, settings.history_steps or _HISTORY_STEPS
