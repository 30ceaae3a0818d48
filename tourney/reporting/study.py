"""A run's whole report: one tournament's page, or a study's with a page for each tournament."""

import itertools
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from tourney.core.specs import look_up
from tourney.reporting import figures, league, style, wording
from tourney.reporting.files import Exhibits, Files, Gallery, stem
from tourney.reporting.html import render, write_page
from tourney.reporting.report import page_of
from tourney.reporting.style import Pen
from tourney.reporting.summaries import equilibria_of, standings_of
from tourney.reporting.sweeps import sweep_figure, sweeps
from tourney.runs.results import Results, StoredRun

_PARTS_WITH_FILES = 8  # a larger study's parts get only their pages, unless figures are asked for


def write_report(run: StoredRun, figures_for: Sequence[str] = ()) -> Path:
    """`figures_for` holds labels, or "all": the seatings among those get figure files."""
    among, files = _labels(run, figures_for), Files(run.folder)
    for old in run.folder.glob("parts/*/report.html"):
        if re.fullmatch(r"\d\d+-[a-z0-9_-]*", old.parent.name):
            Files(old.parent)
            old.unlink(missing_ok=True)
            _remove_if_empty(old.parent)
    if len(run.parts) == 1:
        return write_page(
            run.folder / "report.html", page_of(run.parts[0], files, among, run.study)
        )
    for number, part in enumerate(run.parts, start=1):
        folder = run.folder / _place(number, part)
        own = Files(folder) if among or len(run.parts) <= _PARTS_WITH_FILES else Exhibits()
        write_page(folder / "report.html", page_of(part, own, among, run.study))
    return write_page(run.folder / "report.html", _study_page(run, files))


def figures_of(run: StoredRun, figures_for: Sequence[str] = ()) -> dict[str, Figure]:
    """Those that a report would write as files, under their names."""
    among, gallery = _labels(run, figures_for), Gallery()
    if len(run.parts) == 1:
        page_of(run.parts[0], gallery, among)
        return gallery.figures
    _study_page(run, gallery)
    if among or len(run.parts) <= _PARTS_WITH_FILES:
        for number, part in enumerate(run.parts, start=1):
            page_of(part, own := Gallery(), among)
            gallery.figures |= {f"{_place(number, part)}/{k}": f for k, f in own.figures.items()}
    return gallery.figures


def _labels(run: StoredRun, names: Sequence[str]) -> list[str]:
    labels = {a["label"]: [a["label"]] for part in run.parts for a in part.description["agents"]}
    names = [names] if isinstance(names, str) else names
    known = {**labels, "all": labels.get("all", list(labels))}
    return [label for name in names for label in known.get(name) or look_up(name, known, "label")]


def _place(number: int, part: Results) -> str:
    return f"parts/{stem(number, part.description['title'], *part.description['point'].values())}"


def _remove_if_empty(folder: Path) -> None:
    """What a user has put there stays."""
    if not any(path.is_file() for path in folder.rglob("*")):
        shutil.rmtree(folder, ignore_errors=True)


def _study_page(run: StoredRun, files: Exhibits) -> str:
    tables = {part: standings_of(part) for part in run.parts}
    files.table(pd.concat(run.joined(lambda part: [tables[part]])), None, 0, "standings")
    if len(equilibria := pd.concat(run.joined(lambda part: [equilibria_of(part)]))):
        files.table(equilibria, None, 0, "equilibria")
    places = {part: _place(number, part) for number, part in enumerate(run.parts, start=1)}
    sections: list[dict[str, Any]] = []
    for title, group in itertools.groupby(run.parts, lambda part: part.description["title"]):
        parts, drawn = list(group), []
        pens = {a["label"]: Pen.number(n) for n, a in enumerate(parts[0].description["agents"])}
        with style.house_style():
            for sweep in sweeps([(part, tables[part]) for part in parts]):
                figure = sweep_figure(sweep, pens)
                drawn.append((sweep.caption, style.inline(figure)))
                figure.suptitle(sweep.caption, y=1.06)
                words = len(drawn), sweep.arena, sweep.parameter, *sweep.held
                files.figure(figures.with_legend(figure, pens), len(sections) + 1, *words)
        shown = [(part, places[part], league.leagues(part, tables[part])) for part in parts]
        sections.append({"title": title, "pens": pens, "figures": drawn, "parts": shown})
    keys = dict.fromkeys(map(league.key_to, run.parts))
    return render("study.html", run=run, sections=sections, keys=keys, wording=wording)
