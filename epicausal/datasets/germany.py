"""German districts in the first wave of COVID-19, from the files of Steiger, Mussgnug and Kroll."""

from collections.abc import Callable

import pandas as pd

from epicausal.datasets.shared import away_from_home, read_csv
from epicausal.panel.table import Table

# The makers moved every exposure this many days later, to stand beside the cases that it could have caused.
_SHIFT = pd.Timedelta(days=8)
_POLICIES = {
    "policy": "Contact restrictions",
    "gatherings_ban": "Ban of mass gatherings",
    "school_closures": "School/Kita closures",
    "masks": "Mandatory face masks",
}
_PLACES = ("retail and recreation", "grocery and pharmacy", "parks", "transit stations", "workplaces", "residential")
_CENTRED = {
    **{f"mobility_{place.split()[0]}": f"Mobility ({place})" for place in _PLACES},
    "searches": "Searches corona",
    **{name: f"Weather ({name})" for name in ("rainfall", "temperature", "humidity", "wind")},
}


def build(fetch: Callable[[str], bytes]) -> Table:
    """Undo the makers' centring and their shift of the exposures."""
    daily = read_csv(fetch("Modeldata.csv"), parse_dates=["date"])
    means = read_csv(fetch("scale_params.csv"), index_col="variable")["mymean"]
    names = read_csv(fetch("inkar.csv"), index_col="Kennziffer")["Raumeinheit"]
    district = daily["id"] // 1000
    exposures = pd.DataFrame({name: daily[column] - daily[column].min() for name, column in _POLICIES.items()})
    for name, column in _CENTRED.items():
        exposures[name] = daily[column] + means[column if column in means else name.capitalize()]
    exposures = exposures.round(8).set_index([district, daily["date"] - _SHIFT])
    exposures.insert(1, "mobility", away_from_home(exposures))
    counts = daily.set_index([district, "date"])[["Reported new cases COVID-19", "deaths"]]
    frame = counts.set_axis(["cases", "deaths"], axis=1).join(exposures, how="inner").reset_index()
    frame["state"] = frame["id"].map(daily.groupby(district)["iso_3166_2_code"].first())
    frame["name"] = frame["id"].map(names)
    frame["id"] = frame["id"].astype(str).str.zfill(5)
    kinds = {**dict.fromkeys(exposures, "level"), "cases": "new", "deaths": "to_difference"}
    note = "Policies, mobility, searches and weather were moved back 8 days, to their own dates, and uncentred."
    return Table(frame, "germany").but(note, region="id", time="date", kinds=kinds)
