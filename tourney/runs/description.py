"""What a stored run says about itself, so that it can be reported without running any code."""

import dataclasses
import platform
from importlib.metadata import version
from typing import Any

import numpy as np

from tourney.agents.automaton import FixedStrategy
from tourney.games.environments.base import FiniteEnvironment
from tourney.games.stage import StageGame
from tourney.planning.dynamic import best_reward_rate
from tourney.runs.lineup import PLAY_VERSION
from tourney.runs.tournament import Arena, Tournament


def describe(plan: Tournament, command: str) -> dict[str, Any]:
    libraries = {name: version(name) for name in ("tourney", "numba", "numpy")}
    return {
        "kind": plan.kind,
        "command": command,
        "preview": plan.quick,
        "settings": dataclasses.asdict(plan.settings),
        "agents": [
            {
                "label": label,
                "fixed": isinstance(agent, FixedStrategy),
                "given": agent.given,
                "caveat": agent.caveat,
            }
            for label, agent in plan.entrants
        ],
        "arenas": [*map(_arena, plan.arenas)],
        "versions": {**libraries, "python": platform.python_version(), "play": PLAY_VERSION},
    }


def _arena(arena: Arena) -> dict[str, Any]:
    common: dict[str, Any] = {"size": float(np.abs(arena.payoffs).max()), "actions": arena.actions}
    if isinstance(arena, StageGame):
        return {
            "name": arena.name,
            **common,
            "symmetric": arena.is_symmetric,
            "payoffs": arena.payoffs.tolist(),
            "scales": np.column_stack([arena.lowest, arena.spread]).tolist(),
        }
    common["scales"] = [[float(arena.payoffs.min()), float(np.ptp(arena.payoffs)) or 1.0]]
    optimum = None
    if isinstance(arena, FiniteEnvironment) and arena.is_benchmark:
        tables = arena.tables
        optimum = tables.lowest + tables.spread * float(np.mean(best_reward_rate(tables.truth)))
    about = {"summary": arena.summary(), "source": arena.source}
    return {"name": arena.title, **common, **about, "one_shot": arena.one_shot, "optimum": optimum}
