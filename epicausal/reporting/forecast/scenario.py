"""A scenario in words and in a plain table."""

import pandas as pd
import xarray as xr

from epicausal.panel.calendar import show
from epicausal.panel.log import counted
from epicausal.reporting.forecast.sentences import name_of, signed
from epicausal.reporting.labels import relabelled
from epicausal.reporting.units import number
from epicausal.summaries.forecast import ScenarioDetails


def sentences(effect: pd.DataFrame, details: ScenarioDetails) -> list[str]:
    """What the change does by the last period, what that adds up to, and each caveat."""
    change = " and ".join(f"{name_of(details, name)} at {value:g}" for name, value in details.changes.items())
    last, name, end = effect.iloc[-1], name_of(details), show(effect["time"].to_numpy()[-1])
    if not details.changed_regions:
        return [f"Every region already has {change}, so nothing changes."]
    change += f" from {details.start}, a change in {counted(details.changed_regions, 'region')},"
    estimate, lower, upper = (_size(last[each], details) for each in ("estimate", "lower", "upper"))
    interval = f"95% interval {lower} to {upper}"
    if last["lower"] == last["upper"] == 0:
        answer = f"With {change} no effect on {name} would show by {end}. Lengthen the horizon."
    elif last["lower"] <= 0 <= last["upper"]:
        answer = f"With {change} the data cannot tell whether {name} would be higher or lower by {end} ({interval})."
    else:
        side = "higher" if last["estimate"] > 0 else "lower"
        near, far = (each.lstrip("+-") for each in ((lower, upper) if side == "higher" else (upper, lower)))
        size = f"{estimate.lstrip('+-')} {side} by {end} than with no change (95% interval {near} to {far})"
        answer = f"With {change} {name} would be {size}."
    if details.caveats:
        answer = f"If the estimate holds: {answer[0].lower()}{answer[1:]}"
    found = [answer]
    if (added := details.difference) and last["lower"] * last["upper"] > 0:
        total, least, most = added.ends
        limits = " to ".join(map(number, sorted((abs(least), abs(most)))))
        if least * most < 0:
            limits = f"{number(-least)} fewer to {number(most)} more"
        amount = f"{number(abs(total))} {'more' if total > 0 else 'fewer'}"
        found.append(f"Over the {counted(len(effect), details.period)} that is {amount} (95% interval {limits}).")
    return [*found, *(f"Caution: {relabelled(details.labels, each)}" for each in details.caveats)]


def columns(
    unchanged: xr.DataArray, changed: xr.DataArray, effect: pd.DataFrame, details: ScenarioDetails
) -> pd.DataFrame:
    """Each period's medians and the effect, with their 95% intervals. The arrays are (horizon, quantile)."""
    cell = "{} ({} to {})".format
    paths = {
        f"{title}: {path['region'].item()}": [
            cell(*map(number, row)) for row in path.sel(quantile=[0.5, 0.025, 0.975]).values
        ]
        for title, path in (("no change", unchanged), ("change", changed))
    }
    limits = effect[["estimate", "lower", "upper"]].to_numpy()
    sizes = [cell(*(_size(each, details) for each in row)) if abs(row).max() > 1e-12 else "none" for row in limits]
    return pd.DataFrame({details.period: map(show, effect["time"].to_numpy()), **paths, "effect": sizes})


def _size(effect: float, details: ScenarioDetails) -> str:
    return signed(effect, details.replace(scale=details.effect_scale))
