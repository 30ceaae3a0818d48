"""The known optima of the benchmark environments."""

from tourney.claims.claim import Evidence, claim, equals
from tourney.claims.tools import finite
from tourney.planning.dynamic import best_reward_rate

_KNOWN = {"biased-rps": 1 / 4, "kuhn-poker": 1 / 18, "grid-4x4": 15 / 62, "maze-1d": 1 / 2}


@claim("Veness et al. 2011")
def benchmark_optima() -> Evidence:
    """The solver finds the best reward a step, from the history alone."""
    for name, optimum in (*_KNOWN.items(), ("tiger", 1.0838)):
        tables = finite(name).tables
        bounds = [tables.lowest + tables.spread * rate for rate in best_reward_rate(tables.truth)]
        furthest = max(bounds, key=lambda bound: abs(bound - optimum))
        yield equals(name, optimum, furthest, 1e-8 if name in _KNOWN else 5e-5)
