"""V* − V^π at the empty history: what an agent loses while it is still learning."""

import math
from collections.abc import Callable

import numpy as np

from tourney.core.discount import effective_horizon
from tourney.measure.intervals import Estimate, t_quantile
from tourney.measure.score import settled
from tourney.measure.tally import Tally
from tourney.measure.yardstick import GAP, Yardstick
from tourney.play.match import Match

_TAIL = 1e-3  # of the discounted future is cut from a rollout, and added to the interval
_BUDGET = 2048  # steps, shared among the rollouts
_FEWEST, _MOST = 8, 64


def start_gap(yardstick: Yardstick, fresh_match: Callable[[int], Match]) -> Estimate:
    """Exact for an automaton. Otherwise the mean of Σ γ^k δ(k) over fresh matches' openings."""
    if yardstick.knows_policy or not yardstick.knows_environment:
        return Estimate(*settled(np.full(3, yardstick.at_start[GAP]).clip(0, 1)).tolist())
    gamma = yardstick.gamma
    horizon = effective_horizon(gamma, _TAIL)
    weights = (1 - gamma) * gamma ** np.arange(horizon)
    losses = np.empty(min(max(_BUDGET // horizon, _FEWEST), _MOST))
    for rollout in range(len(losses)):
        tally = Tally(yardstick, np.arange(1, horizon + 1))
        for trace in fresh_match(rollout).play(horizon):
            tally.add(trace)
        losses[rollout] = (weights * tally.sums[:, GAP]).sum()
    margin = t_quantile(len(losses) - 1) * losses.std(ddof=1) / math.sqrt(len(losses))
    bounds = losses.mean() + np.array([0, -margin, margin + gamma**horizon])
    return Estimate(*settled(bounds.clip(0, 1)).tolist())
