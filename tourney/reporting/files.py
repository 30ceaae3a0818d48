"""The figures and tables that stand beside a report's page."""

import re
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from tourney.reporting import league, style
from tourney.reporting.export import write_table
from tourney.reporting.latex import latex


class Exhibits:
    """Is offered a report's figures and tables. This kind has no use for them."""

    wants_figures = False

    def figure(self, figure: Figure, number: int, *words: object) -> None:
        pass

    def table(
        self, numbers: pd.DataFrame, text: league.League | None, number: int, *words: object
    ) -> None:
        pass


class Gallery(Exhibits):
    """Keeps the figures, under the names that their files would have."""

    wants_figures = True

    def __init__(self) -> None:
        self.figures: dict[str, Figure] = {}

    def figure(self, figure: Figure, number: int, *words: object) -> None:
        self.figures[stem(number, *words)] = figure


class Files(Exhibits):
    """Names files by number and by what is safe of a name, and clears out an earlier report's."""

    wants_figures = True

    def __init__(self, folder: Path) -> None:
        self._figures, self._tables = folder / "figures", folder / "tables"
        for place in (self._figures, self._tables):
            place.mkdir(parents=True, exist_ok=True)
            for old in place.iterdir():
                if re.fullmatch(r"\d\d+-[a-z0-9_-]*\.(svg|pdf|csv|tex)", old.name):
                    old.unlink(missing_ok=True)

    def figure(self, figure: Figure, number: int, *words: object) -> None:
        style.save(figure, self._figures / stem(number, *words))

    def table(
        self, numbers: pd.DataFrame, text: league.League | None, number: int, *words: object
    ) -> None:
        path = self._tables / stem(number, *words)
        with path.with_suffix(".csv").open("wb") as stream:
            write_table([numbers], "csv", stream)
        if text:
            path.with_suffix(".tex").write_text(latex(text), encoding="utf-8")


def stem(number: int, *words: object) -> str:
    safe = (re.sub(r"[^a-z0-9]+", "-", str(word).lower()).strip("-")[:40] for word in words)
    return f"{number:02}-" + "_".join(safe)[:200]
