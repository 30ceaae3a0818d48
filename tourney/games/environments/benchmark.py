"""What the benchmark environments share."""

from tourney.games.environments.base import FiniteEnvironment


class Benchmark(FiniteEnvironment):
    """Never ends, and forgives every mistake, so it has one best reward a step."""

    source = "Veness, Ng, Hutter, Uther & Silver 2011, A Monte-Carlo AIXI approximation"
    is_benchmark = True
