"""95% intervals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from tourney.core.arrays import Floats

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def t_quantile(degrees: ArrayLike) -> Floats:
    """How many standard errors an interval extends on either side."""
    return np.asarray(stdtrit(np.asarray(degrees, np.float64), (1 + CONFIDENCE) / 2))
