"""Tables with no time axis: policies by their start and end dates, and traits of regions such as population."""

import json
import re
from dataclasses import dataclass

import numpy as np
import xarray as xr

from epicausal.errors import EpicausalError
from epicausal.panel.axes import is_dated, is_text, region_columns, with_region
from epicausal.panel.calendar import as_dates
from epicausal.panel.grid import DIMS, ONLY_REGION, to_grid
from epicausal.panel.limits import check_size
from epicausal.panel.log import listed, noted
from epicausal.panel.names import key, mentions, words
from epicausal.panel.numbers import MISSING
from epicausal.panel.request import Request
from epicausal.panel.table import Table, labels
from epicausal.panel.times import WEEK_WORDS, read_times

_START, _END = "start|started|starts|begin|from|imposed", "end|ended|ends|stop|until|to|lifted"
_POLICY_NAMES = ("policy", "policyname", "policytype", "measure", "intervention", "npi")


@dataclass(frozen=True)
class Spell:
    """A policy is in force in a region from `start` up to the day before `end`, which is NaT if it never ended."""

    policy: str
    region: str
    start: np.datetime64
    end: np.datetime64


@dataclass(frozen=True)
class Timeless:
    """`traits` is a panel of one period."""

    traits: xr.Dataset
    region_column: str | None
    policies: tuple[str, ...] = ()
    spells: tuple[Spell, ...] = ()

    def over(self, times: np.ndarray, period: str) -> xr.Dataset:
        """The panel on these times, which must be days if there are policies."""
        traits = self.traits
        shape = (traits.sizes["region"], len(times))
        check_size(traits.attrs["source"], *shape, len(self.policies) + len(traits.data_vars))
        in_force = {policy: np.zeros(shape) for policy in self.policies}
        for spell in self.spells:
            row = traits.indexes["region"].get_loc(spell.region)
            in_force[spell.policy][row, (times >= spell.start) & ~(times >= spell.end)] = 1
        panel = traits.isel(time=np.zeros(len(times), dtype=int)).assign_coords(time=times)
        panel = panel.assign({policy: (DIMS, values) for policy, values in in_force.items()})
        for variable in panel.data_vars.values():
            variable.attrs["kind"] = "level"
        return panel.assign_attrs(period=period, timeless=1)

    def own_days(self) -> np.ndarray:
        """From a week before the first date in the table to two weeks after the last."""
        days = np.array([day for spell in self.spells for day in (spell.start, spell.end) if not np.isnat(day)])
        if not len(days):
            raise EpicausalError(
                f"{self.traits.attrs['source']} is a table of locations with no time column, not a panel. Name the "
                "time with --time, or join the table to one that has times with: epicausal panel"
            )
        return as_dates(np.arange(days.min() - 13, days.max() + 14))


def as_traits(table: Table, request: Request) -> Timeless | None:
    """A table with one row a region, or None if it has more."""
    located = with_region(table.but(frame=table.frame.assign(**{"\0": 0}), time="\0"), request)
    regions = len(labels(located.frame[located.region]).texts) if located.region else 1
    return Timeless(to_grid(located, request), located.region) if regions == len(table.frame) else None


def as_schedule(table: Table, request: Request) -> Timeless | None:
    """A table of start and end dates, or None if it is something else."""
    frame = table.frame
    starts, ends = _by_policy(table, _START), _by_policy(table, _END)
    if not starts or any(is_dated(frame[name]) and key(name) in ("date", "time", "week") for name in frame.columns):
        return None
    named = next((name for name in frame.columns if key(name) in _POLICY_NAMES and is_text(frame[name])), None)
    rest = table.but(frame=frame.drop(columns=[*starts.values(), *ends.values(), *filter(None, [named])]))
    places = [request.region] if request.region in rest.frame else region_columns(rest, request)
    varying = [name for name in rest.frame.columns if name not in places and is_text(rest.frame[name])]
    distinct = rest.frame.drop(columns=varying).assign(**{"\0": 0}).drop_duplicates()
    schedule = as_traits(rest.but(frame=distinct), request)
    if schedule is None:
        return None
    column = schedule.region_column
    regions = labels(frame[column]).rows if column in frame else np.full(len(frame), ONLY_REGION)
    if not set(regions) <= set(schedule.traits["region"].values):
        raise EpicausalError(f"Name the regions of {table.name} in one column, spelled the same way in every row.")
    dates = _dates(table, [*starts.values(), *ends.values()], request)
    never = np.full(len(frame), np.datetime64("NaT", "D"))
    policies: list[str] = []
    spells, unstarted = [], []
    for policy, start in starts.items():
        names = labels(frame[named]).rows if named and len(starts) == 1 else [policy] * len(frame)
        policies += filter(None, names)
        for position, spell in enumerate(
            map(Spell, names, regions, dates[start], dates.get(ends.get(policy, ""), never))
        ):
            if spell.end < spell.start or not (spell.policy or np.isnat(spell.start)):
                raise EpicausalError(
                    f"The policy in {table.place(position)} ends before it starts, or has no name. Correct it."
                )
            if not np.isnat(spell.start):
                spells.append(spell)
            elif not np.isnat(spell.end):
                unstarted.append(f"{spell.policy} in {spell.region}")
    notes = [
        f"{table.name} gives policies by their dates. Each is in force from its start to the day before its end. "
        "A blank start means never, and a blank end means still in force."
    ]
    if unstarted:
        notes.append(f"These have an end but no start, and count as never in force: {listed(unstarted)}.")
    policies = list(dict.fromkeys(policies))
    traits = noted(schedule.traits, *notes).assign_attrs(policies=json.dumps(policies))
    return Timeless(traits, column, tuple(policies), tuple(spells))


def _by_policy(table: Table, vocabulary: str) -> dict[str, str]:
    """The date columns with one of these words in their name, by the policy that the rest of the name gives."""
    found = {}
    for name, column in table.frame.items():
        if not mentions(name, vocabulary) or mentions(name, f"{WEEK_WORDS}|period|month"):
            continue
        cells = labels(column)
        stated = column[~np.isin([text.lower() for text in cells.texts], MISSING)[cells.codes]]
        if stated.empty or is_dated(stated):
            parts = words(name)
            marker = max(at for at, word in enumerate(parts) if re.fullmatch(vocabulary, word))
            rest = [word for at, word in enumerate(parts) if at != marker and word != "date"]
            found["_".join(rest) or "policy"] = str(name)
    return found


def _dates(table: Table, columns: list[str], request: Request) -> dict[str, np.ndarray]:
    """Read the columns together, so that all of them settle the order of day and month."""
    cells = np.stack([labels(table.frame[name]).rows for name in columns])
    stated = ~np.isin(np.char.lower(cells.astype(str)), (*MISSING, "ongoing", "never", "none"))
    rows = np.nonzero(stated)[1]
    days = np.full(cells.shape, np.datetime64("NaT", "D"))
    if stated.any():
        times = read_times(
            list(cells[stated]), "start or end", lambda at: table.place(rows[at]), request.date_order, request.weeks
        )
        days[stated] = times.values
    return dict(zip(columns, days, strict=True))
