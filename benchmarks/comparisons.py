"""Each peer and tourney on the same work, one after the other."""

import math

import ours
import peers
from timing import Rate, apart, table

MC_AIXI = "mc-aixi:depth=32,horizon=4,simulations=100,explore=0,ucb=1"  # a search at every step
AIQI = "aiqi:form=plain,bins=16,horizon=4,period=4,depth=3"
AIXIJS = {"aixi": 103, "bayesexp": 100, "information-seeker": 39}  # stated: it has no package

# Work, the ratio that must be reached, the goal, the peer and its measurement, and ours.
ROWS = [
    *(
        (
            f"{name}, `{place}`",
            must,
            goal,
            "infotheory-rs",
            (peers.infotheory, name.lower(), place, 10_000, their_seeds),
            (ours.learner, spec, place, 10_000, seeds),
        )
        for name, spec, must, goal, their_seeds, seeds in (
            ("MC-AIXI", MC_AIXI, 15, 30, 1, 4),
            ("AIQI", AIQI, 500, 1500, 8, 50),
        )
        for place in ("biased-rps", "kuhn-poker")
    ),
    (
        "Ten fixed strategies, long matches",
        *(400, 1000, "Axelrod"),
        (peers.axelrod_tournament, 2000, 8),
        (ours.whole_command, 10**7, 3, 2000),
    ),
    (
        "The same, 200 steps × 10",
        *(5, 20, "Axelrod"),
        (peers.axelrod_tournament, 200, 10),
        (ours.short_matches, 200, 10),
    ),
    ("Plain Python plug-in", 2, 5, "Axelrod", (peers.axelrod_match, 10**6), (ours.plug_in, 10**6)),
    (
        "Q-learning self-play",
        *(1000, 3000, "OpenSpiel"),
        (peers.open_spiel, 20_000, 5),
        (ours.q_learning, 20_000, 50),
    ),
    *(
        (f"`gridworld`, `{agent}`", 10, 30, "AIXIjs", Rate(rate), (ours.gridworld, agent, 200, 8))
        for agent, rate in AIXIJS.items()
    ),
]


def compare(only: str = "") -> None:
    row = table(
        *("Work", "Peer", "Its steps/s", "Ours", "Ratio", "Must, goal"),
        *("Its reward", "Ours", "Its MB", "Ours"),
    )
    for work, must, goal, peer, theirs, own in ROWS:
        if only.lower() in work.lower():
            them, us = theirs if isinstance(theirs, Rate) else apart(*theirs), apart(*own)
            ratio = us.steps_a_second / them.steps_a_second
            is_worse = them.reward - us.reward > math.hypot(them.error, us.error)
            row(
                *(work, peer, _rounded(them.steps_a_second), _rounded(us.steps_a_second)),
                f"{_rounded(ratio)}×{' SHORT' if ratio < must else ''}",
                f"{must:,}, {goal:,}",
                _reward(them),
                _reward(us) + (" WORSE" if is_worse else ""),
                *(_rounded(them.megabytes), _rounded(us.megabytes)),
            )


def _rounded(value: float) -> str:
    return "" if math.isnan(value) else f"{float(f'{value:.3g}'):,.10g}"


def _reward(rate: Rate) -> str:
    return "" if math.isnan(rate.reward) else f"{rate.reward:.3f} ± {rate.error:.3f}"
