"""What each column measures, decided here and nowhere else: from its values first, and its name second.

The decision is kept in the variable's attributes:

kind       events, level, share or categories
upper      a share's bound
running    a level that is a running total. With `difference` it becomes events, and is then marked `differenced`
restarts   a running total that starts again each year
window     a sum over the last days, so that its last day stands for a week
inferred   neither an option nor the source stated the kind. `assumed` says that the values hardly showed it
doubt      why no answer may rest on the column. `doubt_days` becomes one only if days are gathered into weeks
"""

import re
from typing import Any

import numpy as np
import xarray as xr

from epicausal.panel.doubts import add_doubt
from epicausal.panel.log import columns_of
from epicausal.panel.names import key, mentions
from epicausal.panel.parse import vocabulary as called
from epicausal.panel.parse.evidence import Evidence, continued, is_countable, resets, thinned
from epicausal.panel.request import Request

Attrs = dict[str, Any]

DECIDED = ("kind", "upper", "running", "difference", "restarts", "window", "inferred", "assumed", "doubt_days")
_EVENTS: Attrs = {"kind": "events"}
_LEVEL: Attrs = {"kind": "level"}
_TOTAL: Attrs = {"kind": "level", "running": 1}
_WINDOW: Attrs = {"kind": "level", "window": 1}
# The words in which a source declares a kind (`table.Kind`), which panels saved by version 0.2 hold too.
_DECLARED: dict[str, Attrs] = {
    "new": _EVENTS,
    "rolling": _WINDOW,
    "cumulative": _TOTAL,
    "to_difference": {**_TOTAL, "difference": 1},
    "unsettled": {},
}
_FEWEST_RISES = 6
_HIGHEST_GRADE = 5
_STATED_WINDOW = re.compile(rf"(?<!\d)(?:7|14|28|seven|sieben)(?:{called.DAYS})")


def classify(panel: xr.Dataset, request: Request) -> xr.Dataset:
    """The panel with each column's kind."""
    panel, times = panel.copy(), panel["time"].values
    for name, variable in columns_of(panel).items():
        others = {attr: value for attr, value in variable.attrs.items() if attr not in DECIDED}
        decided = kind_of(name, variable, times, panel.attrs["period"], request)
        doubt = decided.pop("doubt", None)
        variable.attrs = others | decided
        if doubt:
            add_doubt(variable, doubt)
    return panel


def kind_of(name: str, variable: xr.Variable, times: np.ndarray, period: str, request: Request) -> Attrs:
    """An option comes first, then what the source states, then the evidence."""
    attrs, values = variable.attrs, thinned(variable.values)
    known = {attr: value for attr, value in attrs.items() if attr in DECIDED}
    if known.get("kind") in _DECLARED:
        known = {**_DECLARED[known["kind"]]}
    if "categories" in attrs:
        return {"kind": "categories"}
    if name in request.settled:
        return dict(request.settled[name])
    if name in request.cumulative:
        return {**_EVENTS} if "differenced" in attrs else {**_TOTAL, "difference": 1, **_restarts(values, times)}
    if name in request.incident:
        return {**_EVENTS, "incident": 1}
    if name in request.mean:
        return _share(name, variable, known) or {**_LEVEL}
    if name in request.averaged:
        return {**_LEVEL, "assumed": 1} if known.get("kind") != "level" or "running" in known else {**known}
    if known and ("inferred" not in known or {"from_days", "differenced", "per", "running"} & set(attrs)):
        return _rechecked(name, variable, known, name in request.counts)
    found = _share(name, variable, {}) or _running(name, values, times, request)
    return {**(found or _by_period(name, Evidence(values), period, request)), "inferred": 1}


def weekly_rule(attrs: Attrs) -> str:
    """How a column's days become a week."""
    if "running" in attrs or "window" in attrs:
        return "last"
    return {"events": "sum", "categories": "commonest"}.get(attrs["kind"], "mean")


