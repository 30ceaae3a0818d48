"""The format of a results folder: one SQLite file, which holds only numbers and text."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tourney.core.errors import InputError

FILE_NAME = "results.sqlite"
FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"trny")

# A run is one command's view: its seats point by key into the results, which all runs share.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS runs (
    run INTEGER PRIMARY KEY,
    started TEXT NOT NULL,
    description TEXT NOT NULL  -- JSON: command, settings, agents, games, versions
);
CREATE TABLE IF NOT EXISTS seats (
    run INTEGER NOT NULL REFERENCES runs,
    game TEXT NOT NULL,
    agent TEXT NOT NULL,
    opponent TEXT NOT NULL,
    seat INTEGER NOT NULL,
    spec TEXT,  -- with every default filled in
    deterministic INTEGER NOT NULL,
    key TEXT,  -- empty if skipped
    skipped_because TEXT
);
CREATE TABLE IF NOT EXISTS results (
    key TEXT NOT NULL,
    seat INTEGER NOT NULL,
    seed INTEGER NOT NULL,
    played_in INTEGER NOT NULL REFERENCES runs,
    status TEXT NOT NULL,
    reason TEXT,
    mean_payoff REAL,
    final_payoff REAL,
    gap REAL,
    gap_low REAL,
    gap_high REAL,
    random_gap REAL,
    value_lost REAL,
    gap_method TEXT,
    start_gap REAL,
    start_gap_low REAL,
    start_gap_high REAL,
    converged_at INTEGER,
    cpu_seconds REAL,
    curve BLOB,  -- rows of measure.score.CURVE
    PRIMARY KEY (key, seat, seed)
);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


@contextmanager
def connect(folder: Path, *, create: bool) -> Iterator[sqlite3.Connection]:
    path = folder / FILE_NAME
    if not create and not path.is_file():
        raise InputError(f"{folder} holds no results: there is no {FILE_NAME} in it")
    if create:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            if create and not _scalar(database, "SELECT count(*) FROM sqlite_master"):
                database.executescript(_SCHEMA)
            if _scalar(database, "PRAGMA application_id") != _APPLICATION_ID:
                raise InputError(f"{path} is not a file of tourney's results")
            if (version := _scalar(database, "PRAGMA user_version")) > FORMAT:
                raise InputError(f"{path} has format {version}, which needs a newer tourney")
            yield database
    except sqlite3.Error as error:
        raise InputError(f"cannot use {path}: {error}") from None


def _scalar(database: sqlite3.Connection, query: str) -> int:
    return int(database.execute(query).fetchone()[0])
