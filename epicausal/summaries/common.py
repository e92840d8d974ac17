"""What the summaries of all results share."""

from collections.abc import Iterable, Mapping
from math import isfinite, nan
from types import MappingProxyType
from typing import Any, Self

from epicausal.summaries.record import Record

ENDS = ("estimate", "lower", "upper")

type Time = str | int  # a date, or the number of a period


class Interval(Record):
    """An estimate with its 95% limits. None stands for a value that the data do not give."""

    estimate: float | None
    lower: float | None
    upper: float | None

    @staticmethod
    def of(ends: Iterable[Any]) -> Interval:
        """From three numbers, of which any may be missing or infinite."""
        estimate, lower, upper = (float(each) if isfinite(each) else None for each in ends)
        return Interval(estimate=estimate, lower=lower, upper=upper)

    @property
    def ends(self) -> tuple[float, float, float]:
        """The estimate and its limits, with NaN in place of None."""
        estimate, lower, upper = (nan if self[end] is None else self[end] for end in ENDS)
        return estimate, lower, upper

    @property
    def sign(self) -> int:
        """1 or -1 where the interval excludes zero, and otherwise 0."""
        _, lower, upper = self.ends
        return int(lower > 0) - int(upper < 0)

    def blank(self) -> Self:
        """The same with no values."""
        return self.replace(**UNKNOWN)


UNKNOWN = Interval(estimate=None, lower=None, upper=None)


class Provenance(Record):
    """What a result is about, and where it came from."""

    version: str  # of epicausal
    source: str | None
    credit: str | None
    period: str  # what a period is called
    outcome: str
    scale: str  # log or linear
    command: str  # the line that repeats the run
    notes: list[str]
    labels: Mapping[str, str] = MappingProxyType({})  # the user's words for columns
