"""Countries from 2020 to 2022, from the Oxford COVID-19 Government Response Tracker."""

from collections.abc import Callable

import pandas as pd

from epicausal.datasets.shared import read_csv
from epicausal.panel.table import Table

_SPAN = ("2020-01-22", "2022-12-31")  # from the first counts to the end of the tracker
_TOTALS = {"cases": "confirmed_cases.csv", "deaths": "confirmed_deaths.csv"}
_POLICIES = {
    "policy": "stringency_index.csv",
    "school_closures": "c1_school_closing.csv",
    "workplace_closures": "c2_workplace_closing.csv",
    "stay_at_home": "c6_stay_at_home_requirements.csv",
    "masks": "h6_facial_coverings.csv",
}


def build(fetch: Callable[[str], bytes]) -> Table:
    """Join the tracker's files, each of which has one measure with the days as columns."""
    frame = pd.DataFrame({name: _by_day(fetch(file)) for name, file in (_POLICIES | _TOTALS).items()})
    known = frame[["policy", "cases"]].notna().groupby("country_code").transform("any").all(axis=1)
    frame = frame[known].rename_axis(["code", "name", "date"]).reset_index()
    frame = frame[frame["date"].between(*_SPAN)]
    kinds = dict.fromkeys(_POLICIES, "level") | dict.fromkeys(_TOTALS, "to_difference")
    return Table(frame, "countries").but(region="code", time="date", kinds=kinds)


def _by_day(content: bytes) -> pd.Series:
    wide = read_csv(content, index_col=["country_code", "country_name"]).iloc[:, 1:]
    return wide.set_axis(pd.to_datetime(wide.columns, format="%d%b%Y"), axis=1).stack(future_stack=True)
