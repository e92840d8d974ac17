"""The result of `estimate` with several treatments, and its storage."""

from __future__ import annotations  # so that `inspect.signature` works before matplotlib is loaded

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from epicausal.effects.uncertain import Uncertain
from epicausal.errors import EpicausalError, unknown_name
from epicausal.files import PathLike, atomic_folder
from epicausal.panel.names import lookup
from epicausal.reporting.comparison import text as comparison_text
from epicausal.reporting.units import LIMITS
from epicausal.results import storage
from epicausal.results.estimate import Estimate
from epicausal.spreadsheet import write_csv
from epicausal.summaries.common import ENDS, UNKNOWN, Interval
from epicausal.summaries.comparison import ComparisonSummary

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Mapping[str, Estimate]):
    """Each treatment's estimate, with the others held as they were. All come from one fit.

    Treatments that always move together have one estimate, named `a + b`, which each of their names also gives.

    Example:
        >>> panel = ec.load_dataset("example")
        >>> panel["sham"] = panel["policy"].roll(region=1)
        >>> result = ec.estimate(panel, treatment=["policy", "sham"], outcome="cases", mediators=[])
        >>> result.ranking["treatment"].tolist()
        ['policy', 'sham']
    """

    fitted: Mapping[str, Estimate]  # the combined one last. Each total averted is worked out when it is first asked for
    refused: Mapping[str, str]  # why a treatment has no estimate
    averages: Mapping[str, Uncertain]  # the average effects, with the directions of uncertainty that they share
    _whole: dict[str, Estimate] = field(default_factory=dict, init=False)

    def __getitem__(self, treatment: str) -> Estimate:
        return self._with_total(self._name(treatment))

    @property
    def combined(self) -> Estimate:
        """The estimate for all treatments, raised together by a unit."""
        return self._with_total([*self.fitted][-1])

    def _with_total(self, name: str) -> Estimate:
        from epicausal.estimation.dynamic.totals import with_total

        if name not in self._whole:
            self._whole[name] = with_total(self.fitted[name])
        return self._whole[name]

    def with_figures(self, **changes: Any) -> Comparison:
        """A copy with other values for some of each estimate's `figures`."""
        return replace(self, fitted={name: each.with_figures(**changes) for name, each in self.fitted.items()})

    def __contains__(self, treatment: object) -> bool:
        return treatment in self._names

    def __iter__(self) -> Iterator[str]:
        return (name for name, each in self.fitted.items() if len(each.graph.raised) == 1)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @property
    def _names(self) -> dict[str, str]:
        return {member: name for name in self for member in name.split(" + ")} | {name: name for name in self}

    def _name(self, treatment: str) -> str:
        if treatment in self.refused:
            raise EpicausalError(f"'{treatment}' has no estimate. {self.refused[treatment]}")
        if (found := lookup(treatment, self._names)) is None:
            raise unknown_name("treatment", treatment, self._names)
        return self._names[found]

    @property
    def ranking(self) -> pd.DataFrame:
        """One row for each treatment, from the largest fall to the largest rise over the treatment's whole range.

        `estimate`, `lower` and `upper` are its average effect for one unit. Columns for growth and R follow.
        """
        rows = []
        for name, figures in ((name, self.fitted[name].figures) for name in self):
            row = {"treatment": name, **dict(zip(ENDS, figures.average.ends, strict=True))}
            for kind, part in (("growth", figures.growth), ("reproduction", figures.reproduction)):
                row |= zip([kind + limit for limit in LIMITS], part.ends, strict=True) if part else {}
            rows.append(row | {"range": np.ptp(figures.treatment_range)})
        table = pd.DataFrame(rows).set_index("treatment").astype(float)
        return table.iloc[np.argsort((table["estimate"] * table["range"]).to_numpy(), kind="stable")].reset_index()

    @property
    def ranked(self) -> list[Estimate]:
        """The estimates in the order of `ranking`, and then the combined one. They lack their totals averted."""
        return [self.fitted[name] for name in dict.fromkeys([*self.ranking["treatment"], [*self.fitted][-1]])]

    def contrast(self, first: str, second: str) -> Interval:
        """The average effect of `first` less that of `second`, for one unit of each, with its 95% limits.

        Args:
            first: A treatment's name.
            second: Another's.

        Example:
            >>> result.contrast("policy", "sham")["upper"] < 0
            True
        """
        names = self._name(first), self._name(second)
        if names[0] == names[1]:
            raise EpicausalError(f"'{first}' and '{second}' have one estimate, so the data cannot tell them apart.")
        figures = [self.fitted[name].figures for name in names]
        if figures[0].horizon != figures[1].horizon or any(each.average.estimate is None for each in figures):
            return UNKNOWN
        return Interval.of((self.averages[names[0]] - self.averages[names[1]]).interval())

    @cached_property
    def summary(self) -> ComparisonSummary:
        """Each treatment's summary and the combined one, with their ranking and the sentences."""
        each, combined = {name: self.fitted[name].summary for name in self}, [*self.fitted.values()][-1].summary
        summary = ComparisonSummary(
            format_version=combined.format_version,
            version=combined.version,
            source=combined.source,
            credit=combined.credit,
            period=combined.period,
            outcome=combined.outcome,
            method=combined.method,
            design=combined.design,
            acts_on=combined.acts_on,
            scale=combined.scale,
            regions=combined.regions,
            clusters=combined.clusters,
            command=combined.command,
            labels=dict(combined.labels),
            treatments=each,
            combined=combined,
            ranking=self.ranking["treatment"].tolist(),
            refused=dict(self.refused),
            notes=list(dict.fromkeys(note for one in (combined, *each.values()) for note in one.notes)),
        )
        sentences = comparison_text.sentences(summary)
        return summary.replace(headline=sentences[0], sentences=sentences)

    def __repr__(self) -> str:
        return comparison_text.text(self.summary)

    def to_frame(self) -> pd.DataFrame:
        """Each treatment's table and then the combined one's, after a column `treatment`.

        Example:
            >>> result.to_frame()["treatment"].unique().tolist()
            ['policy', 'sham', 'all measures']
        """
        return pd.concat(
            {name: each.to_frame() for name, each in self.fitted.items()}, names=["treatment"]
        ).reset_index(0)

    def plot(self, kind: str = "forest", ax: Axes | None = None) -> Axes:
        """Draw the measures side by side.

        Args:
            kind: `forest` for their effects, or `timeline` for when each was in force.
            ax: The axes to draw on. By default those of a new figure.

        Example:
            >>> axes = result.plot("timeline")
        """
        from epicausal.reporting.comparison.figures import axes_for, forest_with_key, timeline

        if kind == "forest":
            forest_with_key(comparison_text.members(self.summary), ax := axes_for(len(self.fitted), ax))
        elif kind == "timeline":
            timeline([each.view for each in self.ranked], ax := axes_for(len(self.fitted), ax))
        else:
            raise unknown_name("figure", kind, ("forest", "timeline"))
        return ax

    def write(self, folder: PathLike) -> None:
        """Write `ranking.csv`, `effects.csv`, `summary.json`, `effect.png` and `result.nc`, all or none.

        Args:
            folder: It is made if it does not exist.

        Example:
            >>> result.write("out")
        """
        from epicausal.reporting.comparison.figures import titled_forest

        with atomic_folder(folder) as scratch:
            write_csv(self.ranking, scratch / "ranking.csv")
            write_csv(self.to_frame(), scratch / "effects.csv")
            storage.write_summary(summary := self.summary, scratch / "summary.json")
            titled_forest(comparison_text.members(summary), summary.headline).savefig(scratch / "effect.png")
            self.save(scratch / "result.nc")

    def save(self, path: PathLike) -> None:
        """Write one NetCDF file, which `epicausal.load` reads back whole.

        Args:
            path: The file, which is replaced if it exists.

        Example:
            >>> result.save("result.nc")
        """
        groups, members = {"panel": next(iter(self.fitted.values())).panel}, []
        for number, (name, estimate) in enumerate(self.fitted.items()):
            stored, average = estimate.stored(), self.averages[name]
            groups |= {f"{group}{number}": each for group, each in stored.groups.items() if group != "panel"}
            spread = [float(average.estimate), average.deviations.tolist()]
            members.append({"groups": list(stored.groups), "details": stored.details, "average": spread})
        details = {"members": members, "refused": dict(self.refused)}
        storage.write(path, storage.Stored("comparison", groups, details))

    @classmethod
    def from_stored(cls, stored: storage.Stored) -> Comparison:
        estimates, averages = {}, {}
        for number, member in enumerate(stored.details["members"]):
            groups = {name: stored.groups[name if name == "panel" else f"{name}{number}"] for name in member["groups"]}
            each = Estimate.from_stored(storage.Stored("estimate", groups, member["details"]))
            name, (estimate, deviations) = each.figures.treatment, map(np.array, member["average"])
            estimates[name], averages[name] = (
                each,
                Uncertain(estimate, deviations, each.graph.freedom, each.graph.jackknife),
            )
        return cls(estimates, stored.details["refused"], averages)
