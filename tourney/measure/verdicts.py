"""From gaps to words."""

import numpy as np

from tourney.core.arrays import Floats, Records

CONVERGED, UNDECIDED, NOT_CONVERGED = VERDICTS = ("converged", "undecided", "not-converged")


def verdicts(gap_low: Floats, gap_high: Floats, epsilon: float) -> Records:
    """The verdict on each interval, or None where there is none."""
    choice = np.select([gap_high <= epsilon, gap_low > epsilon, gap_low <= epsilon], [0, 2, 1], 3)
    return np.array([*VERDICTS, None], object).take(choice)


def converged_at(checkpoints: Records, gap_high: Floats, epsilon: float) -> int | None:
    """The first checkpoint from which the verdict stays `converged`, of those that have one."""
    since = None
    if not np.isnan(gap_high[-1]):
        for steps, high in zip(checkpoints[::-1].tolist(), gap_high[::-1].tolist(), strict=True):
            if high > epsilon:
                break
            since = steps if high <= epsilon else since
    return since


def is_uninformative(random_gap: Floats, epsilon: float) -> Records:
    """Uniform play would come close to passing too."""
    return random_gap <= 2 * epsilon


def is_trapped(value_lost: Floats, epsilon: float) -> Records:
    """The gap is measured from a history far worse than the start."""
    return value_lost > epsilon
