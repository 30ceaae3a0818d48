"""What a match comes to for one seat."""

import math
from dataclasses import dataclass

import numpy as np

from tourney.core.arrays import Floats, Records
from tourney.games.stage import StageGame
from tourney.measure.tally import GAP, OPTIMAL_VALUE, PAYOFF, RANDOM_GAP, Tally
from tourney.measure.verdicts import CURVE, DECIMALS
from tourney.measure.windows import Windows
from tourney.measure.yardstick import Yardstick


def tally_for(game: StageGame, seat: int, yardstick: Yardstick, windows: Windows) -> Tally:
    return Tally(
        seat, windows.batch_ends, game.outcome_payoffs, yardstick.successor, yardstick.figures
    )


def curve_of(tally: Tally, yardstick: Yardstick, windows: Windows, gamma: float) -> Records:
    """The figures at every checkpoint. Those that need a known environment may be NaN."""
    means = windows.means(tally.sums)
    gap = means[:, GAP]
    margin: Floats | float = 0.0
    if not yardstick.knows_policy:
        sampling = np.fmin(windows.margins(tally.sums[:, GAP], gap), np.inf)  # NaN: no idea
        margin = sampling + gamma / ((1 - gamma) * windows.lengths)
    curve = np.empty(len(means), CURVE)
    curve["step"] = windows.checkpoints
    curve["mean_payoff"] = np.cumsum(tally.sums[:, PAYOFF])[windows.last_batch] / curve["step"]
    curve["final_payoff"] = means[:, PAYOFF]
    gaps = np.array([gap, gap - margin, gap + margin, means[:, RANDOM_GAP]])
    curve["gap"], curve["gap_low"], curve["gap_high"], curve["random_gap"] = settled(gaps.clip(0, 1))
    curve["value_lost"] = settled(yardstick.figures[0, 0, 1] - means[:, OPTIMAL_VALUE])
    return curve


def settled(values: Floats) -> Floats:
    """Without the solver's rounding errors, so that a tie is 0 and a gap of ε is ε."""
    return values.round(DECIMALS) + 0.0
