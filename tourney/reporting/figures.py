"""Gap curves as SVG. Names stand in the page around a figure, so no user's text enters one."""

import io
import math
import re
from collections.abc import Mapping
from typing import NamedTuple

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ((), (4, 2), (1, 1), (6, 1, 1, 1), (2, 3))
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_FLOOR = 0.01  # the gap axis is linear below this, so that it can show 0
_FIRST_STEP = 10


class Pen(NamedTuple):
    colour: str
    dashes: tuple[int, ...]

    @classmethod
    def number(cls, n: int) -> "Pen":
        return cls(_COLOURS[n % len(_COLOURS)], _DASHES[n // len(_COLOURS) % len(_DASHES)])


def gap_figure(curves: pd.DataFrame, pens: Mapping[str, Pen], epsilon: float) -> str:
    """`curves` has an agent's gap and its bounds at each checkpoint."""
    last = int(curves["steps"].max())
    first = _FIRST_STEP if last >= 10 * _FIRST_STEP else 1
    with matplotlib.style.context(["default", {"svg.fonttype": "none", "svg.hashsalt": "tourney"}]):
        figure = Figure(figsize=(3.6, 2.6))
        axes = figure.add_axes((0.17, 0.18, 0.79, 0.78))
        axes.set_xscale("log")
        axes.set_yscale("symlog", linthresh=_FLOOR, linscale=0.4)
        for agent, curve in curves.groupby("agent"):
            pen, steps = pens[str(agent)], curve["steps"]
            band = curve["gap_low"], curve["gap_high"]
            axes.fill_between(steps, *band, color=pen.colour, alpha=0.15, linewidth=0)
            axes.plot(steps, curve["gap"], color=pen.colour, linestyle=(0, pen.dashes or None))
        axes.axhline(epsilon, color="#555555", linewidth=0.9, linestyle="--")
        axes.annotate("ε", (first, epsilon), (3, 3), textcoords="offset points")
        powers = range(int(math.log10(first)), int(math.log10(last)) + 1)
        axes.set_xticks(
            [10**p for p in powers], [f"10{str(p).translate(_SUPERSCRIPTS)}" for p in powers]
        )
        axes.set_yticks([0, 0.01, 0.1, 1], ["0", "0.01", "0.1", "1"])
        axes.minorticks_off()
        axes.set(xlim=(first, max(last, 2)), ylim=(-0.001, 1.05), xlabel="step", ylabel="gap")
        axes.spines[["top", "right"]].set_visible(False)
        text = io.StringIO()
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    svg = text.getvalue()
    # Groups are numbered from 1 in every figure, and ids must be unique in a page.
    return re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
