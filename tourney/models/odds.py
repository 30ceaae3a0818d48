"""Odds that neither underflow nor overflow, without logarithms.

A context-tree node keeps β = P(its data | stop here) / P(its data | split), and a hypothesis its
posterior weight, so that an update is one multiplication. Both can move exponentially, so `scale`
counts the factors of 2⁴⁰⁰ taken out. While scale ≠ 0 the stored odds are as negligible, or as
overwhelming, as the true ones, and predictions can ignore it.
"""

from typing import Any

from tourney.core.jit import kernel

FACTOR = 2.0**400


@kernel
def reweigh(node: Any, likelihood_ratio: float) -> None:
    odds = node["odds"] * likelihood_ratio
    if node["scale"] != 0 or not 1 / FACTOR < odds < FACTOR:
        scale = node["scale"]
        if odds < (FACTOR if scale > 0 else 1 / (FACTOR * FACTOR)):
            odds, scale = odds * FACTOR, scale - 1
        elif odds > (1 / FACTOR if scale < 0 else FACTOR * FACTOR):
            odds, scale = odds / FACTOR, scale + 1
        node["scale"] = scale
    node["odds"] = odds


@kernel
def mixed(odds: float, stopped: float, split: float) -> float:
    """The posterior mean of a prediction that is `stopped` at a node and `split` below it."""
    weight = 1 / (1 + odds)  # apart from `split`, so that a path's divisions run side by side
    return odds * weight * stopped + weight * split
