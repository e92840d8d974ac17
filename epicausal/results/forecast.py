"""A forecast, with its nowcast, total, growth, flags and regimes."""

from __future__ import annotations  # so that `inspect.signature` works before matplotlib is loaded

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from epicausal.errors import EpicausalError, unknown_name
from epicausal.files import PathLike, atomic_file, atomic_folder
from epicausal.forecasting.submission import hub
from epicausal.panel.calendar import show
from epicausal.reporting.forecast import sentences as forecast_sentences
from epicausal.reporting.forecast import tables as forecast_tables
from epicausal.results import storage
from epicausal.results.forecast_arrays import TOTAL, long, table_group
from epicausal.results.migrations import migrated_forecast
from epicausal.spreadsheet import write_csv
from epicausal.summaries.forecast import ForecastDetails, ForecastSummary

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ARRAYS = {"forecast": "quantiles", "completed": "completed", "sums": "sums"}  # by their groups in a file
TABLES = {"pace": "growth", "total_pace": "total_growth"}
TABLES |= {name: name for name in ("shifts", "new_shifts", "regimes", "modes", "edges")}
TEXTS = ("region", "kind", "cause", "effect")
FANS = 6


@dataclass(frozen=True, repr=False, eq=False)
class Forecast:
    """What `forecast` returns.

    quantiles: (region, horizon, quantile), with the target period as the coordinate `time`.
    completed, sums: the same for the nowcast, whose last horizon is 0, and for the total over both.
    history: `observed` (region, time), `regime` (time) and `in_total` (region).
    growth, total_growth: region, time, weekly log growth with its 95% limits, doubling time, and perhaps R.
    shifts: region, time (the period whose data raised the flag), onset, and weekly growth before and after.
    new_shifts: those raised since the last complete week began, or since the state was last written.
    regimes, modes, edges: ModePlait's regimes, their doubling or halving times and periods, and their graphs.
    details: outcome, period, week_date, scale, source, credit, notes, options and the members' weights.

    Example:
        >>> panel = ec.load_dataset("example").isel(region=slice(2))
        >>> saturdays = panel["time"].to_index().shift(5, "D")
        >>> panel = panel.assign_coords(region=["Ohio", "Utah"], time=saturdays)
        >>> fc = ec.forecast(panel, outcome="cases")
        >>> fc.summary["regions"]
        2
    """

    quantiles: xr.DataArray
    completed: xr.DataArray
    sums: xr.DataArray
    growth: pd.DataFrame
    total_growth: pd.DataFrame
    history: xr.Dataset
    shifts: pd.DataFrame
    new_shifts: pd.DataFrame
    regimes: pd.DataFrame
    modes: pd.DataFrame
    edges: pd.DataFrame
    details: ForecastDetails

    @property
    def notes(self) -> list[str]:
        return list(self.details.notes)

    @property
    def nowcast(self) -> pd.DataFrame:
        """The columns region, time, quantile and value, for the periods that are still being reported."""
        return long(self.completed).drop(columns="horizon")

    @property
    def total(self) -> pd.DataFrame:
        """The forecast of the sum over regions, with the columns of `to_frame`. Rates and shares have none."""
        return long(self.sums.sel(horizon=self.quantiles["horizon"]))

    @property
    def outlook(self) -> pd.DataFrame:
        """By region, fastest growth first: the latest value, the last horizon's forecast and direction, and growth."""
        latest = self.completed.sel(quantile=0.5, drop=True).swap_dims(horizon="time").drop_vars("horizon")
        values = latest.combine_first(self.history["observed"]).sel(region=self.history["region"])
        return forecast_tables.outlook(self.quantiles, values, self.growth, self.details.period)

    @property
    def rounded_outlook(self) -> pd.DataFrame:
        """The outlook as it is shown, where counts are whole."""
        return self.outlook.round(dict.fromkeys(("latest", "median", "lower", "upper") if self._counted else (), 0))

    @property
    def _counted(self) -> bool:
        return not (self.history["observed"] % 1).sum()

    @cached_property
    def attention(self) -> list[str]:
        """The regions that are clearly or probably growing, or have a new flag of a quickening rise. Fastest first."""
        flags, growth = self.new_shifts, self.growth
        quickening = flags["region"][flags["growth_after"] > np.maximum(flags["growth_before"], 0)]
        rising = np.isin(forecast_sentences.directions(growth), ("clear rise", "probable rise"))
        return growth["region"][rising | growth["region"].isin(quickening)].tolist()

    @property
    def leading(self) -> list[str]:
        """The regions to show first: those that need attention, and then the largest."""
        largest = self.outlook.sort_values("median", ascending=False, kind="stable")["region"]
        return list(dict.fromkeys([*self.attention, *largest]))

    @property
    def summary(self) -> ForecastSummary:
        """The headline, in plain values."""
        outlook = self.outlook
        return ForecastSummary(
            outcome=self.details.outcome,
            period=self.details.period,
            scale=self.details.scale,
            method=self.details.options.method,
            horizon=self.quantiles.sizes["horizon"],
            origin=show(self.history["time"].to_numpy()[-1]),
            regions=len(outlook),
            directions={name: int(count) for name, count in outlook["direction"].value_counts().items()},
            regime=int(self.history["regime"][-1]),
            shifts=len(self.shifts),
            new_shifts=len(self.new_shifts),
            attention=self.attention,
            latest=self.details.latest,
            incomplete=self.details.incomplete,
        )

    def to_frame(self) -> pd.DataFrame:
        """The columns region, time (the target period), horizon (1 is the next period), quantile and value.

        Example:
            >>> len(fc.to_frame()) == 2 * 4 * 23
            True
        """
        return long(self.quantiles)

    def to_hub(self, target: str = hub.TARGET) -> pd.DataFrame:
        """The model-output table of the FluSight, COVID-19 and RSV hubs.

        Args:
            target: The hub's name for the outcome.

        Example:
            >>> fc.to_hub("wk inc covid hosp")["output_type"].unique().tolist()
            ['quantile']
        """
        if self.details.period != "week" or self.history["time"].dtype.kind != "M":
            raise EpicausalError("A hub file needs dated weekly data. Use --step week, or leave out --hub.")
        regions = pd.concat([long(self.quantiles), long(self.completed)])
        return hub.model_output(regions, long(self.sums) if self.has_total else None, target, self.details.week_date)

    def hub_notes(self) -> list[str]:
        """What the hub's table leaves out."""
        regions = self.quantiles["region"].to_numpy()[self.quantiles.notnull().any(["horizon", "quantile"])]
        return hub.omissions(regions.tolist(), self.quantiles.sizes["horizon"], self.has_total)

    def lead(self) -> list[str]:
        """What needs attention, the outlook, the total, and how the last periods were taken."""
        details = self.details
        newest = [forecast_sentences.completeness_sentence(self.completed, self.history["observed"], details)]
        newest += forecast_sentences.nowcast_sentences(self.sums, details) if self.has_total else []
        return [
            *forecast_sentences.growth_sentences(self.growth, details),
            *forecast_sentences.outlook_sentences(self.rounded_outlook, self.quantiles["time"], details),
            *(forecast_sentences.total_sentences(self.sums, self.total_growth, details) if self.has_total else []),
            " ".join(newest),
        ]

    @property
    def has_total(self) -> bool:
        """Whether the total is worth showing: it is of several regions, and of whole numbers, which are no rates."""
        return bool(self.history["in_total"].sum() > 1 and self._counted)

    def sentences(self) -> list[str]:
        """The `lead`, the regime and the new flags, in words.

        Example:
            >>> any("95% interval" in sentence for sentence in fc.sentences())
            True
        """
        return [*self.lead(), *self._changes()]

    def _changes(self) -> list[str]:
        regime = self.regimes.set_index("regime").loc[int(self.history["regime"][-1])]
        return [
            *forecast_sentences.regime_sentences(regime, self.history["regime"], self.details),
            *forecast_sentences.shift_sentences(self.new_shifts, self.details),
        ]

    def __repr__(self) -> str:
        table = forecast_tables.outlook_text(self.rounded_outlook, self.details)
        return "\n".join([*self.lead(), "", table, "", *self._changes()])

    def _repr_html_(self) -> str:
        from epicausal.reporting import compose, render

        return render.fragment(compose.forecast_page(self))

    def plot(self, region: str | None = None, ax: Axes | None = None, *, kind: str | None = None) -> Axes:
        """Draw one of the report's figures.

        Args:
            region: The fan's, or `total`. By default the first that needs attention, or else the largest. A kind may be
                given in its place, unless a region has that name.
            ax: The axes to draw on. By default those of a new figure.
            kind: `fan` is one region's values, nowcast and forecast. `growth` and `reproduction` rank the regions.

        Example:
            >>> axes = fc.plot("Ohio")
        """
        from epicausal.reporting.forecast.figures import CHARTS, fan

        kinds = ("fan", *CHARTS)
        if kind is None and region in kinds and region not in self.quantiles["region"]:
            region, kind = None, region
        if kind in CHARTS:
            return CHARTS[kind](self.growth, self.details, ax)
        if kind not in (None, "fan"):
            raise unknown_name("figure", kind, kinds)
        name = self.leading[0] if region is None else str(region)
        paths, completed, observed = self._paths(name)
        shifts = self.shifts[self.shifts["region"] == name]
        return fan(paths, completed, observed, self.history["regime"], self.regimes, shifts, self.details, ax)

    def _paths(self, name: str) -> tuple[dict[str, xr.DataArray], xr.DataArray, xr.DataArray]:
        """A region's forecasts by their names in the legend, its nowcast, and its values."""
        if name in self.quantiles["region"]:
            ahead, completed, observed = self.quantiles, self.completed, self.history["observed"]
        elif name == TOTAL and self.history["in_total"].any():
            ahead, completed = (self.sums.sel(horizon=each["horizon"]) for each in (self.quantiles, self.completed))
            parts = self.history["observed"][self.history["in_total"]]
            observed = parts.sum("region", skipna=False).expand_dims(region=[TOTAL])
        else:
            raise unknown_name("region", name, self.quantiles["region"].to_numpy())
        return {"Forecast": ahead.sel(region=name)}, completed.sel(region=name), observed.sel(region=name)

    def figure(self) -> Figure:
        """The fan charts of the regions that need attention, and of the largest.

        Example:
            >>> figure = fc.figure()
        """
        from epicausal.reporting.forecast.figures import fan_grid

        return fan_grid(self.leading[:FANS], self.plot)

    def stored(self) -> storage.Stored:
        tables = {group: table_group(getattr(self, name)) for group, name in TABLES.items()}
        arrays = {group: getattr(self, name).to_dataset() for group, name in ARRAYS.items()}
        return storage.Stored("forecast", {**arrays, "history": self.history, **tables}, self.details)

    def save(self, path: PathLike) -> None:
        """Write a NetCDF file, which `epicausal.load` opens.

        Args:
            path: The file, which is replaced if it exists.

        Example:
            >>> fc.save("forecast.nc")
        """
        storage.write(path, self.stored())

    @classmethod
    def from_stored(cls, stored: storage.Stored) -> Forecast:
        stored = migrated_forecast(stored)
        tables = {name: stored.groups[group].to_dataframe().reset_index(drop=True) for group, name in TABLES.items()}
        # NetCDF keeps no type for an empty column of text.
        tables = {name: each.astype({key: str for key in TEXTS if key in each}) for name, each in tables.items()}
        arrays = {name: stored.groups[group]["value"] for group, name in ARRAYS.items()}
        return Forecast(**arrays, **tables, history=stored.groups["history"], details=ForecastDetails(**stored.details))

    def write(self, folder: PathLike) -> None:
        """Write the tables as CSV, with forecast.png and forecast.nc: all of them, or none.

        Args:
            folder: It is made if it does not exist.

        Example:
            >>> fc.write("out")
        """
        from epicausal.reporting.style import laid_out

        with atomic_folder(folder) as scratch:
            write_csv(self.to_frame(), scratch / "forecast.csv")
            for name in ("nowcast", "total", "growth", "shifts", "modes"):
                write_csv(getattr(self, name), scratch / f"{name}.csv")
            laid_out(self.figure()).savefig(scratch / "forecast.png")
            self.save(scratch / "forecast.nc")

    def write_hub(self, path: PathLike, target: str = hub.TARGET) -> None:
        """Write `to_hub` as Parquet if the name ends in .parquet, and otherwise as CSV.

        Args:
            path: The file, which is replaced if it exists.
            target: The hub's name for the outcome.

        Example:
            >>> fc.write_hub("hub.csv")
        """
        table = self.to_hub(target)
        with atomic_file(path) as scratch:
            if scratch.suffix.lower() == ".parquet":
                hub.write_parquet(table, scratch)
            else:
                write_csv(table, scratch)
