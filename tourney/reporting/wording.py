"""Numbers and notices, worded once for the terminal and the page."""

import math
from typing import Any

from tourney.runs.results import Results

NOTHING = "–"


def gap(value: float) -> str:
    return NOTHING if math.isnan(value) else f"{round(value, 3) + 0.0:.3f}"


def payoff(value: float, size: float) -> str:
    """Three decimals, unless the game's largest payoff, `size`, is very large or very small."""
    if math.isnan(value):
        return NOTHING
    return f"{value:.3f}" if size == 0 or 0.1 <= size < 1e6 else f"{value:.3e}"


def whole(value: float) -> str:
    return NOTHING if math.isnan(value) else f"{value:,.0f}"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def conditions(results: Results) -> str:
    s = results.settings
    return (
        f"{counted(s.steps, 'step')}, {counted(s.seeds, 'seed')}, "
        f"γ = {s.gamma:g}, ε = {s.epsilon:g}, noise {s.noise:g}"
    )


def notices(results: Results) -> list[str]:
    """What a reader must know before trusting the figures."""
    lines = []
    if results.description["preview"]:
        lines.append("This is a preview (--quick): learners have had too little time to be judged.")
    if results.unplayed:
        lines.append(
            f"Unfinished: {counted(results.unplayed, 'match is', 'matches are')} missing from "
            "every figure. Run the same command again to finish."
        )
    first_seats = results.rows[results.rows["seat"] == 0]
    for status in ("failed", "skipped"):
        rows = first_seats[first_seats["status"] == status]
        for (game, reason), group in rows.groupby(["game", "reason"]):
            matches = counted(len(group), "match", "matches")
            who = ""
            if status == "failed":
                who = " (" + "; ".join((group["agent"] + " v " + group["opponent"]).unique()) + ")"
            lines.append(f"{matches} {status} in {game}{who}: {reason}")
    return lines


def marks(row: Any) -> str:
    """The warnings on a row of standings or pairings."""
    counts = {"trapped": row.trapped, "uninformative": row.uninformative}
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count)


STANDINGS_COLUMNS = ("", "Agent", "Payoff", "± 95%", "Last fifth", "Gap", "Converged", "Marks")
STANDINGS_NUMERIC = (0, 2, 3, 4, 5, 6)
STANDINGS_KEY = (
    "Payoffs are per step, averaged over opponents, with a 95% interval over seeds. Gap (the "
    "median) and Converged cover matches against fixed strategies only. Trapped: play ended up "
    "where much less can be won than at the start. Uninformative: uniform play would nearly "
    "pass too."
)


def standings_cells(row: Any, size: float) -> tuple[str, ...]:
    return (
        str(row.rank),
        row.agent,
        payoff(row.payoff, size),
        payoff(row.margin, size),
        payoff(row.final, size),
        gap(row.gap),
        f"{row.converged}/{row.measured}" if row.measured else NOTHING,
        marks(row),
    )
