"""Spreads matches over worker processes. Neither their order nor their place affects a result."""

import multiprocessing
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

from pebble import ProcessExpired, ProcessPool

from tourney.measure.score import Failed, Played
from tourney.runs.referee import Fixture, play_all

Batch = list[Fixture]
Finished = list[tuple[Fixture, Played | Failed]]

_BATCH_SECONDS = 0.1  # short matches travel together, and are saved together


def play_here(fixtures: Iterable[Fixture]) -> Generator[Finished, None, None]:
    for batch in _batches(fixtures):
        yield list(zip(batch, play_all(batch), strict=True))


def play_on_workers(fixtures: Iterable[Fixture], jobs: int) -> Generator[Finished, None, None]:
    """Yields batches as they finish. A process that dies takes only its own match with it."""
    batches = _batches(fixtures)
    retries: deque[Batch] = deque()
    running: dict[Future[list[Played | Failed]], Batch] = {}
    # Forking is unsafe beside the progress bar's thread, and a fork server would open a socket.
    pool = ProcessPool(jobs, context=multiprocessing.get_context("spawn"))
    try:
        while True:
            while len(running) < 2 * jobs:
                batch = retries.popleft() if retries else next(batches, None)
                if batch is None:
                    break
                running[pool.schedule(_work, [batch])] = batch
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                batch = running.pop(future)
                try:
                    yield list(zip(batch, future.result(), strict=True))
                except ProcessExpired as death:
                    if len(batch) > 1:
                        retries.extend([fixture] for fixture in batch)
                    else:
                        yield [(batch[0], Failed(f"its process died (exit code {death.exitcode})"))]
    finally:
        pool.stop()
        pool.join()


def _work(batch: Batch) -> list[Played | Failed]:
    sys.stdout = sys.stderr  # what an agent prints is not a result
    return play_all(batch)


def _batches(fixtures: Iterable[Fixture]) -> Iterator[Batch]:
    batch: Batch = []
    seconds = 0.0
    for fixture in fixtures:
        # Copies stay with the match that they copy, as long as that leaves the batch small.
        if seconds >= _BATCH_SECONDS and (
            fixture.seconds == fixture.lineup.seconds or len(batch) >= 1000
        ):
            yield batch
            batch, seconds = [], 0.0
        batch.append(fixture)
        seconds += fixture.seconds
    if batch:
        yield batch
