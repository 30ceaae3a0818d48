"""Summaries over seeds and opponents, from a table of matches."""

import numpy as np
import pandas as pd

from tourney.measure.intervals import t_quantile
from tourney.measure.verdicts import CONVERGED, VERDICTS, is_trapped, is_uninformative

PAIRING = ["game", "agent", "opponent", "side"]
_MEDIANS = [
    "final_payoff",
    "gap",
    "gap_low",
    "gap_high",
    "random_gap",
    "start_gap",
    "start_gap_low",
    "start_gap_high",
    "value_lost",
]


def standings(matches: pd.DataFrame, epsilon: float) -> pd.DataFrame:
    """A row for each agent in each game, best first. Every opponent counts equally.

    `margin` is half the 95% interval of `payoff` over seeds: NaN when one seed cannot tell.
    """
    played = _judged(matches, epsilon)
    # The seats of a self-play match are one sample, not two.
    samples = played.groupby(["game", "agent", "opponent", "seed"]).agg(
        payoff=("mean_payoff", "mean"),
        final=("final_payoff", "mean"),
        deterministic=("deterministic", "all"),
    )
    cells = samples.groupby(["game", "agent", "opponent"]).agg(
        payoff=("payoff", "mean"),
        final=("final", "mean"),
        variance=("payoff", "var"),
        seeds=("payoff", "size"),
        deterministic=("deterministic", "all"),
    )
    cells["error"] = (cells["variance"] / cells["seeds"]).mask(cells["deterministic"], 0.0)
    cells["welch"] = cells["error"] ** 2 / (cells["seeds"] - 1).clip(lower=1)
    cells["unknown"] = cells["error"].isna()
    agents = cells.groupby(["game", "agent"])
    table = agents[["payoff", "final"]].mean()
    error = agents["error"].sum()
    degrees = (error**2 / agents["welch"].sum()).fillna(1.0)  # Welch–Satterthwaite
    margin = t_quantile(degrees) * np.sqrt(error) / agents.size()
    table["margin"] = margin.mask(agents["unknown"].any())
    gaps = played.groupby(["game", "agent"]).agg(
        gap=("gap", "median"),
        measured=("gap", "count"),
        converged=(CONVERGED, "sum"),
        trapped=("trapped", "sum"),
        uninformative=("uninformative", "sum"),
    )
    table = table.join(gaps).reset_index()
    # Rounded, so that the order of a sum cannot separate agents who tie.
    merit = table["payoff"].map(lambda payoff: float(f"{payoff:.12g}"))
    table["rank"] = merit.groupby(table["game"]).rank(method="min", ascending=False).astype(int)
    return table.sort_values(["game", "rank", "agent"], ignore_index=True)


def pairings(matches: pd.DataFrame, epsilon: float) -> pd.DataFrame:
    """A row for each agent against each opponent where its gap is known: medians over seeds."""
    measured = _judged(matches, epsilon).dropna(subset="gap")
    # Never converging is later than any time, so the median is empty unless most converged.
    measured["converged_at"] = measured["converged_at"].astype(float).fillna(np.inf)
    groups = measured.groupby(PAIRING)
    table = groups[_MEDIANS].median().join(groups[[*VERDICTS, "trapped", "uninformative"]].sum())
    table["converged_at"] = groups["converged_at"].median().replace(np.inf, np.nan)
    table["measured"] = groups.size()
    return table.join(groups[["deterministic", "fixed"]].all()).reset_index()


def _judged(matches: pd.DataFrame, epsilon: float) -> pd.DataFrame:
    played = matches[matches["status"] == "ok"]
    return played.assign(
        trapped=is_trapped(played["value_lost"].to_numpy(), epsilon),
        uninformative=is_uninformative(played["random_gap"].to_numpy(), epsilon),
        **{verdict: played["verdict"] == verdict for verdict in VERDICTS},
    )
