"""The one number that weights a node of a context tree.

A node's `odds` are β = P(its data | stop here) / P(its data | split). Keeping this ratio in place
of two log-probabilities makes an update one multiplication. Where splitting helps, β falls
exponentially and would underflow, so `scale` counts the factors of 2⁻⁴⁰⁰ taken out of it. While
scale > 0 the stored odds are as negligible as the true ones, and predictions can ignore it.
"""

from typing import Any

from tourney.core.jit import kernel

_FACTOR = 2.0**-400


@kernel
def reweigh(node: Any, likelihood_ratio: float) -> None:
    odds = node["odds"] * likelihood_ratio
    if odds < _FACTOR * _FACTOR:
        odds /= _FACTOR
        node["scale"] += 1
    elif node["scale"] > 0 and odds > _FACTOR:
        odds *= _FACTOR
        node["scale"] -= 1
    node["odds"] = odds


@kernel
def mixed(odds: float, stopped: float, split: float) -> float:
    """The posterior mean of a prediction that is `stopped` at a node and `split` below it."""
    weight = 1 / (1 + odds)  # apart from `split`, so that a path's divisions run side by side
    return odds * weight * stopped + weight * split
