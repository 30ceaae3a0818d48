"""report.html: one page that needs no network and no other file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from tourney.measure.standings import PAIRING, pairings, standings
from tourney.measure.verdicts import VERDICTS
from tourney.reporting import wording
from tourney.reporting.figures import Pen, gap_figure
from tourney.runs.results import ANY_SEAT, Results


@dataclass(frozen=True)
class Section:
    """One game's part of the page."""

    game: str
    standings: list[Any]
    learners: list[Any]  # pairings
    fixed: list[Any]
    figures: list[tuple[str, str]]  # caption and SVG
    plotted: list[str]
    answers: dict[str, Any]  # for each learner


def write_report(results: Results) -> Path:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("tourney.reporting"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    agents = results.description["agents"]
    learners = sorted(agent["label"] for agent in agents if not agent["fixed"])
    # A fixed strategy's curve shows no learning, so those are drawn only when there is no other.
    plotted = learners or sorted(agent["label"] for agent in agents)
    pens = {label: Pen.number(position) for position, label in enumerate(plotted)}
    page = environment.get_template("report.html").render(
        results=results,
        sections=_sections(results, pens),
        learners=learners,
        pens=pens,
        specs=results.rows.dropna(subset="spec").groupby("agent")["spec"].unique().items(),
        wording=wording,
        against=_against,
        verdict_counts=_verdict_counts,
    )
    path = results.folder / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def _sections(results: Results, pens: dict[str, Pen]) -> list[Section]:
    rows, epsilon = results.rows, results.settings.epsilon
    all_standings, all_pairings = standings(rows, epsilon), pairings(rows, epsilon)
    sections = []
    for game in results.games:
        met = all_pairings[all_pairings["game"] == game]
        learners = met[~met["fixed"]]
        drawn = rows[(rows["game"] == game) & rows["agent"].isin(list(pens)) & rows["gap"].notna()]
        sections.append(
            Section(
                game=game,
                standings=[*all_standings[all_standings["game"] == game].itertuples()],
                learners=[*learners.itertuples()],
                fixed=[*met[met["fixed"]].itertuples()],
                figures=_figures(results.curves_of(drawn), pens, epsilon),
                plotted=sorted(set(drawn["agent"])),
                answers={str(agent): _answer(own) for agent, own in learners.groupby("agent")},
            )
        )
    return sections


def _figures(curves: pd.DataFrame, pens: dict[str, Pen], epsilon: float) -> list[tuple[str, str]]:
    medians = curves.groupby([*PAIRING, "steps"])[["gap", "gap_low", "gap_high"]].median()
    return [
        (_against(next(panel.itertuples())), gap_figure(panel, pens, epsilon))
        for _, panel in medians.reset_index().groupby(["opponent", "side"])
    ]


def _answer(own: pd.DataFrame) -> dict[str, Any]:
    """Whether a learner found a best response to each opponent, in every seed."""
    rows: list[Any] = [*own.itertuples()]
    short = [_against(row) for row in rows if row.converged < row.measured]
    if not short:
        word = "yes"
    elif own["converged"].any():
        word = "partly"
    else:
        word = "no" if own["not-converged"].any() else "undecided"
    return {
        "word": word,
        "count": f"{own['converged'].sum()}/{own['measured'].sum()}",
        "short": short if word == "partly" else [],
        "marks": wording.marks(own[["trapped", "uninformative"]].sum()),
    }


def _against(row: Any) -> str:
    return str(row.opponent if row.side == ANY_SEAT else f"{row.opponent}, from seat {row.side}")


def _verdict_counts(row: Any) -> list[tuple[str, int]]:
    counts = row.converged, row.undecided, row.measured - row.converged - row.undecided
    return [(verdict, count) for verdict, count in zip(VERDICTS, counts, strict=True) if count]
