"""report.html: one page that needs no network and no other file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from tourney.measure.standings import PAIRING, is_unfinished, pairings
from tourney.measure.verdicts import VERDICTS
from tourney.reporting import wording
from tourney.reporting.figures import Pen, curve_figure, gap_figure
from tourney.reporting.html import render
from tourney.reporting.league import League, key_to, leagues
from tourney.runs.results import ANY_SEAT, Results

_EXPLANATIONS = {
    "final_payoff": "reward a step",
    "truth_posterior": "posterior on the truth",
    "exploration_share": "share of exploring steps",
}


@dataclass(frozen=True)
class Section:
    """The part of the page for one game or environment."""

    name: str
    league: League | None
    learners: list[Any]  # pairings
    fixed: list[Any]
    figures: list[tuple[str, str]]  # caption and SVG
    plotted: list[str]
    answers: dict[str, Any]  # for each learner


def write_report(results: Results) -> Path:
    agents = results.description["agents"]
    learners = sorted(agent["label"] for agent in agents if not agent["fixed"])
    # A fixed strategy's curve shows no learning, so those are drawn only when there is no other.
    plotted = learners or sorted(agent["label"] for agent in agents)
    pens = {label: Pen.number(position) for position, label in enumerate(plotted)}
    return render(
        "report.html",
        results.folder / "report.html",
        results=results,
        sections=_sections(results, pens),
        learners=learners,
        pens=pens,
        specs=results.rows.dropna(subset="spec").groupby("agent")["spec"].unique().items(),
        wording=wording,
        key=key_to(results),
        against=_against,
        verdict_counts=_verdict_counts,
    )


def _sections(results: Results, pens: dict[str, Pen]) -> list[Section]:
    rows, epsilon = results.rows, results.settings.epsilon
    tables, all_pairings = leagues(results), pairings(rows, epsilon)
    sections = []
    for name in results.arenas:
        own, met = rows[rows["game"] == name], all_pairings[all_pairings["game"] == name]
        learners, unfinished = met[~met["fixed"]], set(own.loc[is_unfinished(own), "agent"])
        curves = results.curves_of(own[own["agent"].isin(list(pens))])
        sections.append(
            Section(
                name=name,
                league=tables.get(name),
                learners=[*learners.itertuples()],
                fixed=[*met[met["fixed"]].itertuples()],
                figures=(_solo_figures if results.is_solo else _game_figures)(
                    curves, pens, epsilon
                ),
                plotted=sorted(set(curves["agent"])),
                answers={
                    str(agent): _answer(rows, agent in unfinished)
                    for agent, rows in learners.groupby("agent")
                },
            )
        )
    return sections


def _game_figures(
    curves: pd.DataFrame, pens: dict[str, Pen], epsilon: float
) -> list[tuple[str, str]]:
    known = curves.dropna(subset="gap")
    medians = known.groupby([*PAIRING, "steps"])[["gap", "gap_low", "gap_high"]].median()
    return [
        (f"against {_against(next(panel.itertuples()))}", gap_figure(panel, pens, epsilon))
        for _, panel in medians.reset_index().groupby(["opponent", "side"])
    ]


def _solo_figures(
    curves: pd.DataFrame, pens: dict[str, Pen], epsilon: float
) -> list[tuple[str, str]]:
    medians = curves.groupby(["agent", "steps"]).median(numeric_only=True).reset_index()
    figures = [("", gap_figure(medians, pens, epsilon))] if medians["gap"].notna().any() else []
    for column, label in _EXPLANATIONS.items():
        if medians[column].nunique() > 1:
            figures.append(("", curve_figure(medians, pens, column, label)))
    return figures


def _answer(own: pd.DataFrame, unfinished: bool) -> dict[str, Any]:
    """Whether a learner found a best response to each opponent, in every seed."""
    rows: list[Any] = [*own.itertuples()]
    short = [_against(row) for row in rows if row.converged < row.measured]
    if unfinished:
        word = "incomplete"
    elif not short:
        word = "yes"
    elif own["converged"].any():
        word = "partly"
    else:
        word = "no" if own["not-converged"].any() else "undecided"
    return {
        "word": word,
        "count": f"{own['converged'].sum()}/{own['measured'].sum()}",
        "short": [*filter(None, short)] if word == "partly" else [],
        "marks": wording.marks(own[["trapped", "uninformative"]].sum()),
    }


def _against(row: Any) -> str:
    return str(row.opponent if row.side == ANY_SEAT else f"{row.opponent}, from seat {row.side}")


def _verdict_counts(row: Any) -> list[tuple[str, int]]:
    counts = row.converged, row.undecided, row.measured - row.converged - row.undecided
    return [(verdict, count) for verdict, count in zip(VERDICTS, counts, strict=True) if count]
