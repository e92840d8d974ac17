"""The sections of a report that tell of a forecast."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Protocol

import pandas as pd
from matplotlib.axes import Axes

from epicausal.panel.calendar import show
from epicausal.reporting.document import Block, Entry, Pictures, Section, Text, download, picture, table
from epicausal.reporting.estimate_sentences import quoted
from epicausal.reporting.forecast_sentences import outlook_columns, pace_of
from epicausal.reporting.methods import provenance
from epicausal.reporting.style import key, label

FANS, ROWS = 3, 10
METHODS = {
    "combined": "ModePlait, which finds regimes in the data, combined with other forecasters by their recent errors.",
    "modeplait": "ModePlait, which finds regimes in the data and forecasts from the current one.",
}


class Forecast(Protocol):
    """What is shown of a forecast."""

    @property
    def details(self) -> Mapping[str, Any]: ...
    @property
    def outlook(self) -> pd.DataFrame: ...
    @property
    def shifts(self) -> pd.DataFrame: ...
    def sentences(self) -> list[str]: ...
    def plot(self, region: str | None = None, ax: Axes | None = None) -> Axes: ...


def question(forecast: Forecast) -> str:
    return f"Where is {quoted(forecast.details['outcome'])} heading?"


def opening(forecast: Forecast) -> list[Section]:
    """The outlook in a sentence, the largest region's fan, and the largest regions' numbers."""
    outlook = forecast.outlook
    top = outlook.head(ROWS)
    caption = "The end of the forecast" + (f", for the {ROWS} largest regions." if len(outlook) > ROWS else ".")
    blocks: list[Block] = [
        Text(f"{forecast.sentences()[0]} The forecast follows recent patterns, and knows of no planned policy."),
        _fans(forecast, top["region"].head(1)),
        table(outlook_columns(top).rename(columns=str.capitalize), caption),
        download("outlook", outlook),
    ]
    return [Section(f"The outlook for {quoted(forecast.details['outcome'])}", blocks)]


def details(forecast: Forecast) -> list[Section]:
    others = forecast.outlook["region"].iloc[1:FANS]
    more = [Section("Forecasts for the next largest regions", [_fans(forecast, others)])] if len(others) else []
    return [*more, _flags(forecast), _methods(forecast)]


def _fans(forecast: Forecast, regions: pd.Series) -> Pictures:
    def draw(region: str, ax: Axes) -> None:
        forecast.plot(region, ax)
        ax.set_title(label(region, 55, lines=1), loc="left", fontsize=10)
        ax.set_ylabel(label(quoted(forecast.details["outcome"]), 22))
        key(ax, columns=3)

    alt = "Recent values and the forecast, with its 50% and 95% intervals, for '{}'."
    caption = (
        "Shading and numbers mark regimes, which are spells with like dynamics. "
        "A triangle flags a shift in the region's growth."
    )
    return Pictures([picture(partial(draw, region), alt.format(region)) for region in regions], caption)


def _flags(forecast: Forecast) -> Section:
    shifts = forecast.shifts
    if shifts.empty:
        return Section("Flagged shifts in growth", [Text("No shift in growth was flagged.")])
    latest = shifts.sort_values(["time", "growth_after"], ascending=False).head(ROWS)
    pace = partial(pace_of, details=forecast.details)
    shown = {
        "Region": latest["region"],
        "Flagged": [show(time) for time in latest["time"].to_numpy()],
        "Before": latest["growth_before"].map(pace),
        "After": latest["growth_after"].map(pace),
    }
    caption = f"The latest {ROWS} of {len(shifts):,} flags." if len(shifts) > ROWS else "Every flag, newest first."
    return Section("Flagged shifts in growth", [table(pd.DataFrame(shown), caption), download("shifts", shifts)])


def _methods(forecast: Forecast) -> Section:
    made = forecast.details
    blocks: list[Block] = [
        Entry("Model", f"{METHODS[made['options']['method']]} It works on the {made['scale']} scale."),
        *provenance(made),
    ]
    return Section("Forecast methods", blocks)
