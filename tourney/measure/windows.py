"""Checkpoints, and means over the play before each.

Going back from the end of a match, each checkpoint is four fifths of the next. So the window
between two checkpoints is the last fifth of play at the later one, the windows tile the match,
and only a few sums for each need be kept.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from tourney.core.arrays import Floats, Ints
from tourney.measure.intervals import t_quantile

_MOST_BATCHES = 20


@dataclass(frozen=True, eq=False)
class Windows:
    checkpoints: Ints  # (windows,) the steps played at each
    lengths: Ints  # (windows,)
    first_batch: Ints  # (windows,)
    last_batch: Ints  # (windows,)
    batch_ends: Ints  # (batches,) each window is cut into nearly equal batches
    batch_lengths: Ints  # (batches,)
    batch_window: Ints  # (batches,)
    degrees: Floats  # (windows,) of freedom between batches; NaN for a single batch
    quantile: Floats  # (windows,)

    def means(self, sums: Floats) -> Floats:
        """(batches, figures) sums → (windows, figures) means per step."""
        return np.asarray(np.add.reduceat(sums, self.first_batch) / self.lengths[:, np.newaxis])

    def margins(self, sums: Floats, means: Floats) -> Floats:
        """Half the interval of one figure's mean, by batch means. NaN for a one-step window."""
        squares = self.batch_lengths * (sums / self.batch_lengths - means[self.batch_window]) ** 2
        variance = np.add.reduceat(squares, self.first_batch) / self.degrees / self.lengths
        return np.asarray(self.quantile * np.sqrt(variance))


def last_fifth_begins(steps: int) -> int:
    return steps - max(1, steps // 5)


@functools.lru_cache(maxsize=16)
def windows_for(steps: int) -> Windows:
    marks = [steps]
    while marks[-1]:
        marks.append(last_fifth_begins(marks[-1]))
    marks.reverse()
    lengths = np.diff(marks)
    counts = np.array([min(n, max(2, math.isqrt(n)), _MOST_BATCHES) for n in lengths.tolist()])
    ends = [
        start + length * np.arange(1, count + 1) // count
        for start, length, count in zip(marks, lengths, counts, strict=False)
    ]
    batch_ends = np.concatenate(ends)
    degrees = np.where(counts > 1, counts - 1, np.nan)
    return Windows(
        checkpoints=np.array(marks[1:]),
        lengths=lengths,
        first_batch=np.cumsum(counts) - counts,
        last_batch=np.cumsum(counts) - 1,
        batch_ends=batch_ends,
        batch_lengths=np.diff(batch_ends, prepend=0),
        batch_window=np.repeat(np.arange(len(counts)), counts),
        degrees=degrees,
        quantile=t_quantile(degrees),
    )
