"""Carries out a study: plays what its folder lacks, and saves as it goes."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from tourney.core.jit import on_compile
from tourney.core.limits import Limits
from tourney.runs.batch import Fixture
from tourney.runs.cluster import ClusterCrew
from tourney.runs.crews import Crew, LocalCrew, in_background
from tourney.runs.database import writing
from tourney.runs.forecast import Forecast, Outlook
from tourney.runs.lineup import Lineup
from tourney.runs.scheduler import Heard, batched, play_on
from tourney.runs.store import Store
from tourney.runs.study import Study
from tourney.runs.warm_up import warm_up

_WORKER_START_SECONDS = 1.5  # less work than this is done sooner without them


class Watcher:
    """Is told how a run is getting on."""

    def compiling(self) -> None:
        pass

    def begin(self, matches: int, already_played: int) -> None:
        pass

    def advance(self, outlook: Outlook, workers: int) -> None:
        pass


def conduct(
    study: Study,
    folder: Path,
    jobs: int | None,
    watcher: Watcher,
    limits: Limits = Limits(),
    cluster: str | None = None,
) -> int:
    """Returns the run's number in `folder`."""
    with ExitStack() as stack:
        stack.enter_context(on_compile(watcher.compiling))
        crew: Crew | None = None
        if cluster is not None:
            crew = stack.enter_context(closing(ClusterCrew(cluster, limits)))
        store, forecast = Store(stack.enter_context(writing(folder)), study), Forecast()
        waiting, work = [], 0.0
        for lineup, seeds in study.lineups:
            store.adopt(lineup)
            before = forecast.matches
            for fixture in _unplayed(store, lineup, seeds):
                forecast.expect(fixture)
                work += fixture.seconds
            if forecast.matches > before:
                waiting.append((lineup, seeds))
        if crew is None and waiting:
            jobs = min(jobs or usable_cores(), forecast.matches)
            crew = _local_crew([lineup for lineup, _ in waiting], jobs, work, limits)
            stack.callback(crew.close)
        total = sum(seeds for _, seeds in study.lineups)
        watcher.begin(forecast.matches, total - forecast.matches)
        if crew is None:
            return store.run

        def deliver(heard: Heard) -> None:
            store.save([(fixture, news.rows) for fixture, news in heard if news.rows])
            for fixture, news in heard:
                forecast.hear(fixture, news)
            watcher.advance(forecast.outlook(crew.width), crew.width)

        # Long matches go first, so that no worker is left with one at the end.
        waiting.sort(key=lambda item: -item[0].seconds)
        # Listed again as they are needed, so that memory does not grow with the tournament.
        fixtures = (fixture for item in waiting for fixture in _unplayed(store, *item))
        play_on(crew, batched(fixtures, forecast.seconds), deliver)
        return store.run


def _local_crew(lineups: list[Lineup], jobs: int, work: float, limits: Limits) -> Crew:
    # A user's agent always gets a process of its own, in case it crashes.
    isolate = any(lineup.runs_user_code for lineup in lineups)
    if not isolate and (jobs == 1 or work <= _WORKER_START_SECONDS):
        return LocalCrew(0, limits)
    if jobs > 1:
        in_background(lambda: warm_up(lineups))
    return LocalCrew(jobs, limits)


def _unplayed(store: Store, lineup: Lineup, seeds: int) -> Iterator[Fixture]:
    finished = store.finished(lineup)
    return (Fixture(lineup, n) for n in range(seeds) if n not in finished)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):  # a batch job may be given fewer than the machine has
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
