"""Who is best over all the games, by scaled payoff and by α-Rank (Omidshafiei et al. 2019)."""

import networkx as nx
import numpy as np
import pandas as pd

from tourney.core.arrays import Floats
from tourney.measure.intervals import CONFIDENCE, t_quantile
from tourney.measure.standings import comparable

ALPHA, POPULATION = (
    20.0,
    50,
)  # the intensity of selection on payoffs in [0, 1], and the model's size
_RESAMPLES = 1000


def payoff_ranking(matches: pd.DataFrame) -> pd.DataFrame:
    """Mean scaled payoffs, each game and then each opponent counting equally, best first.

    Only agents that played every game are in it. The interval is a percentile bootstrap over seeds.
    """
    played = comparable(matches)
    cells = played.pivot_table("scaled_payoff", ["agent", "game", "opponent"], "seed")
    by_seed = cells.groupby(["agent", "game"]).mean()
    games = by_seed.groupby("agent").size()
    by_seed = by_seed.groupby("agent").mean()[games == played["game"].nunique()]
    seeds = by_seed.shape[1]
    table = pd.DataFrame({"payoff": by_seed.mean(axis=1), "low": np.nan, "high": np.nan})
    if seeds > 1:
        draws = np.random.default_rng(0).multinomial(seeds, np.full(seeds, 1 / seeds), _RESAMPLES)
        means = by_seed.to_numpy() @ draws.T / seeds
        # Resampling few seeds understates their spread: stretch it as Student's interval would.
        stretch = np.sqrt(seeds / (seeds - 1)) * t_quantile(seeds - 1) / t_quantile(np.inf)
        centre = table[["payoff"]].to_numpy()
        means = centre + (means - centre) * stretch
        table["low"], table["high"] = np.quantile(
            means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=1
        )
    return table.reset_index().sort_values(
        ["payoff", "agent"], ascending=[False, True], ignore_index=True
    )


def alpha_ranking(matches: pd.DataFrame) -> pd.DataFrame:
    """For one game of two seats: each agent's share of time in charge of a single population.

    Where the seats differ, an agent's payoff against another is its mean over both seats.
    `in_sink` marks the agents in a set that no outsider can invade.
    """
    played = comparable(matches)
    table = played.pivot_table("scaled_payoff", "agent", "opponent")
    table = table.reindex(columns=table.index)
    while table.isna().any(axis=None):  # some never met
        worst = table.isna().sum(axis=1).idxmax()
        table = table.drop(index=worst, columns=worst)
    payoffs = table.to_numpy()
    invades = nx.from_numpy_array((payoffs.T - payoffs).round(9) >= 0, create_using=nx.DiGraph)
    sinks = set[int]().union(*nx.attracting_components(invades))
    in_sink = [agent in sinks for agent in range(len(table))]
    return pd.DataFrame({"agent": table.index, "mass": alpha_rank(payoffs), "in_sink": in_sink})


def alpha_rank(payoffs: Floats, alpha: float = ALPHA, population: int = POPULATION) -> Floats:
    """The stationary distribution of takeovers; payoffs[a, b] is what a earns against b.

    A mutant τ takes over from σ with chance (1 − e^−u) / (1 − e^−mu), u = α (f(τ, σ) − f(σ, τ)).
    """
    advantage = alpha * (payoffs.T - payoffs)  # resident, mutant
    steps = np.arange(population).reshape(-1, 1, 1)
    rates = -np.logaddexp.reduce(-steps * advantage, axis=0)  # logarithms: they can be tiny
    # Grassmann, Taksar and Heyman's elimination, which never subtracts.
    for last in range(len(rates) - 1, 0, -1):
        rates[:last, last] -= np.logaddexp.reduce(rates[last, :last])
        detours = rates[:last, last, np.newaxis] + rates[last, :last]
        rates[:last, :last] = np.logaddexp(rates[:last, :last], detours)
    masses = np.zeros(len(rates))
    for state in range(1, len(rates)):
        masses[state] = np.logaddexp.reduce(masses[:state] + rates[:state, state])
    return np.asarray(np.exp(masses - np.logaddexp.reduce(masses)))
