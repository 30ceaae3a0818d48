"""The figures and tables that stand beside a report's page."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from tourney.reporting import league, style
from tourney.reporting.export import write_table
from tourney.reporting.latex import latex


class Files:
    """Names files by number and by what is safe of a name, and clears out an earlier report's."""

    def __init__(self, folder: Path) -> None:
        self._figures, self._tables = folder / "figures", folder / "tables"
        for place in (self._figures, self._tables):
            place.mkdir(exist_ok=True)
            for old in place.iterdir():
                if re.fullmatch(r"\d\d+-[a-z0-9_-]*\.(svg|pdf|csv|tex)", old.name):
                    old.unlink()

    def figure(self, figure: Figure, number: int, *words: object) -> None:
        style.save(figure, self._figures / _stem(number, words))

    def table(
        self, numbers: pd.DataFrame, text: league.League, number: int, *words: object
    ) -> None:
        stem = self._tables / _stem(number, words)
        with stem.with_suffix(".csv").open("wb") as stream:
            write_table(numbers, "csv", stream)
        stem.with_suffix(".tex").write_text(latex(text), encoding="utf-8")


def _stem(number: int, words: Sequence[object]) -> str:
    safe = (re.sub(r"[^a-z0-9]+", "-", str(word).lower()).strip("-")[:40] for word in words)
    return f"{number:02}-" + "_".join(safe)
