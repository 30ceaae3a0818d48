"""Carries out a planned tournament: plays what its folder lacks, and saves as it goes."""

import hashlib
import os
from contextlib import closing
from pathlib import Path

from tourney.core.jit import on_compile
from tourney.runs.database import connect
from tourney.runs.lineup import Lineup
from tourney.runs.referee import Fixture
from tourney.runs.scheduler import play_here, play_on_workers
from tourney.runs.store import Store
from tourney.runs.tournament import Tournament
from tourney.runs.warm_up import warm_up

_WORKER_START_SECONDS = 1.5  # less work than this is done sooner without them


class Watcher:
    """Is told how a run is getting on. Work is in rough seconds."""

    def compiling(self) -> None:
        pass

    def begin(self, matches: int, already_played: int, work: float) -> None:
        pass

    def advance(self, matches: int, work: float) -> None:
        pass


def conduct(plan: Tournament, folder: Path, jobs: int, watcher: Watcher, command: str) -> int:
    """Returns the run's number in `folder`."""
    seeds = plan.settings.seeds
    with connect(folder, create=True) as database:
        store = Store(database, plan, command)
        lineups, matches, work = [], 0, 0.0
        for lineup in plan.lineups:
            store.adopt(lineup)
            if unplayed := _unplayed(store, lineup):
                lineups.append(lineup)
                matches += len(unplayed)
                work += sum(fixture.seconds for fixture in unplayed)
        # Long matches go first, so that no worker is left with one at the end.
        lineups.sort(key=lambda lineup: -lineup.seconds)
        # Listed again as they are needed, so that memory does not grow with the tournament.
        fixtures = (fixture for lineup in lineups for fixture in _unplayed(store, lineup))
        if matches:
            with on_compile(watcher.compiling):
                warm_up(lineups)
        watcher.begin(matches, seeds * len(plan.lineups) - matches, work)
        # A user's agent always gets a process of its own, in case it crashes.
        isolate = any(c.runs_user_code for each in lineups for c in each.competitors)
        jobs = min(jobs, matches)
        if isolate or (jobs > 1 and work > _WORKER_START_SECONDS):
            batches = play_on_workers(fixtures, jobs)
        else:
            batches = play_here(fixtures)
        with closing(batches):
            for finished in batches:
                store.save(finished)
                watcher.advance(len(finished), sum(each.seconds for each, _ in finished))
        return store.run


def _unplayed(store: Store, lineup: Lineup) -> list[Fixture]:
    finished = store.finished(lineup)
    return [Fixture(lineup, n) for n in range(lineup.settings.seeds) if n not in finished]


def default_folder(plan: Tournament) -> Path:
    """The same tournament always gets the same folder, and so resumes; another gets another."""
    names = {e.label for e in plan.entrants} | {seating.arena for seating in plan.seatings}
    digest = hashlib.sha256(repr((sorted(names), plan.settings, plan.quick)).encode()).hexdigest()
    return Path("reports", f"{plan.kind}-{digest[:8]}")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # a batch job may be given fewer than the machine has
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
