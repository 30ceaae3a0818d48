"""Reading a run back, as tables. This loads no compiled code and runs nothing that is stored."""

import json
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tourney.core.arrays import Records
from tourney.core.errors import InputError
from tourney.measure.score import CURVE
from tourney.measure.verdicts import CONVERGED, NOT_CONVERGED, verdicts
from tourney.runs.database import FINDINGS, connect
from tourney.runs.settings import Settings

WHO = ["game", "agent", "opponent", "seat", "seed"]
MATCH_COLUMNS = [*WHO, "steps", "status", *FINDINGS, "spec"]
MATCH_COLUMNS.insert(MATCH_COLUMNS.index("gap_method") + 1, "verdict")
MATCH_COLUMNS.insert(MATCH_COLUMNS.index("reached"), "match_verdict")
CURVE_COLUMNS = [c for c in MATCH_COLUMNS if c in (*WHO, *(CURVE.names or ()), "verdict")]
_KINDS = {"TEXT": "object", "REAL": "float64", "INTEGER": "Int64"}
_PLAYED = f"""
SELECT results.rowid AS row, key, seat, seed, status, at_fault, {", ".join(FINDINGS)}
FROM results WHERE key IN (SELECT key FROM seats WHERE run = ?) AND seed < ?"""


@dataclass(frozen=True, eq=False)
class Results:
    folder: Path
    started: str
    description: dict[str, Any]
    settings: Settings
    rows: pd.DataFrame  # `matches`, with those that are missing and with more columns

    @property
    def is_solo(self) -> bool:
        return bool(self.description["kind"] == "environments")

    @property
    def arenas(self) -> dict[str, dict[str, Any]]:
        return {arena["name"]: arena for arena in self.description["arenas"]}

    @property
    def matches(self) -> pd.DataFrame:
        """A row for each seat of each match that was played, failed or was skipped."""
        return _public(self.rows.loc[self.rows["status"] != "missing", MATCH_COLUMNS])

    @property
    def curves(self) -> pd.DataFrame:
        """A row for each checkpoint of each seat of each match."""
        return _public(self.curves_of(self.rows)[CURVE_COLUMNS])

    def curve_rows(self, rows: pd.DataFrame) -> Records:
        """(rows, checkpoints) For played `rows` of one game or environment."""
        return np.frombuffer(b"".join(self._blobs(rows)), CURVE).reshape(len(rows), -1)

    def curves_of(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The curves of some of `rows`."""
        rows = rows[rows["status"] == "ok"]
        blobs = self._blobs(rows)
        points = pd.DataFrame(np.frombuffer(b"".join(blobs), CURVE))
        owner = np.repeat(np.arange(len(rows)), [len(blob) // CURVE.itemsize for blob in blobs])
        table = rows[WHO].take(owner).reset_index(drop=True).join(points)
        return _with_verdicts(table, self.settings.epsilon)

    def _blobs(self, rows: pd.DataFrame) -> list[bytes]:
        with connect(self.folder, create=False) as database:
            query = "SELECT curve FROM results WHERE rowid = ?"
            return [database.execute(query, (int(row),)).fetchone()[0] for row in rows["row"]]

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
        seats = _table(database, "SELECT * FROM seats WHERE run = ?", run)
        played = _table(database, _PLAYED, run, settings.seeds)

    keys = {"key": "object", "seat": "int64", "seed": "int64"}
    planned = seats.merge(pd.DataFrame({"seed": range(settings.seeds)}), how="cross").astype(keys)
    played = played.astype(keys | {name: _KINDS[kind] for name, kind in FINDINGS.items()})
    rows = planned.merge(played, on=list(keys), how="left").sort_values(WHO, ignore_index=True)
    skipped = rows["key"].isna()
    rows["status"] = rows["status"].astype(object).fillna("missing").mask(skipped, "skipped")
    rows["reason"] = rows["reason"].mask(skipped, rows["skipped_because"])
    rows["deterministic"] = rows["deterministic"].astype(bool)
    arenas, agents = description["arenas"], description["agents"]
    rows["one_shot"] = rows["game"].isin([a["name"] for a in arenas if a.get("one_shot")])
    rows["fixed"] = rows["agent"].isin([agent["label"] for agent in agents if agent["fixed"]])
    scales = pd.DataFrame(
        (arena["name"], seat, *scale)
        for arena in arenas
        for seat, scale in enumerate(arena["scales"])
    ).set_axis(["game", "seat", "lowest", "spread"], axis=1)
    scale = rows[["game", "seat"]].merge(scales, how="left")
    rows["scaled_payoff"] = (rows["mean_payoff"] - scale["lowest"]) / scale["spread"]
    rows = _with_verdicts(rows, settings.epsilon)
    # A match is as far from an equilibrium as its furthest seat.
    bounds = (
        rows.fillna({"gap_high": 1})
        .groupby(["seating", "seed"])[["gap_low", "gap_high"]]
        .transform("max")
    )
    rows["match_verdict"] = _with_verdicts(bounds, settings.epsilon)["verdict"]
    is_none = (rows["match_verdict"] == NOT_CONVERGED) & rows["reached"].notna()
    rows["reached"] = (
        rows["reached"].where(rows["match_verdict"] == CONVERGED).mask(is_none, "none")
    )
    return Results(folder, started, description, settings, rows)


def _table(database: sqlite3.Connection, query: str, *values: int) -> pd.DataFrame:
    cursor = database.execute(query, values)
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def _with_verdicts(table: pd.DataFrame, epsilon: float) -> pd.DataFrame:
    low, high = table["gap_low"].to_numpy(), table["gap_high"].to_numpy()
    return table.assign(verdict=verdicts(low, high, epsilon))


def _public(table: pd.DataFrame) -> pd.DataFrame:
    opponent = table["opponent"].mask(table["opponent"] == "")  # there is none in an environment
    return table.assign(opponent=opponent).reset_index(drop=True)
