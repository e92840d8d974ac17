"""US states in the first half of 2020, from the files of Chernozhukov, Kasahara and Schrimpf."""

import warnings
from collections.abc import Callable

import pandas as pd
import rdata

from epicausal.datasets.shared import away_from_home
from epicausal.panel.table import Table

_POLICIES = {
    "policy": ("Stay.at.home..shelter.in.place", "End.relax.stay.at.home.shelter.in.place"),
    "school_closures": ("Date.closed.K.12.schools", None),
    "business_closures": ("Closed.non.essential.businesses", "Began.to.reopen.businesses.statewide"),
    "restaurant_closures": ("Closed.restaurants.except.take.out", "Reopen.restaurants"),
    "cinema_closures": ("Closed.movie.theaters", "Reopened.movie.theaters"),
    "masks_employees": ("Mandate.face.mask.use.by.employees.in.public.facing.businesses", None),
    "masks_public": ("Mandate.face.mask.use.by.all.individuals.in.public.spaces", None),
}
_TOTALS = {"cases": "cases", "deaths": "deaths", "tests": "totalTestResults"}
_PLACES = ("retail_and_recreation", "grocery_and_pharmacy", "parks", "transit_stations", "workplaces", "residential")


def build(fetch: Callable[[str], bytes]) -> Table:
    """Turn the policies' dates into daily indicators. R gives dates as days since 1970."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        raw = rdata.conversion.convert(rdata.parser.parse_data(fetch("covidstates.Rda"), extension=".rda"))
    daily = raw["covidstates"].reset_index(drop=True)
    daily = daily[daily["cases"].notna()]
    frame = pd.DataFrame({"state": daily["state"], "date": pd.to_datetime(daily["date"], unit="D")})
    for name, (start, end) in _POLICIES.items():
        frame[name] = (daily["date"] >= daily[start]) & ~(
            daily["date"] >= daily[end] if end else pd.Series(False, daily.index)
        )
    for name, column in _TOTALS.items():
        frame[name] = daily[column]
    for place in _PLACES:
        frame[f"mobility_{place.split('_')[0]}"] = daily[f"{place}_percent_change_from_baseline"]
    frame["mobility"] = away_from_home(frame)
    frame["population"] = daily["Population.2018"]
    kinds = {name: "to_difference" if name in _TOTALS else "level" for name in frame}
    frame["code"] = daily["ST"]
    frame["fips"] = daily["fips"].astype(int).astype(str).str.zfill(2)
    return Table(frame, "us-states").but(region="state", time="date", kinds=kinds)
