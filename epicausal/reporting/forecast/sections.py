"""The sections of a report that tell of a forecast."""

from functools import partial
from typing import Any, Protocol

import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from epicausal.panel.calendar import show
from epicausal.panel.log import listed
from epicausal.reporting.document import (
    HALF,
    WIDE,
    Block,
    Bullets,
    Entry,
    Finder,
    Pictures,
    Section,
    Text,
    download,
    picture,
    table,
)
from epicausal.reporting.finder import finder
from epicausal.reporting.forecast.figures import MOST_BARS, fan_key, growth_chart, growth_height
from epicausal.reporting.forecast.sentences import growth_unit, name_of, shift_sentences, signed
from epicausal.reporting.forecast.tables import outlook_columns
from epicausal.reporting.labels import capital
from epicausal.reporting.methods import provenance
from epicausal.summaries.forecast import ForecastDetails, ScenarioDetails

FANS, ROWS, ALARMS = 4, 6, 3
LEGEND_COLUMN = 1.3  # inches
CURVE = 52  # past periods in each region's curve
MEMBERS = {
    "seasonal": "a network trained on past respiratory seasons",
    "general": "a network trained on past and simulated epidemics, which knows no calendar",
    "adaptive": "a blend of ModePlait, an autoregression, a trend and the last value, learnt from these data",
    "modeplait": "ModePlait, which finds regimes in the data and forecasts from the current one",
}
SCENARIO = (
    "The forecast is moved by the estimated response to the change. The intervals hold the doubt about both. The two "
    "paths share the forecast's doubt, so the effect can be clear where their intervals overlap."
)


class Forecast(Protocol):
    """What is shown of a forecast or a scenario."""

    @property
    def details(self) -> ForecastDetails: ...
    @property
    def quantiles(self) -> xr.DataArray: ...
    @property
    def completed(self) -> xr.DataArray: ...
    @property
    def history(self) -> xr.Dataset: ...
    @property
    def outlook(self) -> pd.DataFrame: ...
    @property
    def rounded_outlook(self) -> pd.DataFrame: ...
    @property
    def growth(self) -> pd.DataFrame: ...
    @property
    def shifts(self) -> pd.DataFrame: ...
    @property
    def new_shifts(self) -> pd.DataFrame: ...
    @property
    def attention(self) -> list[str]: ...
    @property
    def leading(self) -> list[str]: ...
    @property
    def has_total(self) -> bool: ...
    def lead(self) -> list[str]: ...
    def plot(self, region: str | None = None, ax: Axes | None = None) -> Axes: ...


def question(forecast: Forecast) -> str:
    name = name_of(forecast.details)
    return f"What a change of policy would do to {name}" if _is_scenario(forecast) else f"The outlook for {name}"


def opening(forecast: Forecast) -> list[Section]:
    """What needs attention, in words and in fans."""
    if _is_scenario(forecast):
        return [Section("The answer", [*map(Text, forecast.lead()), *_fans(forecast)])]
    flags, (first, *others, newest) = forecast.new_shifts, forecast.lead()
    alarms = flags[flags["growth_after"] > flags["growth_before"].clip(lower=0)].nlargest(ALARMS, "growth_after")
    lines = [f"A quickening rise in {line}" for line in shift_sentences(alarms, forecast.details)[1:]]
    blocks: list[Block] = [
        Bullets([first, *lines, *others]),
        Entry("The newest data", f"{newest} The forecast knows of no planned policy."),
        *_fans(forecast),
    ]
    return [Section("What needs attention", blocks)]


def details(forecast: Forecast) -> list[Section]:
    shown = [_periods(forecast)] if _is_scenario(forecast) else [_regions(forecast), _flags(forecast)]
    return [*shown, _methods(forecast)]


def _is_scenario(forecast: Forecast) -> bool:
    return isinstance(forecast.details, ScenarioDetails)


def _order(forecast: Forecast) -> list[str]:
    """The fans to draw. The total comes first unless a region needs attention."""
    total = ["total"] * forecast.has_total
    regions = [name for name in forecast.leading if name not in total][: FANS - len(total)]
    return regions + total if forecast.attention and not _is_scenario(forecast) else total + regions


