"""Curves as SVG. Names stand in the page around a figure, so no user's text enters one."""

import io
import math
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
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
    """`curves` has each agent's gap and its bounds at each checkpoint."""

    def draw(axes: Axes) -> None:
        axes.set_yscale("symlog", linthresh=_FLOOR, linscale=0.4)
        _plot(axes, curves, pens, "gap")
        for agent, curve in curves.groupby("agent"):
            band = curve["steps"], curve["gap_low"], curve["gap_high"]
            axes.fill_between(*band, color=pens[str(agent)].colour, alpha=0.15, linewidth=0)
        axes.axhline(epsilon, color="#555555", linewidth=0.9, linestyle="--")
        axes.annotate("ε", (1.01, epsilon), xycoords=("axes fraction", "data"), va="center")
        axes.set_yticks([0, 0.01, 0.1, 1], ["0", "0.01", "0.1", "1"])
        axes.set(ylim=(-0.001, 1.2), ylabel="gap")

    return svg(draw)


def curve_figure(curves: pd.DataFrame, pens: Mapping[str, Pen], column: str, label: str) -> str:
    def draw(axes: Axes) -> None:
        _plot(axes, curves, pens, column)
        axes.set_ylabel(label)

    return svg(draw)


def _plot(axes: Axes, curves: pd.DataFrame, pens: Mapping[str, Pen], column: str) -> None:
    last = int(curves["steps"].max())
    first = _FIRST_STEP if last >= 100 * _FIRST_STEP else 1
    for agent, curve in curves[curves["steps"] >= first].groupby("agent"):
        pen = pens[str(agent)]
        axes.plot(
            curve["steps"],
            curve[column],
            color=pen.colour,
            linestyle=(0, pen.dashes or None),
            marker="o" if curve[column].count() == 1 else "",  # a line needs two points
            clip_on=False,
        )
    log_steps(axes, first, last)
    axes.set_xlabel("step")


def log_steps(axes: Axes, first: int, last: int) -> None:
    axes.set_xscale("log")
    powers = range(int(math.log10(first)), int(math.log10(last)) + 1)
    axes.set_xticks(
        [10**p for p in powers], [f"10{str(p).translate(_SUPERSCRIPTS)}" for p in powers]
    )
    axes.set_xlim(first, max(last, 2))


def svg(draw: Callable[[Axes], None]) -> str:
    """One small figure in the project's style, ready to stand in a page."""
    style = {"svg.fonttype": "none", "svg.hashsalt": "tourney", "text.parse_math": False}
    with matplotlib.style.context(["default", style]):
        figure = Figure(figsize=(3.7, 2.6))
        axes = figure.add_axes((0.19, 0.18, 0.75, 0.78))
        draw(axes)
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
        text = io.StringIO()
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    whole = text.getvalue()
    # Groups are numbered from 1 in every figure, and ids must be unique in a page.
    return re.sub(r'<g id="[^"]*"', "<g", whole[whole.index("<svg") :])
