"""Reading a run back, as tables. This loads no compiled code and runs nothing that is stored."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tourney.core.errors import InputError
from tourney.measure.score import CURVE
from tourney.measure.verdicts import verdicts
from tourney.runs.database import connect
from tourney.runs.settings import Settings

ANY_SEAT = -1  # the `side` of every seat in a symmetric game
WHO = ["game", "agent", "opponent", "seat", "seed"]
_GAP = ["gap", "gap_low", "gap_high", "gap_method", "verdict"]
CURVE_COLUMNS = [*WHO, "steps", "mean_payoff", "final_payoff", *_GAP, "random_gap", "value_lost"]
MATCH_COLUMNS = [
    *WHO,
    *["steps", "status", "reason", "mean_payoff", "final_payoff", *_GAP, "random_gap"],
    *["start_gap", "start_gap_low", "start_gap_high", "value_lost", "converged_at"],
    *["cpu_seconds", "spec"],
]
_FIGURES = [
    *["mean_payoff", "final_payoff", "gap", "gap_low", "gap_high", "random_gap", "value_lost"],
    *["start_gap", "start_gap_low", "start_gap_high", "cpu_seconds"],
]
_SEATS = """
SELECT game, agent, opponent, seat, spec, deterministic, key, skipped_because
FROM seats WHERE run = ?"""
_PLAYED = f"""
SELECT results.rowid AS row, key, seat, seed, status, reason, gap_method, converged_at,
    {", ".join(_FIGURES)}
FROM results WHERE key IN (SELECT key FROM seats WHERE run = ?) AND seed < ?"""


@dataclass(frozen=True, eq=False)
class Results:
    folder: Path
    run: int
    runs: int  # how many the folder holds
    started: str
    description: dict[str, Any]
    settings: Settings
    rows: pd.DataFrame  # `matches`, with the columns that only reports need
    unplayed: int  # matches, which are in no table

    @property
    def games(self) -> dict[str, float]:
        """Each game's name, and the size of its largest payoff."""
        return {g["name"]: float(np.abs(g["payoffs"]).max()) for g in self.description["games"]}

    @property
    def matches(self) -> pd.DataFrame:
        """A row for each seat of each match."""
        return self.rows[MATCH_COLUMNS]

    @property
    def curves(self) -> pd.DataFrame:
        """A row for each checkpoint of each seat of each match."""
        return self.curves_of(self.rows)[CURVE_COLUMNS]

    def curves_of(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The curves of some of `rows`."""
        rows = rows[rows["status"] == "ok"]
        with connect(self.folder, create=False) as database:
            query = "SELECT curve FROM results WHERE rowid = ?"
            blobs = [database.execute(query, (int(row),)).fetchone()[0] for row in rows["row"]]
        points = pd.DataFrame(np.frombuffer(b"".join(blobs), CURVE))
        owner = np.repeat(np.arange(len(rows)), [len(blob) // CURVE.itemsize for blob in blobs])
        table = rows[[*WHO, "side", "gap_method"]].take(owner).reset_index(drop=True).join(points)
        return _with_verdicts(table, self.settings.epsilon)

    def count(self, status: str) -> int:
        """How many matches have this status."""
        return int(((self.rows["status"] == status) & (self.rows["seat"] == 0)).sum())


def load_results(folder: Path, run: int | None = None) -> Results:
    """One run of `folder`: by default its latest."""
    with connect(folder, create=False) as database:
        (runs,) = database.execute("SELECT count(*) FROM runs").fetchone()
        run = runs if run is None else run
        if not 1 <= run <= runs:
            raise InputError(f"{folder} has no run {run}; it holds {runs}")
        query = "SELECT started, description FROM runs WHERE run = ?"
        started, text = database.execute(query, (run,)).fetchone()
        description = json.loads(text)
        settings = Settings(**description["settings"])
        seats = _table(database, _SEATS, run)
        played = _table(database, _PLAYED, run, settings.seeds)

    skipped = seats[seats["key"].isna()].merge(
        pd.DataFrame({"seed": range(settings.seeds)}), how="cross"
    )
    skipped = skipped.assign(status="skipped", reason=skipped["skipped_because"])
    planned = seats.dropna(subset="key")
    rows = pd.concat([planned.merge(played, on=["key", "seat"]), skipped])
    kinds = {"seat": "int64", "seed": "int64", "deterministic": "bool", "converged_at": "Int64"}
    rows = rows.astype(kinds | dict.fromkeys(_FIGURES, "float64")).sort_values(
        WHO, ignore_index=True
    )
    rows["steps"] = settings.steps
    symmetric = [game["name"] for game in description["games"] if game["symmetric"]]
    rows["side"] = rows["seat"].mask(rows["game"].isin(symmetric), ANY_SEAT)
    rows["fixed"] = rows["agent"].isin([a["label"] for a in description["agents"] if a["fixed"]])
    unplayed = int((seats["seat"] == 0).sum() * settings.seeds - (rows["seat"] == 0).sum())
    rows = _with_verdicts(rows, settings.epsilon)
    return Results(folder, run, runs, started, description, settings, rows, unplayed)


def _table(database: sqlite3.Connection, query: str, *values: int) -> pd.DataFrame:
    cursor = database.execute(query, values)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def _with_verdicts(table: pd.DataFrame, epsilon: float) -> pd.DataFrame:
    low, high = table["gap_low"].to_numpy(), table["gap_high"].to_numpy()
    return table.assign(verdict=verdicts(low, high, epsilon))
