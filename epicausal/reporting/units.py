"""Effects and totals as a reader meets them: for a named dose, in per cent, and rounded without changing sign."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from epicausal.summaries.common import Interval
from epicausal.summaries.estimate import Figures

LIMITS = ("", "_lower", "_upper")
CANNOT_TELL = "cannot tell"
# On the log scale, a size means nothing if its limits differ a hundredfold, or lie outside -99.9% to +10,000%.
WIDEST, LOWEST, HIGHEST = np.log(100), np.log(0.001), np.log(101)


@dataclass(frozen=True)
class Units:
    """Turns effects for one unit of treatment, on the model's scale, into effects for `dose`."""

    log: bool
    dose: float
    rise: str  # the dose in words: "from 0 to 1" or "by 10"
    unit: str = ""  # what follows a size that is not in per cent: " per 100,000 people"

    @classmethod
    def of(cls, summary: Figures) -> Units:
        """The whole of a policy that spans one unit, and otherwise a power of ten well inside its range."""
        lowest, highest = summary.treatment_range
        span, log = round(highest - lowest, 12) or highest - lowest, summary.scale == "log"
        unit = f" per {summary.per:,.0f} people" if summary.per and not log else ""
        if span == 1:
            return cls(log, 1.0, f"from {lowest:g} to {highest:g}", unit)
        dose = 1.0 if 1 < span < 2 else float(10 ** np.floor(np.log10(span / 2)))
        return cls(log, dose, f"by {amount(dose)}", unit)

    def shown(self, effect: Any) -> Any:
        """In per cent on the log scale, and otherwise in the outcome's unit."""
        return 100 * np.expm1(np.minimum(effect * self.dose, 50)) if self.log else effect * self.dose

    def known(self, part: Interval) -> bool:
        """Whether the data say anything of the size."""
        return bool(np.isfinite(part.ends).all() and self.sized(*part.ends[1:]))

    def sized(self, lower: Any, upper: Any) -> Any:
        """`known`, for arrays of limits."""
        lower, upper = lower * self.dose, upper * self.dose
        return (not self.log) | (upper - lower <= WIDEST) & (lower >= LOWEST) & (upper <= HIGHEST)

    def size(self, effect: float) -> str:
        """Without its sign. Only zero is written as zero, and no fall as 100%."""
        value = float(self.shown(effect))
        if not self.log:
            return amount(value)
        return f"{abs(value):.1f}%" if value < -99 else f"{amount(value, 2 if abs(value) < 100 else 3)}%"

    def signed(self, effect: float) -> str:
        return ("+" if effect > 0 else "-" if effect < 0 else "") + self.size(effect)

    def limits(self, part: Interval) -> str:
        return " to ".join(map(self.signed, part.ends[1:]))

    def cell(self, part: Interval) -> str:
        """For a table: `-44% (-47% to -42%)`."""
        if self.known(part):
            return f"{self.signed(part.ends[0])}{self.unit} ({self.limits(part)})"
        return self.phrase(part) if part.sign else CANNOT_TELL

    def phrase(self, part: Interval, of: str = "") -> str:
        """For a sentence: `a fall of 44% (95% interval 42% to 47%)`. `of`, such as `in cases`, precedes the bracket."""
        direction, of = part.sign, f" {of}" * bool(of)
        if direction == 0:
            if not self.known(part):
                return f"a change of unknown size and direction{of}"
            return f"no clear change{of} ({self.signed(part.ends[0])}{self.unit}, 95% interval {self.limits(part)})"
        estimate, lower, upper = part.ends
        kind, near, far = ("a rise", lower, upper) if direction > 0 else ("a fall", upper, lower)
        if not self.known(part):
            least = np.clip(near, LOWEST / self.dose, HIGHEST / self.dose) if self.log else near
            return f"{kind} of uncertain size{of} (at least {self.size(least)}{self.unit})"
        limits = f"{self.size(near)} to {self.size(far)}"
        return f"{kind} of {self.size(estimate)}{self.unit}{of} (95% interval {limits})"


def interval_of(values: Mapping[Any, Any], name: str) -> Interval:
    """`name`, `name_lower` and `name_upper` of a table's row or a Dataset's point."""
    return Interval.of(float(values[name + limit]) for limit in LIMITS)


def number(value: float) -> str:
    """Whole from 100 up, and three significant digits below."""
    return "missing" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def amount(value: float, digits: int = 3) -> str:
    """The size of `value` to so many significant digits: `0.0123`, `12,300`, `1.23 million`."""
    rounded = float(f"{abs(value):.{digits}g}")
    for unit, word in ((1e9, "billion"), (1e6, "million")):
        if unit <= rounded < 1000 * unit:
            return f"{rounded / unit:g} {word}"
    return f"{rounded:,g}"
