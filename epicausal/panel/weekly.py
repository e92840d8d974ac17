"""Days to whole weeks."""

import numpy as np
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.panel.calendar import DAY, WEEK, weekday
from epicausal.panel.kinds import is_count, is_countable, to_new_counts
from epicausal.panel.log import counted, listed, noted
from epicausal.panel.request import Request

_DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_RULES = {"sum": "Summed", "mean": "Averaged", "last": "Taken from the last day"}


def to_weeks(panel: xr.Dataset, request: Request, first_day: int = 0) -> xr.Dataset:
    """Whole weeks from the weekday `first_day`, dated by that day. Counts are summed and the rest averaged."""
    days = panel["time"].values
    before = int(weekday(days[:1])[0] - first_day) % 7
    after = -(before + len(days)) % 7

    def by_week(values: np.ndarray) -> np.ndarray:
        return np.pad(values, ((0, 0), (before, after)), constant_values=np.nan).reshape(len(values), -1, 7)

    variables, notes = {}, []
    rules: dict[str, list[str]] = {rule: [] for rule in _RULES}
    reported = np.zeros(7, dtype=bool)
    for name in map(str, panel.data_vars):
        daily = panel.variables[name]
        weeks = by_week(daily.values)
        reported |= (weeks == weeks).any(axis=(0, 1))
    for name in map(str, panel.data_vars):
        daily = panel.variables[name]
        rule = _rule(name, daily, request)
        values, attrs, note = _reduce(name, by_week(daily.values)[:, :, reported], rule, before, after)
        variables[name] = (daily.dims, values, {**daily.attrs, **attrs})
        rules[rule].append(name)
        notes += [note] if note else []

    starts = days[0] - before * DAY + WEEK * np.arange((before + len(days) + after) // 7)
    regional = {name: coord for name, coord in panel.coords.items() if "time" not in coord.dims}
    attrs = {**panel.attrs, "period": "week", "week_date": "start"}
    weekly = to_new_counts(xr.Dataset(variables, {**regional, "time": starts}, attrs), request)
    cut_first, cut_last = bool(reported[:before].any()), bool(reported[7 - after :].any())
    whole = weekly.isel(time=slice(int(cut_first), len(starts) - cut_last))
    if not whole.sizes["time"] or len(days) < 7:
        raise EpicausalError(
            f"{panel.attrs['source']} covers {counted(len(days), 'day')}, and no whole week. Give more."
        )
    span = f"{_DAY_NAMES[first_day]} to {_DAY_NAMES[first_day - 1]}"
    how = "".join(f" {_RULES[rule]}: {listed(names)}." for rule, names in rules.items() if names)
    if dropped := cut_first * (7 - before) + cut_last * (7 - after):
        notes.append(f"Dropped {counted(dropped, 'day')} in incomplete weeks at the start or end.")
    if not reported.all():
        never = ", ".join(_DAY_NAMES[(first_day + day) % 7] for day in np.flatnonzero(~reported))
        notes.append(f"There are never data for {never}, so a week is made of its other days.")
    return noted(whole, f"Days became weeks ({span}).{how}", *notes)


def _rule(name: str, daily: xr.Variable, request: Request) -> str:
    if name not in request.averaged and daily.attrs.get("kind") in ("cumulative", "to_difference", "rolling"):
        return "last"
    return "sum" if is_count(name, daily, request) else "mean"


def _reduce(name: str, weeks: np.ndarray, rule: str, before: int, after: int) -> tuple[np.ndarray, dict, str | None]:
    """`weeks` is (region, week, day). Gives the weekly values, their attributes and a note on incomplete weeks."""
    length = weeks.shape[2]
    attrs = {"from_days": rule, "days": length}
    if rule == "last" and length:
        return weeks[:, :, -1].copy(), attrs, None
    present = np.count_nonzero(weeks == weeks, axis=2)
    inner = present[:, bool(before) : present.shape[1] - bool(after)]
    partial = counted(number, "region-week") if (number := np.count_nonzero((inner > 0) & (inner < length))) else None
    if rule == "sum":
        return weeks.sum(axis=2), attrs, partial and f"'{name}' is missing in {partial} with a day missing."
    # Measured from the week's highest value, a week of equal days keeps exactly that value.
    top = np.fmax.reduce(weeks, axis=2, initial=-np.inf)
    mean = np.where(present > 0, top + np.nansum(weeks - top[:, :, None], axis=2) / np.maximum(present, 1), np.nan)
    if not partial and is_countable(weeks):
        attrs["countable"] = 1
    return mean, attrs, partial and f"'{name}' is the mean of the days present in {partial} with a day missing."


def fit_to_roles(panel: xr.Dataset, request: Request) -> xr.Dataset:
    """Correct weeks that were made before the columns' roles were known."""
    for name in request.used:
        variable = panel.variables[name]
        attrs = variable.attrs
        rule, kind = attrs.get("from_days"), attrs.get("kind")
        needs_days = (
            (rule == "last" and kind != "rolling" and name in (*request.averaged, *request.incident))
            or (rule in ("sum", "mean") and name in request.cumulative and "differenced" not in attrs)
            or ("differenced" in attrs and name in request.incident)
        )
        if needs_days:
            raise EpicausalError(
                f"'{name}' was already converted for another use. Pass the original data instead of this panel."
            )
        if rule == "sum" and name in request.averaged:
            values, rule = variable.values / attrs["days"], "mean"
        elif rule == "mean" and name in request.counts and "countable" in attrs and kind != "level":
            values, rule = np.rint(variable.values * attrs["days"]), "sum"
        else:
            continue
        changed = panel.assign({name: (variable.dims, values, {**attrs, "from_days": rule, "countable": 1})})
        panel = noted(changed, f"For this analysis '{name}' is the {rule} of each week's days.")
    return panel
