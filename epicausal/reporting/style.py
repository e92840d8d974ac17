"""One colour-blind-safe look for every figure. No pyplot, so no global state and no display."""

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

# Okabe and Ito's palette.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
INK, GREY = "#222222", "#8A8A8A"
SERIES = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY)


def new_figure(width: float = 7.0, height: float = 3.6) -> Figure:
    return Figure(figsize=(width, height), dpi=150, layout="constrained")


def styled(ax: Axes | None = None) -> Axes:
    """Style the caller's axes, or those of a new figure."""
    ax = ax or new_figure().add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#E6E6E6", linewidth=0.7)
    ax.set_axisbelow(True)
    return ax


def plain(text: object) -> str:
    """Users' text, safe from matplotlib's mathtext."""
    return str(text).replace("$", r"\$")


def time_axis(ax: Axes, times: ArrayLike) -> None:
    """Tick the x axis with real dates, or with whole numbers."""
    if np.issubdtype(np.asarray(times).dtype, np.datetime64):
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