def _rechecked(name: str, variable: xr.Variable, known: Attrs, outcome: bool) -> Attrs:
    """A kind that was decided before, unless the values now contradict it: xarray keeps attributes through cumsum."""
    evidence = Evidence(thinned(variable.values))
    if "running" in known:
        fallen = outcome and "difference" not in known and evidence.falls > max(_FEWEST_RISES, 0.4 * evidence.rises)
        return {**_EVENTS} if fallen and evidence.climb < 0.5 and "restarts" not in known else known
    if known["kind"] in ("level", "share"):
        stated = {attr: value for attr, value in known.items() if attr != "upper"}
        return stated | (_share(name, variable, known) or _LEVEL)
    if outcome and "incident" not in variable.attrs and _hardly_falls(evidence) and evidence.levels_off:
        return {**known, "doubt": _total_or_not(name, evidence)}
    return known


def _share(name: str, variable: xr.Variable, known: Attrs) -> Attrs | None:
    percent = "%" in name or mentions(name, called.PERCENTS)
    if not (percent or known.get("kind") == "share" or mentions(name, called.SHARES)) or mentions(name, called.CHANGES):
        return None
    lowest, highest = np.fmin.reduce(variable.values, axis=None), np.fmax.reduce(variable.values, axis=None)
    upper = float(known.get("upper", 100 if percent or highest > 1 else 1))
    return {"kind": "share", "upper": upper} if lowest >= 0 and highest <= upper else None


def _restarts(values: np.ndarray, times: np.ndarray) -> Attrs:
    return {"restarts": 1} if resets(values, times).any() else {}


def _hardly_falls(evidence: Evidence) -> bool:
    return evidence.rises >= _FEWEST_RISES and evidence.falls <= 0.05 * evidence.rises


def _running(name: str, values: np.ndarray, times: np.ndarray, request: Request) -> Attrs | None:
    """A running total hardly ever falls. Nor do new cases while an epidemic grows, so that alone is a doubt."""
    outcome, new = name in request.counts, mentions(name, f"{called.NEW}|{called.PERIODIC}")
    said = mentions(name, called.RUNNING) or "todate" in key(name)
    events = mentions(name, f"{called.EVENTS}|{called.EVENTS_OR_STOCKS}")
    if not said and (is_called_level(name) or _is_windowed(name)):
        return None
    said = said or (mentions(name, called.TOTALS) and not new)
    highest = np.fmax.reduce(values, axis=None)
    if not (said or outcome or events or (is_countable(values) and highest > 100)):
        return None
    restarts = resets(values, times)
    evidence = Evidence(continued(values, restarts) if restarts.any() else values)
    total = {**_TOTAL, "restarts": 1} if restarts.any() else {**_TOTAL}
    if said and evidence.rises and (evidence.falls <= 0.2 * evidence.rises or _is_corrected_total(evidence)):
        return total
    if evidence.rises < _FEWEST_RISES or np.fmin.reduce(values, axis=None) < 0 or highest <= 1:
        return None
    if _hardly_falls(evidence):
        levelled = evidence.levels_off and not evidence.wavers_at_end and not restarts.any()
        clear = levelled or (events and evidence.adds_counts and not evidence.rolls)
        if clear and not new and not mentions(name, called.PEOPLE_IN_CARE):
            return total
        if new and not clear:
            return None
    elif not _is_corrected_total(evidence) or (new and not evidence.levels_off):
        return None
    doubt = _total_or_not(name, evidence)
    if outcome:
        return {**total, "doubt": doubt}
    return {**_LEVEL, "assumed": 1} if name in request.needed else {**_LEVEL, "doubt_days": doubt}


def _is_corrected_total(evidence: Evidence) -> bool:
    """Whether it climbs throughout, with falls that are small beside its rises and that counts would not stop at."""
    steady = evidence.climb > 0.6 and evidence.noise < 0.6 and evidence.falls <= 0.5 * evidence.rises
    if steady or evidence.climbs_quietly:
        return True
    long = evidence.steps.shape[1] >= 40 and not evidence.accelerates
    slight = evidence.climb > 0.96 and evidence.falls <= 0.15 * evidence.rises and evidence.levels_off
    return slight or (long and evidence.climb > 0.7)


def _total_or_not(name: str, evidence: Evidence) -> str:
    return (
        f"'{name}' rises {evidence.rises:,} times and falls {evidence.falls:,} times, so it may be a cumulative total. "
        f"If it is, give --cumulative '{name}'. If it is each period's new events, give --incident '{name}', and if "
        f"it is a level such as beds in use, --mean '{name}'."
    )


