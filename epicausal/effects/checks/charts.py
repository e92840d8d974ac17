"""The kinds of figure that a check can ask for. Each names columns of the check's table, and `reporting` draws it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

type RowNames = Callable[[pd.DataFrame, str], Iterable[str]]  # from the table, and what a period is called


@dataclass(frozen=True)
class Chart:
    caption: str


@dataclass(frozen=True)
class Variants(Chart):
    """The `estimate`, `lower` and `upper` of the average effect in each `variant` of the fit."""


@dataclass(frozen=True)
class Forest(Chart):
    """Each row's `estimate`, `lower` and `upper`, in the effect's unit."""

    axis: str
    rows: RowNames


@dataclass(frozen=True)
class Bars(Chart):
    """A bar for each row's `share`. Rows that are `flagged` are red and come first."""

    axis: str
    rows: str
    share: str
    prefix: str = ""  # of each row's name
    flagged: str | None = None


@dataclass(frozen=True)
class Scores(Chart):
    """Each row's `value` over its `error`, against the range of chance."""

    rows: str
    value: str


@dataclass(frozen=True)
class Histogram(Chart):
    """The `value` of all rows, but for the one that is `marked`, which gets a line."""

    value: str
    marked: str
    axes: tuple[str, str]
    legend: tuple[str, str]  # for the many, and for the one


@dataclass(frozen=True)
class OverTime(Chart):
    """`value` by `time`, with a dot on the periods that are `marked` as used."""

    value: str
    marked: str
    axis: str


@dataclass(frozen=True)
class DoseCurve(Chart):
    """`estimate`, `lower` and `upper` by `dose` above the treatment's lowest value."""
