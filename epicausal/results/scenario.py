"""A forecast under a change of policy, beside the one with no change."""

from __future__ import annotations  # so that `inspect.signature` works before matplotlib is loaded

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.files import PathLike, atomic_folder
from epicausal.reporting.forecast import scenario as scenario_sentences
from epicausal.reporting.forecast.sentences import completeness_sentence
from epicausal.results import storage
from epicausal.results.forecast import Forecast
from epicausal.results.forecast_arrays import long, table_group
from epicausal.spreadsheet import write_csv
from epicausal.summaries.common import Interval
from epicausal.summaries.forecast import ScenarioDetails, ScenarioSummary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NO_CHANGE, CHANGE = "no change", "change"
FANS = 4


@dataclass(frozen=True, repr=False, eq=False)
class Scenario(Forecast):
    """What `scenario` returns. `quantiles` and `sums` are the forecast with no change.

    changed, changed_sums: the same under the change.
    effect: by time, the change in the log of the total with its 95% limits; on a linear scale, the mean change.

    Example:
        >>> result = ec.estimate("example", treatment="policy", outcome="cases")
        >>> paths = ec.scenario(result, {"policy": 1}, horizon=4)
        >>> len(paths.effect)
        4
    """

    details: ScenarioDetails
    changed: xr.DataArray
    changed_sums: xr.DataArray
    effect: pd.DataFrame

    @classmethod
    def beside(cls, forecast: Forecast, **parts: Any) -> Scenario:
        return cls(**{each.name: getattr(forecast, each.name) for each in fields(Forecast)} | parts)

    @property
    def summary(self) -> ScenarioSummary:  # type: ignore[override]
        """`effect` is that of the last period, and `difference` what the change adds over all regions and periods."""
        details, effect = self.details, Interval.of(self.effect.iloc[-1].drop("time"))
        return ScenarioSummary(
            outcome=details.outcome,
            period=details.period,
            changes=details.changes,
            start=details.start,
            changed_regions=details.changed_regions,
            difference=details.difference,
            caveats=details.caveats,
            horizon=len(self.effect),
            effect=effect,
        )

    @property
    def total(self) -> pd.DataFrame:
        """The sum over regions, with the columns of `to_frame`."""
        return _stacked(super().total, long(self.changed_sums))

    def to_frame(self) -> pd.DataFrame:
        """The columns scenario (`no change` or `change`), region, time, horizon, quantile and value.

        Example:
            >>> paths.to_frame()["scenario"].unique().tolist()
            ['no change', 'change']
        """
        return _stacked(super().to_frame(), long(self.changed))

    def to_hub(self, target: str = "") -> pd.DataFrame:
        raise EpicausalError("The forecast hubs take no scenarios. Run forecast for a hub file.")

    def lead(self) -> list[str]:
        """The answer, the estimate's caveats, and how the last periods were taken."""
        newest = completeness_sentence(self.completed, self.history["observed"], self.details)
        return [*scenario_sentences.sentences(self.effect, self.details), newest]

    def sentences(self) -> list[str]:
        return self.lead()

    @property
    def table(self) -> pd.DataFrame:
        """Each period's total under both scenarios and the effect, as text. Without a total, the largest region's."""
        unchanged, changed = self._paths(self._shown()[0])[0].values()
        return scenario_sentences.columns(unchanged, changed, self.effect, self.details)

    def __repr__(self) -> str:
        return "\n".join([*self.lead(), "", self.table.to_string(index=False, col_space=14)])

    def _shown(self) -> list[str]:
        return ["total"] * self.has_total + self.leading

    @property
    def leading(self) -> list[str]:
        """The regions to show first: those in which the change matters most."""
        gap = abs(self.changed - self.quantiles).sel(quantile=0.5).isel(horizon=-1).to_series().dropna()
        return gap.sort_values(ascending=False, kind="stable").index.tolist()

    def _paths(self, name: str) -> tuple[dict[str, xr.DataArray], xr.DataArray, xr.DataArray]:
        paths, completed, observed = super()._paths(name)
        changed = self.changed if name in self.changed["region"] else self.changed_sums
        return {"No change": paths["Forecast"], "With the change": changed.sel(region=name)}, completed, observed

    def figure(self) -> Figure:
        """The fan charts of the total and the leading regions."""
        from epicausal.reporting.forecast.figures import fan_grid

        return fan_grid(self._shown()[:FANS], self.plot)

    def stored(self) -> storage.Stored:
        groups = {"changed": self.changed.to_dataset(), "changed_sums": self.changed_sums.to_dataset()}
        groups |= {"effect": table_group(self.effect), **super().stored().groups}
        return storage.Stored("scenario", groups, self.details)

    @classmethod
    def from_stored(cls, stored: storage.Stored) -> Scenario:
        arrays = {name: stored.groups[name]["value"] for name in ("changed", "changed_sums")}
        effect = stored.groups["effect"].to_dataframe().reset_index(drop=True)
        return cls.beside(
            Forecast.from_stored(stored), **arrays, effect=effect, details=ScenarioDetails(**stored.details)
        )

    def write(self, folder: PathLike) -> None:
        """Write scenario.csv, with the total as a region, scenario.png and scenario.nc: all of them, or none.

        Args:
            folder: It is made if it does not exist.

        Example:
            >>> paths.write("out")
        """
        from epicausal.reporting.style import laid_out

        with atomic_folder(folder) as scratch:
            write_csv(pd.concat([self.to_frame(), *[self.total] * self.has_total]), scratch / "scenario.csv")
            laid_out(self.figure()).savefig(scratch / "scenario.png")
            self.save(scratch / "scenario.nc")


def _stacked(unchanged: pd.DataFrame, changed: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat({NO_CHANGE: unchanged, CHANGE: changed}, names=["scenario"])
    return both.reset_index("scenario").reset_index(drop=True)
