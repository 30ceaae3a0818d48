"""The numbers that hold for a whole tournament, with their defaults and limits."""

from dataclasses import dataclass

from tourney.core.parameters import CHANCE, Definition, Real, Whole, parameter

DEFAULT_AGENTS = ("aiqi", "mc-aixi", "tit-for-tat", "win-stay-lose-shift", "always-defect")
DEFAULT_GAMES = ("prisoners-dilemma", "stag-hunt", "matching-pennies")
QUICK = {"steps": "10000", "seeds": "1"}


@dataclass(frozen=True)
class Settings(Definition):
    # A context tree counts in 32 bits.
    steps: int = parameter(50_000, Whole(1, 4 * 10**9), "steps in a match")
    seeds: int = parameter(3, Whole(1, 10**6), "repetitions of each match")
    seed: int = parameter(0, Whole(0), "the root of all random streams")
    gamma: float = parameter(0.8, Real(0, 0.9999, exclusive=True), "the discount γ")
    epsilon: float = parameter(0.05, CHANCE, "the largest gap that counts as converged")
    noise: float = parameter(0.0, CHANCE, "the chance that another action replaces a chosen one")
