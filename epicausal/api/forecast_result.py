"""A forecast, with its history, flags and regimes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from epicausal.api import storage
from epicausal.errors import EpicausalError, unknown_name
from epicausal.files import PathLike, atomic_file, atomic_folder
from epicausal.forecasting import hub
from epicausal.panel.calendar import show
from epicausal.reporting import forecast_sentences
from epicausal.spreadsheet import write_csv

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TABLES = ("shifts", "new_shifts", "regimes", "modes", "edges")
TEXTS = ("region", "kind", "cause", "effect")
FANS = 6


@dataclass(frozen=True, repr=False, eq=False)
class Forecast:
    """What `forecast` returns.

    quantiles: (region, horizon, quantile), with the target period as the coordinate `time`.
    history: `observed` (region, time) and `regime` (time).
    shifts: region, time (the period whose data raised the flag), onset, and weekly growth before and after.
    new_shifts: those raised in the last week, or since the state was last written.
    regimes, modes, edges: ModePlait's regimes, their doubling or halving times and periods, and their graphs.
    details: outcome, period, week_date, scale, source, credit, notes and options.
    """

    quantiles: xr.DataArray
    history: xr.Dataset
    shifts: pd.DataFrame
    new_shifts: pd.DataFrame
    regimes: pd.DataFrame
    modes: pd.DataFrame
    edges: pd.DataFrame
    details: Mapping[str, Any]

    @property
    def notes(self) -> list[str]:
        return list(self.details["notes"])

    @property
    def outlook(self) -> pd.DataFrame:
        """By region, largest first: the latest value, and the last horizon's median, 95% interval and direction."""
        return forecast_sentences.outlook(self.quantiles, self.history["observed"], self.details["period"])

    @property
    def summary(self) -> dict[str, Any]:
        """The headline, in plain values."""
        outlook = self.outlook
        return {
            **{name: self.details[name] for name in ("outcome", "period", "scale")},
            "method": self.details["options"]["method"],
            "horizon": self.quantiles.sizes["horizon"],
            "origin": show(self.history["time"].to_numpy()[-1]),
            "regions": len(outlook),
            "directions": {name: int(count) for name, count in outlook["direction"].value_counts().items()},
            "regime": int(self.history["regime"][-1]),
            "shifts": len(self.shifts),
            "new_shifts": len(self.new_shifts),
        }

    def to_frame(self) -> pd.DataFrame:
        """The columns region, time (the target period), horizon (1 is the next period), quantile and value."""
        frame = self.quantiles.to_dataframe().dropna().reset_index()
        return frame[["region", "time", "horizon", "quantile", "value"]]

    def to_hub(self, target: str = hub.TARGET) -> pd.DataFrame:
        """FluSight's model-output table."""
        if self.details["period"] != "week":
            raise EpicausalError("A hub file needs dated weekly data. Use --step week, or leave out --hub.")
        return hub.model_output(self.to_frame(), target, self.details["week_date"])

    def sentences(self) -> list[str]:
        """The outlook, the regime and the new flags, in words."""
        regime = self.regimes.set_index("regime").loc[self.summary["regime"]]
        return [
            *forecast_sentences.outlook_sentences(self.outlook, self.quantiles["time"], self.details),
            *forecast_sentences.regime_sentences(regime, self.history["regime"], self.details),
            *forecast_sentences.shift_sentences(self.new_shifts, self.details),
        ]

    def __repr__(self) -> str:
        headline, *rest = self.sentences()
        return "\n".join([headline, "", forecast_sentences.outlook_table(self.outlook), "", *rest])

    def _repr_html_(self) -> str:
        from epicausal.reporting import compose, render

        return render.fragment(compose.forecast_page(self))

    def plot(self, region: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """The fan chart of one region, by default the largest, with regimes shaded and flags marked."""
        from epicausal.reporting.forecast_figures import fan

        name = self.outlook["region"].iloc[0] if region is None else str(region)
        if name not in self.quantiles["region"]:
            raise unknown_name("region", name, self.quantiles["region"].to_numpy())
        history, shifts = self.history.sel(region=name), self.shifts[self.shifts["region"] == name]
        return fan(self.quantiles.sel(region=name), history, self.regimes, shifts, self.details, ax=ax)

    def figure(self) -> "Figure":
        """The fan charts of the largest regions."""
        from epicausal.reporting.forecast_figures import fan_grid

        return fan_grid(self.outlook["region"].head(FANS).tolist(), self.plot)

    def save(self, path: PathLike) -> None:
        """Write a NetCDF file, which `epicausal.load` opens."""
        tables = {name: xr.Dataset.from_dataframe(getattr(self, name).rename_axis("row")) for name in TABLES}
        groups = {"forecast": self.quantiles.to_dataset(), "history": self.history, **tables}
        storage.write(path, storage.Stored("forecast", groups, self.details))

    @classmethod
    def from_stored(cls, stored: storage.Stored) -> "Forecast":
        tables = {name: stored.groups[name].to_dataframe().reset_index(drop=True) for name in TABLES}
        # NetCDF keeps no type for an empty column of text.
        tables = {name: each.astype({key: str for key in TEXTS if key in each}) for name, each in tables.items()}
        return cls(stored.groups["forecast"]["value"], stored.groups["history"], **tables, details=stored.details)

    def write(self, folder: PathLike) -> None:
        """Write forecast.csv, shifts.csv, modes.csv, forecast.png and forecast.nc: all of them, or none."""
        from epicausal.reporting.style import laid_out

        with atomic_folder(folder) as scratch:
            write_csv(self.to_frame(), scratch / "forecast.csv")
            write_csv(self.shifts, scratch / "shifts.csv")
            write_csv(self.modes, scratch / "modes.csv")
            laid_out(self.figure()).savefig(scratch / "forecast.png")
            self.save(scratch / "forecast.nc")

    def write_hub(self, path: PathLike, target: str = hub.TARGET) -> None:
        """Write `to_hub` as CSV."""
        table = self.to_hub(target)
        with atomic_file(path) as scratch:
            write_csv(table, scratch)