def _fans(forecast: Forecast) -> list[Block]:
    """The leading regions and the total, under one legend."""
    regions, drawn = _order(forecast), list[Axes]()

    def draw(region: str, ax: Axes) -> None:
        drawn.append(forecast.plot(region, ax))
        ax.legend().remove()

    def legend(ax: Axes) -> None:
        ax.set_axis_off()
        ax.figure.legend(**fan_key(drawn, 8), loc="center")

    alt = "Recent values and the forecast, with its 50% and 95% intervals, for '{}'."
    size = (HALF, 2.3) if len(regions) > 1 else (WIDE, 3.0)
    fans = [picture(partial(draw, region), alt.format(region), *size) for region in regions]
    caption = "Coloured lines are medians." + " The two scenarios' colours blend where they overlap." * _is_scenario(
        forecast
    )
    if unseen := [name for name in forecast.attention if name not in regions and not _is_scenario(forecast)]:
        caption += f" Also needing attention: {listed(unseen)}."
    width = min(LEGEND_COLUMN * fan_key(drawn, 8)["ncols"], 2 * HALF)
    return [Pictures([picture(legend, "The legend of the fan charts.", width, 0.65)]), Pictures(fans, caption)]


def _periods(scenario: Any) -> Section:
    shown = scenario.table.rename(columns=lambda name: name[0].upper() + name[1:])
    blocks: list[Block] = [table(shown, "Medians, with 95% intervals."), download("effect", scenario.effect)]
    return Section(f"By {scenario.details.period}", blocks)


def _regions(forecast: Forecast) -> Section:
    growth, blocks = forecast.growth, list[Block]()
    if len(growth) > 1:
        chart = picture(
            partial(growth_chart, growth, forecast.details),
            "Growth by region, fastest first.",
            height=growth_height(growth),
        )
        blocks += [
            Pictures([chart], f"The fastest {MOST_BARS} of {len(growth):,} regions." * (len(growth) > MOST_BARS))
        ]
    blocks += [_finder(forecast), download("outlook", forecast.outlook)]
    return Section("Growth and outlook by region", blocks)


def _finder(forecast: Forecast) -> Finder:
    """Every region's outlook, with its recent values and its path."""
    outlook, made = forecast.rounded_outlook, forecast.details
    shown = outlook_columns(outlook).rename(columns=str.capitalize)
    shown.insert(1, f"Growth a {growth_unit(made)}", [signed(each, made) for each in outlook["growth"]])
    path = xr.concat([forecast.completed, forecast.quantiles], "horizon").swap_dims(horizon="time")
    observed = forecast.history["observed"].sel(region=outlook["region"].to_numpy()).isel(time=slice(-CURVE, None))
    line = "Nowcast and forecast" if forecast.completed.size else "Forecast"
    return finder(
        table(shown, f"The forecast for {show(path['time'].to_numpy()[-1])}, fastest growth first."),
        observed,
        [path.sel(quantile=level) for level in (0.5, 0.025, 0.975)],
        None,
        (capital(name_of(made)), f"{line}, with its 95% interval", ""),
    )


def _flags(forecast: Forecast) -> Section:
    shifts = forecast.shifts
    if shifts.empty:
        return Section("Flagged shifts in growth", [Text("No shift in growth was flagged.")])
    latest = shifts.sort_values(["time", "growth_after"], ascending=False).head(ROWS)
    pace = partial(signed, details=forecast.details)
    unit = growth_unit(forecast.details)
    shown = {
        "Region": latest["region"],
        "Flagged": [show(time) for time in latest["time"].to_numpy()],
        f"Growth a {unit} before": latest["growth_before"].map(pace),
        "Growth after": latest["growth_after"].map(pace),
    }
    caption = f"The latest {ROWS} of {len(shifts):,} flags." if len(shifts) > ROWS else "Every flag, newest first."
    return Section("Flagged shifts in growth", [table(pd.DataFrame(shown), caption), download("shifts", shifts)])


def _methods(forecast: Forecast) -> Section:
    made = forecast.details
    members = sorted(made.members.items(), key=lambda member: -member[1])
    parts = [MEMBERS[name] + f" ({weight:.0%})" * (len(members) > 1) for name, weight in members]
    model = f"A mix, weighted by recent scores, of: {'; '.join(parts)}." if len(parts) > 1 else f"It is {parts[0]}."
    blocks: list[Block] = [Entry("Model", f"{model} It works on the {made.scale} scale.")]
    if _is_scenario(forecast):
        blocks.append(Entry("The change", SCENARIO))
    if made.indicators:
        names = " and ".join(name_of(made, name) for name in made.indicators)
        blocks.append(Entry("Indicators", f"The forecast follows {names} as far as that has helped before."))
    if made.generation_time:
        days = "{:g} days with a standard deviation of {:g}".format(*made.generation_time)
        blocks.append(Entry("R", f"From growth, for a generation time of {days}. It trails infections by their delay."))
    return Section("Forecast methods", [*blocks, *provenance(made)])
