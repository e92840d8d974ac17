"""What the members that learn from the series itself have in common."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

from epicausal.arrays import Floats
from epicausal.forecasting.state.history import History


@dataclass(frozen=True)
class Lesson:
    """A new row, as a member sees it."""

    history: History
    noise: Floats  # (regions,) the usual one-step error
    misses: Floats  # (horizon, regions) the member's own absolute errors that fell due; NaN where they tell nothing
    spread: Floats  # (horizon, regions) the size that was expected of them


class Member(Protocol):
    """`prior` is its weight before any score: on weekly counts, and on other data."""

    name: ClassVar[str]
    prior: ClassVar[tuple[float, float]]

    def update(self, lesson: Lesson) -> Floats:
        """Learn from the newest row, and return the changes (horizon, regions) that are forecast from it."""
        ...
