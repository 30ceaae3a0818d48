"""A match's result as the rows that are stored: plain values, which are cheap to send."""

import json
from typing import Any

from tourney.measure.score import Failed, Played
from tourney.measure.verdicts import converged_at
from tourney.runs.database import RESULT_COLUMNS
from tourney.runs.lineup import GameLineup, Lineup

Rows = list[tuple[Any, ...]]  # one for each seat, under RESULT_COLUMNS


def rows_of(lineup: Lineup, result: Played | Failed) -> Rows:
    found = _failure(lineup, result) if isinstance(result, Failed) else _findings(lineup, result)
    return [tuple(map(seat.get, RESULT_COLUMNS)) for seat in found]


def _failure(lineup: Lineup, result: Failed) -> list[dict[str, Any]]:
    return [
        {
            "status": "failed",
            "reason": result.reason,
            "traceback": result.traceback,
            "at_fault": competitor.runs_user_code if result.seat is None else seat == result.seat,
        }
        for seat, competitor in enumerate(lineup.competitors)
    ]


def _findings(lineup: Lineup, result: Played) -> list[dict[str, Any]]:
    """SQLite stores NaN as NULL."""
    epsilon, conduct = lineup.settings.epsilon, result.conduct
    shared: dict[str, Any] = {
        "status": "ok",
        "died_at": result.died_at,
        "cpu_seconds": result.cpu_seconds,
        "settled": all(each.is_settled for each in result.scores),
    }
    rows = []
    for score, seat in zip(result.scores, lineup.seats, strict=True):
        curve = score.curve
        row = shared | dict(zip(curve.dtype.fields or (), curve[-1].item(), strict=True))
        row |= zip(("start_gap", "start_gap_low", "start_gap_high"), score.start_gap, strict=True)
        row |= zip(("worst_gap", "worst_gap_low", "worst_gap_high"), score.worst_gap, strict=True)
        row |= {
            "gap_method": score.gap_method,
            "converged_at": converged_at(curve["steps"], curve["gap_high"], epsilon),
            "probe_steps": score.probe_steps,
            "reason": score.reason,
            "curve": curve.tobytes(),
        }
        if row["gap_high"] > epsilon and row["gap"] > 0 and score.deviation:
            row["deviation"] = ", ".join(seat.actions[action] for action in score.deviation)
        rows.append(row)
    if conduct and isinstance(lineup, GameLineup):
        game = lineup.game
        shares = {game.name_of(outcome): share for outcome, share in conduct.shares.items()}
        joint_shares = json.dumps(shares, ensure_ascii=False)
        final_play = game.outcome_actions[conduct.final_play].T.tolist()
        for row, regret, actions in zip(rows, conduct.regrets, final_play, strict=True):
            row |= {
                "regret": regret,
                "nash_conv": conduct.nash_conv,
                "welfare": conduct.welfare,
                "reached": conduct.kind,
                "joint_shares": joint_shares,
                "final_play": str(actions),
            }
    return rows
