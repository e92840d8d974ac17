"""The result of `estimate` with `by`: one estimate for each group."""

from __future__ import annotations  # so that `inspect.signature` works before matplotlib is loaded

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import hypot
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from epicausal.errors import EpicausalError, unknown_name
from epicausal.files import PathLike, atomic_folder
from epicausal.reporting.units import Units
from epicausal.results.comparison import Comparison
from epicausal.results.estimate import Estimate
from epicausal.results.load import load
from epicausal.results.storage import write_summary
from epicausal.spreadsheet import write_csv
from epicausal.summaries.common import UNKNOWN, Interval
from epicausal.summaries.comparison import GroupsSummary
from epicausal.summaries.estimate import Figures

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Result = Estimate | Comparison


@dataclass(frozen=True, repr=False, eq=False)
class Estimates(Mapping[str, Result]):
    """Estimates by the value of the column `by`. `refused` gives the reason for each group that has none.

    Example:
        >>> panel = ec.load_dataset("example").isel(region=slice(24)).assign_coords(side=("region", ["N", "S"] * 12))
        >>> result = ec.estimate(panel, treatment="policy", outcome="cases", mediators=[], by="side")
        >>> list(result)
        ['N', 'S']
    """

    by: str
    estimates: Mapping[str, Result]
    refused: Mapping[str, str]

    @classmethod
    def of(cls, by: str, found: Mapping[str, Result | str]) -> Estimates:
        estimates = {
            group: each.with_figures(group={by: group}) for group, each in found.items() if not isinstance(each, str)
        }
        refused = {group: each for group, each in found.items() if isinstance(each, str)}
        if not estimates:
            raise EpicausalError(
                f"No value of '{by}' gives an estimate. {next(iter(refused.values()), 'It is blank.')}"
            )
        return cls(by, estimates, refused)

    def __getitem__(self, group: str) -> Result:
        return self.estimates[group]

    def __iter__(self) -> Iterator[str]:
        return iter(self.estimates)

    def __len__(self) -> int:
        return len(self.estimates)

    @property
    def summary(self) -> GroupsSummary:
        groups = {group: each.summary for group, each in self.items()}
        notes = [f"{self.by} = {group}: {note}" for group, each in groups.items() for note in each.notes]
        return GroupsSummary(
            by=self.by, groups=groups, contrasts=self._contrasts, refused=dict(self.refused), notes=notes
        )

    def __repr__(self) -> str:
        answers = {group: each.summary.headline for group, each in self.items()}
        answers |= {group: f"No estimate. {reason}" for group, reason in self.refused.items()}
        blocks = [f"{self.by} = {group}\n{answer}" for group, answer in sorted(answers.items())]
        first = next(iter(self))
        cell = Units.of(self._figures(first)).cell
        lines = [
            f"The effect for {self.by} = {group} against {first}: {cell(part)}."
            for group, part in self._contrasts.items()
        ]
        return "\n\n".join(filter(None, [*blocks, "\n".join(lines)]))

    def contrast(self, first: str, second: str) -> Interval:
        """The average effect in the group `first` less that in `second`, with its 95% limits.

        The two errors are taken as independent. Where the groups share regions and shocks, that errs on the wide side.

        Args:
            first: A value of `by`.
            second: Another.

        Example:
            >>> list(result.contrast("N", "S"))
            ['estimate', 'lower', 'upper']
        """
        one, other = (self._figures(group) for group in (first, second))
        alike = (one.horizon, one.scale, one.acts_on) == (other.horizon, other.scale, other.acts_on)
        if not alike or one.average.estimate is None or other.average.estimate is None:
            return UNKNOWN
        gap = one.average.estimate - other.average.estimate
        reach = hypot(*((upper - lower) / 2 for _, lower, upper in (one.average.ends, other.average.ends)))
        return Interval.of((gap, gap - reach, gap + reach))

    @property
    def _contrasts(self) -> dict[str, Interval]:
        """Each group against the first."""
        first, *others = self
        return {group: self.contrast(group, first) for group in others}

    def _figures(self, group: str) -> Figures:
        return self._overall(group).figures

    def _overall(self, group: str) -> Estimate:
        if group not in self.estimates:
            raise unknown_name("group", group, self.estimates)
        found = self.estimates[group]
        return found if isinstance(found, Estimate) else [*found.fitted.values()][-1]

    def to_frame(self) -> pd.DataFrame:
        """Each group's table, after a column `group`.

        Example:
            >>> result.to_frame().columns[0]
            'group'
        """
        return pd.concat({group: each.to_frame() for group, each in self.items()}, names=["group"]).reset_index(0)

    def plot(self, kind: str = "forest", ax: Axes | None = None) -> Axes:
        """Draw each group's effect, which with several treatments is the combined one.

        Args:
            kind: `forest`, which is also called `groups`.
            ax: The axes to draw on. By default those of a new figure.

        Example:
            >>> axes = result.plot()
        """
        from epicausal.reporting.comparison.figures import axes_for, forest_with_key

        if kind not in ("forest", "groups"):
            raise unknown_name("figure", kind, ("forest", "groups"))
        forest_with_key({group: self._overall(group).summary for group in self}, ax := axes_for(len(self), ax))
        return ax

    def write(self, folder: PathLike) -> None:
        """Write `groups.csv`, `groups.json`, and each group's four files in a numbered folder, all or none.

        Args:
            folder: It is made if it does not exist.

        Example:
            >>> result.write("out")
        """
        with atomic_folder(folder) as scratch:
            write_csv(self.to_frame(), scratch / "groups.csv")
            write_summary(self.summary, scratch / "groups.json")
            for name, each in zip(_folders(self), self.values(), strict=True):
                each.write(scratch / name)

    @classmethod
    def read(cls, folder: PathLike) -> Estimates:
        """What `write` wrote.

        Args:
            folder: One that holds `groups.json`.

        Example:
            >>> list(result.read("out"))
            ['N', 'S']
        """
        try:
            summary = json.loads(Path(folder, "groups.json").read_text(encoding="utf-8"))
            by, groups, refused = summary["by"], list(summary["groups"]), summary["refused"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise EpicausalError(f"{Path(folder, 'groups.json')} is damaged. Run estimate again.") from error
        found = {
            group: load(Path(folder, name, "result.nc")) for group, name in zip(groups, _folders(groups), strict=True)
        }
        return cls.of(by, found | refused)


def _folders(groups: Iterable[str]) -> list[str]:
    return ["-".join([str(number), *re.findall(r"\w+", group[:40])]) for number, group in enumerate(groups, 1)]
