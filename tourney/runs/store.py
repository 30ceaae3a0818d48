"""Writing a run to its folder. Finished matches are never overwritten."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from tourney.measure.score import Failed, Played
from tourney.measure.verdicts import converged_at
from tourney.runs.database import FINDINGS
from tourney.runs.description import describe
from tourney.runs.lineup import GameLineup, Lineup
from tourney.runs.referee import Fixture
from tourney.runs.scheduler import Finished
from tourney.runs.tournament import Seating, Tournament

Row = dict[str, Any]


class Store:
    def __init__(self, database: sqlite3.Connection, plan: Tournament, command: str) -> None:
        """Record the run as the folder's latest, unless it already is."""
        self._database = database
        # The keys tell apart two runs of one command on files that were edited in between.
        keys = hashlib.sha256(" ".join(sorted(each.key for each in plan.lineups)).encode())
        description = json.dumps({**describe(plan, command), "lineups": keys.hexdigest()})
        with database:
            latest = database.execute("SELECT max(run), description FROM runs").fetchone()
            self.run: int = latest[0]
            if latest[1] != description:
                started = datetime.now(UTC).isoformat(timespec="seconds")
                (self.run,) = database.execute(
                    "INSERT INTO runs VALUES (NULL, ?, ?) RETURNING run", (started, description)
                ).fetchone()
                numbered = enumerate(plan.seatings)
                self._insert("seats", (row for n, s in numbered for row in self._seat_rows(n, s)))

    def finished(self, lineup: Lineup) -> set[int]:
        """The repetitions that need not be played again."""
        rows = self._database.execute(
            "SELECT seed FROM results WHERE key = ? AND seat = 0 AND status = 'ok' AND seed < ?",
            (lineup.key, lineup.settings.seeds),
        )
        return {seed for (seed,) in rows}

    def adopt(self, lineup: Lineup) -> None:
        """Take over the matches that a smaller budget already settled."""
        if lineup.has_rivals:
            columns = ", ".join(self._columns("results")[1:])
            with self._database as database:
                database.execute(
                    f"INSERT OR IGNORE INTO results SELECT :key, {columns} FROM results "
                    "WHERE key > :stem || '/' AND key < :stem || '0' AND settled "
                    "AND CAST(substr(key, length(:stem) + 2) AS INTEGER) < :budget",
                    {
                        "key": lineup.key,
                        "stem": lineup.key_at_any_budget,
                        "budget": lineup.settings.budget,
                    },
                )

    def save(self, finished: Finished) -> None:
        rows = [row for fixture, result in finished for row in self._rows(fixture, result)]
        with self._database as database:
            where = "key = :key AND seat = :seat AND seed = :seed AND status != 'ok'"
            database.executemany(f"DELETE FROM results WHERE {where}", rows)
            self._insert("results", rows)

    def _insert(self, table: str, rows: Iterable[Row]) -> None:
        values = ", ".join(f":{column}" for column in self._columns(table))
        self._database.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({values})", rows)

    def _columns(self, table: str) -> list[str]:
        return [row[1] for row in self._database.execute(f"PRAGMA table_info({table})")]

    def _rows(self, fixture: Fixture, result: Played | Failed) -> Iterator[Row]:
        lineup = fixture.lineup
        for seat in range(len(lineup.competitors)):
            row: Row = dict.fromkeys([*FINDINGS, "at_fault", "settled", "curve"])
            row |= {
                "key": lineup.key,
                "seat": seat,
                "seed": fixture.repetition,
                "played_in": self.run,
            }
            if isinstance(result, Failed):
                suspect = lineup.competitors[seat].runs_user_code
                at_fault = suspect if result.seat is None else seat == result.seat
                yield row | {"status": "failed", "reason": result.reason, "at_fault": at_fault}
            else:
                yield row | {"status": "ok"} | _findings(lineup, result, seat)

    def _seat_rows(self, number: int, seating: Seating) -> Iterator[Row]:
        labels, lineup = [entrant.label for entrant in seating.entrants], seating.lineup
        for seat, label in enumerate(labels):
            yield {
                "run": self.run,
                "seating": number,
                "game": seating.arena,
                "agent": label,
                "opponent": " + ".join(labels[:seat] + labels[seat + 1 :]),
                "seat": seat,
                "steps": seating.steps,
                "spec": lineup and lineup.competitors[seat].spec,
                "deterministic": bool(lineup and lineup.is_deterministic),
                "key": lineup and lineup.key,
                "skipped_because": seating.skipped_because,
            }


def _findings(lineup: Lineup, result: Played, seat: int) -> Row:
    """SQLite stores NaN as NULL."""
    score, epsilon = result.scores[seat], lineup.settings.epsilon
    curve, actions = score.curve, lineup.seats[seat].actions
    row: Row = dict(zip(curve.dtype.fields or (), curve[-1].item(), strict=True))
    row |= zip(("start_gap", "start_gap_low", "start_gap_high"), score.start_gap, strict=True)
    row |= zip(("worst_gap", "worst_gap_low", "worst_gap_high"), score.worst_gap, strict=True)
    row |= {
        "gap_method": score.gap_method,
        "converged_at": converged_at(curve["steps"], curve["gap_high"], epsilon),
        "died_at": result.died_at,
        "probe_steps": score.probe_steps,
        "cpu_seconds": result.cpu_seconds,
        "settled": all(each.is_settled for each in result.scores),
        "reason": score.reason,
        "curve": curve.tobytes(),
    }
    if row["gap_high"] > epsilon and row["gap"] > 0 and score.deviation:
        row["deviation"] = ", ".join(actions[action] for action in score.deviation)
    if (conduct := result.conduct) and isinstance(lineup, GameLineup):
        game = lineup.game
        shares = {game.name_of(outcome): share for outcome, share in conduct.shares.items()}
        row |= {
            "regret": conduct.regrets[seat],
            "nash_conv": conduct.nash_conv,
            "welfare": conduct.welfare,
            "reached": conduct.kind,
            "joint_shares": json.dumps(shares, ensure_ascii=False),
            "final_play": json.dumps(game.outcome_actions[conduct.final_play, seat].tolist()),
        }
    return row
