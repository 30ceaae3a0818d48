"""Sums over batches of play, kept up as the stretches arrive, and the curve that they give."""

import numpy as np

from tourney.core.arrays import Floats, Ints, Records, cell
from tourney.core.contracts import ENDED
from tourney.core.jit import entry
from tourney.measure.score import BLANK, settled
from tourney.measure.windows import Windows
from tourney.measure.yardstick import GAP, OPTIMAL_VALUE, RANDOM_GAP, Yardstick
from tourney.play.loop import Trace

PAYOFF, LARGEST_GAP = 3, 4  # after the yardstick's figures


class Tally:
    """One seat's payoffs, and its yardstick's figures at the histories that it meets."""

    def __init__(self, yardstick: Yardstick, batch_ends: Ints, state: int = 0) -> None:
        self.sums = np.zeros((len(batch_ends), 5))
        self._yardstick, self._batch_ends = yardstick, batch_ends
        self._steps = 0
        self._start, self._state = state, cell(state)
        self._ended = False

    def add(self, trace: Trace) -> None:
        stick = self._yardstick
        tables = stick.seat, stick.payoffs, stick.successor, stick.figures
        _add(
            trace.chosen,
            trace.outcomes,
            self._steps,
            self._batch_ends,
            *tables,
            self._state,
            self.sums,
        )
        self._steps += len(trace.outcomes)
        self._ended = trace.outcomes[-1] == ENDED

    @property
    def state(self) -> int:
        return int(self._state[0])

    def largest_gap(self, windows: Windows) -> float:
        """At any history of the last fifth, if the yardstick knows the policy."""
        return float(settled(self.sums[windows.first_batch[-1] :, LARGEST_GAP]).max())

    def curve(self, windows: Windows) -> Records:
        """The figures at each checkpoint, once the windows' batches are all filled."""
        stick, means = self._yardstick, windows.means(self.sums)
        if self._ended:  # the dead are paid 0, and have no gap
            means[windows.checkpoints >= self._steps, :PAYOFF] = np.nan
        gap = means[:, GAP]
        margin = np.zeros_like(gap)
        if not stick.knows_policy:
            sampling = np.fmin(windows.margins(self.sums[:, GAP], gap), np.inf)  # NaN: unbounded
            margin = sampling + stick.gamma / ((1 - stick.gamma) * windows.lengths)
        gaps = np.array([gap, gap - margin, gap + margin, means[:, RANDOM_GAP]]).clip(0, 1)
        curve = np.full(len(means), BLANK)
        curve["steps"] = windows.checkpoints
        curve["mean_payoff"] = self.sums[:, PAYOFF].cumsum()[windows.last_batch] / curve["steps"]
        curve["final_payoff"] = means[:, PAYOFF]
        curve["gap"], curve["gap_low"], curve["gap_high"], curve["random_gap"] = settled(gaps)
        curve["value_lost"] = settled(
            stick.figures[self._start, 0, OPTIMAL_VALUE] - means[:, OPTIMAL_VALUE]
        )
        return curve


@entry
def _add(
    chosen: Ints,
    outcomes: Ints,
    earlier_steps: int,
    batch_ends: Ints,
    seat: int,
    payoffs: Floats,
    successor: Ints,
    figures: Floats,
    last_state: Ints,
    sums: Floats,
) -> None:
    state, start = np.uint64(last_state[0]), 0
    for batch in range(len(batch_ends)):
        end = min(batch_ends[batch] - earlier_steps, len(outcomes))
        if end <= start:
            continue
        # Carrying on from the stored sums makes them independent of where stretches end.
        payoff, gap = sums[batch, PAYOFF], sums[batch, GAP]
        value, random_gap = sums[batch, OPTIMAL_VALUE], sums[batch, RANDOM_GAP]
        largest = sums[batch, LARGEST_GAP]
        for step in range(np.uint64(start), np.uint64(end)):
            action, outcome = np.uint64(chosen[step, seat]), np.uint64(outcomes[step])
            gap += figures[state, action, GAP]
            largest = max(largest, figures[state, action, GAP])
            value += figures[state, action, OPTIMAL_VALUE]
            random_gap += figures[state, action, RANDOM_GAP]
            if outcomes[step] != ENDED:
                payoff += payoffs[outcome, seat]
                state = np.uint64(successor[state, outcome])
        sums[batch, PAYOFF], sums[batch, GAP] = payoff, gap
        sums[batch, OPTIMAL_VALUE], sums[batch, RANDOM_GAP] = value, random_gap
        sums[batch, LARGEST_GAP], start = largest, end
    last_state[0] = state
