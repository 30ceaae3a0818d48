"""Tables as files. A missing figure is empty, never 0."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from tourney.core.errors import InputError
from tourney.runs.database import FILE_NAME

_TEXT = [
    "game",
    "agent",
    "opponent",
    "reason",
    "deviation",
    "spec",
]  # the columns that users' words can reach


def check_target(path: Path | None, file_format: str) -> None:
    if path and path.resolve().name == FILE_NAME:
        raise InputError(f"will not write over {path}: that name is for stored results")
    if path and not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if file_format == "parquet" and not path:
        raise InputError("parquet is binary; name a file with --out")
    if file_format == "parquet" and not find_spec("pyarrow"):
        raise InputError("parquet needs pyarrow, which tourney's parquet extra installs")


def write_table(table: pd.DataFrame, file_format: str, stream: BinaryIO) -> None:
    if file_format == "csv":
        # A spreadsheet would run a cell that starts like a formula; an apostrophe marks it as text.
        guarded = {
            column: table[column].astype("string").str.replace(r"^([=+\-@])", r"'\1", regex=True)
            for column in table.columns.intersection(_TEXT)
        }
        table.assign(**guarded).to_csv(stream, index=False, lineterminator="\n")
    elif file_format == "json":
        # Not pandas' writer, which rounds to a fixed number of decimals.
        records = table.astype(object).where(table.notna(), None).to_dict("records")
        stream.write(json.dumps(records, ensure_ascii=False).encode() + b"\n")
    else:
        table.to_parquet(stream, index=False)