def _is_windowed(name: str) -> bool:
    return mentions(name, called.WINDOWS) or _STATED_WINDOW.search(key(name)) is not None


def is_called_level(name: str) -> bool:
    """`active_cases` is a level, and `new_inpatients` and `cases_age_65` are not."""
    if mentions(name, f"{called.AVERAGES}|{called.INDICES}|{called.PERCENTS}|{called.SHARES}") or "%" in name:
        return True
    if mentions(name, f"{called.NEW}|{called.FLOWS}") and not mentions(name, called.IN_USE):
        return mentions(name, called.LEVELS) and not mentions(name, f"{called.EVENTS}|{called.FLOWS}")
    return mentions(name, called.STOCKS) or (mentions(name, called.LEVELS) and not mentions(name, called.EVENTS))


def _is_graded(evidence: Evidence) -> bool:
    """Whether it moves rarely between a few low grades, as a policy does whatever it is called."""
    lowest, highest = (each.reduce(evidence.values, axis=None) for each in (np.fmin, np.fmax))
    return bool(lowest == 0 < highest <= _HIGHEST_GRADE and evidence.is_stepped)


def _by_period(name: str, evidence: Evidence, period: str, request: Request) -> Attrs:
    """Events of the period, or a level."""
    values = evidence.values
    # `icu_count` may be those who are there or those who came, while `icu_admissions` is clear.
    flows = mentions(name, f"{called.FLOWS}|{called.NEW}")
    care = mentions(name, called.PEOPLE_IN_CARE) and not flows
    events = flows or (mentions(name, called.EVENTS) and not care)
    rate = mentions(name, called.RATES) and not mentions(name, called.NEW)
    if is_called_level(name) or np.count_nonzero(values < 0) > 0.2 * np.count_nonzero(values == values):
        return {**_LEVEL}
    if name not in request.counts and _is_graded(evidence):
        return {**_LEVEL, "assumed": 1}
    if period != "day":
        counted = is_countable(values) and (name in request.counts or not evidence.is_stepped) and not care
        return {**(_EVENTS if events or counted or mentions(name, called.INCIDENCES) else _LEVEL)}
    dense = np.count_nonzero(values > 0) > 0.5 * values.size
    if _is_windowed(name) or (mentions(name, called.WEEKLY) and dense):
        return {**(_LEVEL if rate or mentions(name, called.POPULATION_BASES) else _WINDOW)}
    if rate or not (events or is_countable(values)):
        return {**_LEVEL}
    found, why = _of_days(name, evidence, events, name in request.counts)
    if why is None:
        return found
    if name in request.needed and name not in request.counts:
        return {**found, "assumed": 1}  # a sum and a mean of seven days differ only in their unit
    doubt = (
        f"'{name}' {why}, so it is not clear whether its days add up to a week. If it counts each day's new events, "
        f"give --incident '{name}'. If it is a level, such as beds in use or a seven-day figure, give --mean '{name}'."
    )
    return {**found, "doubt_days": doubt}


def _of_days(name: str, evidence: Evidence, events: bool, outcome: bool) -> tuple[Attrs, str | None]:
    """The likelier kind of daily values, and what speaks against it."""
    if evidence.rolls:
        return {**_LEVEL}, "changes as a seven-day sum or average does" if events else None
    smooth = is_countable(evidence.values) and evidence.noise < 0.6 and np.nanmax(evidence.values) > 1
    stock = smooth and evidence.persists and evidence.is_random
    if events:
        return {**_EVENTS}, "is called a count, but changes far less from day to day than counts do" if stock else None
    if stock:
        return {**_LEVEL}, None
    if not outcome and (evidence.is_stepped or not np.fmax.reduce(evidence.values, axis=None) > 1):
        return {**_LEVEL, "assumed": 1}, None
    if smooth or evidence.persists:
        stays = mentions(name, called.PEOPLE_IN_CARE) and (smooth or evidence.is_random)
        return {**_LEVEL}, None if stays else "changes less from day to day than counts of new events do"
    if mentions(name, called.PEOPLE_IN_CARE):
        return {**_EVENTS}, "is called like a number of people in care, but varies as new events do"
    return {**_EVENTS}, None
