"""Writing a run to its folder. Finished matches are never overwritten."""

import dataclasses
import json
import platform
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from tourney.agents.automaton import FixedStrategy
from tourney.measure.score import Failed, Played
from tourney.measure.verdicts import converged_at
from tourney.runs.lineup import PLAY_VERSION, Lineup
from tourney.runs.referee import Fixture
from tourney.runs.round_robin import RoundRobin, Seating
from tourney.runs.scheduler import Finished

_FIGURES = 14  # the columns of `results` after `reason`


class Store:
    def __init__(
        self, database: sqlite3.Connection, plan: RoundRobin, command: str, preview: bool
    ) -> None:
        """Record the run as the folder's latest, unless it already is."""
        self._database = database
        description = json.dumps({"command": command, "preview": preview, **_describe(plan)})
        with database:
            latest = database.execute("SELECT max(run), description FROM runs").fetchone()
            self.run: int = latest[0]
            if latest[1] != description:
                started = datetime.now(UTC).isoformat(timespec="seconds")
                (self.run,) = database.execute(
                    "INSERT INTO runs VALUES (NULL, ?, ?) RETURNING run", (started, description)
                ).fetchone()
                rows = ((self.run, *row) for each in plan.seatings for row in _seat_rows(each))
                database.executemany(_insert("INSERT INTO seats", 9), rows)

    def finished(self, lineup: Lineup) -> set[int]:
        """The repetitions that need not be played again."""
        rows = self._database.execute(
            "SELECT seed FROM results WHERE key = ? AND seat = 0 AND status = 'ok' AND seed < ?",
            (lineup.key, lineup.settings.seeds),
        )
        return {seed for (seed,) in rows}

    def save(self, finished: Finished) -> None:
        rows = [row for fixture, result in finished for row in self._rows(fixture, result)]
        with self._database as database:
            database.executemany(
                "DELETE FROM results WHERE key = ? AND seat = ? AND seed = ? AND status != 'ok'",
                [row[:3] for row in rows],
            )
            database.executemany(_insert("INSERT OR IGNORE INTO results", 6 + _FIGURES), rows)

    def _rows(self, fixture: Fixture, result: Played | Failed) -> Iterator[tuple[Any, ...]]:
        lineup = fixture.lineup
        for seat in range(lineup.game.n_seats):
            where = lineup.key, seat, fixture.repetition, self.run
            if isinstance(result, Failed):
                yield *where, "failed", result.reason, *[None] * _FIGURES
                continue
            curve, method, start_gap = result.scores[seat]
            _, *at_the_end = curve[-1].item()  # SQLite stores NaN as NULL
            since = converged_at(curve["steps"], curve["gap_high"], lineup.settings.epsilon)
            figures = *at_the_end, method, *start_gap, since, result.cpu_seconds, curve.tobytes()
            yield *where, "ok", None, *figures


def _insert(statement: str, columns: int) -> str:
    return f"{statement} VALUES ({', '.join('?' * columns)})"


def _seat_rows(seating: Seating) -> Iterator[tuple[Any, ...]]:
    labels, lineup = [entrant.label for entrant in seating.entrants], seating.lineup
    for seat, label in enumerate(labels):
        who = seating.game.name, label, " + ".join(labels[:seat] + labels[seat + 1 :]), seat
        if lineup:
            yield *who, lineup.competitors[seat].spec, lineup.is_deterministic, lineup.key, None
        else:
            yield *who, None, False, None, seating.skipped_because


def _describe(plan: RoundRobin) -> dict[str, Any]:
    libraries = {name: version(name) for name in ("tourney", "numba", "numpy")}
    return {
        "settings": dataclasses.asdict(plan.settings),
        "agents": [
            {"label": label, "spec": agent.spec, "fixed": isinstance(agent, FixedStrategy)}
            for label, agent in plan.entrants
        ],
        "games": [
            {
                "name": game.name,
                "actions": game.actions,
                "payoffs": game.payoffs.tolist(),
                "symmetric": game.is_symmetric,
            }
            for game in plan.games
        ],
        "versions": {**libraries, "python": platform.python_version(), "play": PLAY_VERSION},
    }
