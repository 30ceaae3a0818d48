"""Times play and reports, and prints how cost grows with size. Run: python benchmarks/speed.py"""

import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tourney.reporting.report import write_report
from tourney.runs.conduct import Watcher, conduct, usable_cores
from tourney.runs.database import FILE_NAME
from tourney.runs.results import load_results
from tourney.runs.round_robin import plan_round_robin
from tourney.runs.settings import Settings

BANDIT = str(Path(__file__).parent.parent / "agents" / "bandit.py")
STEPS = {
    "tit-for-tat": 10**6,
    "q-learning": 10**6,
    BANDIT: 10**5,
    "aiqi": 10**5,
    "thompson": 10**5,
    "aixi": 10**4,
    "bayesexp": 10**4,
    "mc-aixi": 10**4,
}
GAMES = ["prisoners-dilemma", "stag-hunt", "chicken", "battle-of-the-sexes", "matching-pennies"]


def step_seconds(agent: str, steps: int) -> float:
    plan = plan_round_robin([agent, "extort"], GAMES[:1], Settings(noise=0.01))
    (lineup,) = (s.lineup for s in plan.seatings if s.lineup and len(set(s.entrants)) == 2)
    match = lineup.match(0)
    for _ in match.play(steps):
        pass
    return match.cpu_seconds / steps


def time_report(seeds: int) -> tuple[float, float]:
    """Seconds and megabytes, for 30 agents in five games. One seed is played, and then copied."""
    agents = [f"memory-one:cc={1 - n / 60},cd={n % 5 / 5},dd={n % 3 / 4}" for n in range(30)]
    plan = plan_round_robin(agents, GAMES, Settings(seeds=1, noise=0.01))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        conduct(plan, folder, usable_cores(), Watcher(), "")
        with closing(sqlite3.connect(folder / FILE_NAME)) as database, database:
            database.execute("CREATE TEMP TABLE one AS SELECT * FROM results")
            for seed in range(1, seeds):
                database.execute("UPDATE one SET seed = ?", (seed,))
                database.execute("INSERT INTO results SELECT * FROM one")
        whole = plan_round_robin(agents, GAMES, Settings(seeds=seeds, noise=0.01))
        conduct(whole, folder, 1, Watcher(), "")  # finds nothing left to play
        started = time.perf_counter()
        page = write_report(load_results(folder))
        return time.perf_counter() - started, page.stat().st_size / 1e6


if __name__ == "__main__":
    print("agent against extort      µs a step   cost of ten times the steps")
    for agent, steps in STEPS.items():
        short, long = step_seconds(agent, steps), step_seconds(agent, 10 * steps)
        print(f"{Path(agent).name:24}{long * 1e6:11.3f}{10 * long / short:12.1f}×")
    (few, _), (many, megabytes) = time_report(2), time_report(20)
    print(f"report on 30 agents × 5 games × 20 seeds: {many:.1f} s, {megabytes:.1f} MB; ", end="")
    print(f"{many / few:.1f}× the time for 2 seeds")
