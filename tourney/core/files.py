"""The files and folders that users name."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tourney.core.errors import InputError, concerning
from tourney.core.specs import look_up

MAX_FILE_BYTES = 4_000_000


def read_user_file(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None


def read_toml(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Any]:
    """A file's entries under their standard keys, whatever the case that they were typed in."""
    text, keys = read_user_file(path), {key: key for key in (*required, *optional)}
    with concerning(path):
        try:
            document = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(error) from None
        entries = {look_up(key, keys, "key"): value for key, value in document.items()}
        if len(entries) < len(document):
            raise InputError(f"a key is given twice among {', '.join(document)}")
        if missing := [key for key in required if key not in entries]:
            raise InputError(f"the key {missing[0]!r} is missing")
    return entries
